"""Forgetting a person: in the graph, in the history and in later imports."""

import re
from collections.abc import Iterable, Iterator, Set

from kg_store.faces import Faces
from kg_store.history.log import History
from kg_store.history.schema import FOREVER
from kg_store.occasions import Casting, Phrase, phrases
from kg_store.people import People, Person, mention_digest, name_digest, person_iri
from kg_store.quads import LINK, Quads, Triple
from kg_store.text import digest, fold
from kg_store.vocabulary import FIELDS, INVITEE, SCHEDULE, XSD, iri

STAND_IN = "someone"
_OWN_NAMES = {FIELDS[field] for field in ("name", "given_name", "family_name", "nickname")}
# Someone may be in a frame, or at a switch, a little before or after their sighting.
_MARGIN_S = 30
_MARKED = re.compile(r"\[[0-9a-f]{16}\] ")


def _marker(source: str) -> str:
    return f"[{digest(source)}] "


class Redactor:
    """Takes forgotten names out of text. It knows them only by their digests."""

    def __init__(self, forgotten: Set[str]) -> None:
        self._forgotten = forgotten

    def _names_them(self, phrase: Phrase, anywhere: bool) -> bool:
        if " " in fold(phrase.text) or anywhere or phrase.placed_like_a_name:
            return mention_digest(phrase.text) in self._forgotten
        return False

    def text(self, text: str, anywhere: bool = False) -> str:
        pieces, position = [], 0
        for phrase in phrases(text) if self._forgotten else ():
            if phrase.start >= position and self._names_them(phrase, anywhere):
                pieces += [text[position : phrase.start], STAND_IN]
                position = phrase.end
        return "".join(pieces) + text[position:]

    def source(self, source: str) -> str:
        """A file may be named after the person. A marker keeps it apart from others, and lets it be found again."""
        redacted = self.text(source, anywhere=True)
        return redacted if redacted == source or _MARKED.match(source) else _marker(source) + redacted

    def triples(self, triples: Iterable[Triple]) -> Iterator[Triple]:
        if not self._forgotten:
            yield from triples
            return
        for triple in triples:
            is_text = triple.type in ("", XSD + "string") or triple.type.startswith("@")
            if not is_text or triple.p == SCHEDULE or (triple.p in _OWN_NAMES and triple.s.startswith(person_iri(""))):
                yield triple
            elif (redacted := self.text(triple.o)) == triple.o or triple.p != INVITEE:
                yield triple._replace(o=redacted)


def stored_source(source: str, quads: Quads, redactor: Redactor) -> str:
    """The name that a file's facts are stored under, brought up to date if someone has come back."""
    current = redactor.source(source)
    for former in quads.database.column(
        "SELECT name FROM source WHERE name > ?1 AND name < ?1 || char(1114111)", (_marker(source),)
    ):
        _rename_source(quads, former, current)
    return current


def _rename_source(quads: Quads, former: str, current: str) -> None:
    if former != current:
        quads.database.execute("UPDATE source SET name = ? WHERE name = ?", (current, former))
        quads.database.execute(
            "UPDATE face SET source = ?2 || substr(source, length(?1) + 1) WHERE source >= ?1 AND source < ?1 || '$'"
            " AND (source = ?1 OR instr(source, ?1 || '#') = 1)",
            (former, current),
        )


def forget(person: Person, quads: Quads, people: People, faces: Faces, history: History, casting: Casting) -> None:
    """The history goes first: if this is interrupted, the person is still there to be forgotten again."""
    _erase_history(person.id, history)
    with quads.changing():
        _leave_digests(person, quads, people, casting)
        faces.remove_person(person.id)
        _erase_facts(person_iri(person.id), quads)
        _redact(quads, Redactor(people.forgotten()))
    _erase_history(person.id, history)  # the hub may have seen them meanwhile


def _erase_history(person: str, history: History) -> None:
    database = history.database
    with history.transaction():
        for theirs in history.presence.of_person(person):
            start, end = theirs.start - _MARGIN_S, (theirs.end or FOREVER) + _MARGIN_S
            database.execute("DELETE FROM frame WHERE room = ? AND at BETWEEN ? AND ?", (theirs.room, start, end))
            # In company they stay as "someone", or the other person would be blamed for what they did.
            if any(other.who != person for other in history.presence.in_room(theirs.room, start, end)):
                history.presence.relabel(theirs.id, None, "someone", 0.0, corrected=True)
                history.pictures.remove_of(theirs.id)
            else:
                history.presence.remove(theirs.id)
        database.execute("DELETE FROM frame WHERE instr(figures, ?)", (person,))
        database.execute("UPDATE change SET user = NULL, cause = 'remote' WHERE user = ?", (person,))
        database.execute("DELETE FROM state WHERE instr(key, ?1) OR instr(value, ?1)", (person,))


def _leave_digests(person: Person, quads: Quads, people: People, casting: Casting) -> None:
    names = person.values("name")
    mentions = [name for name in names if len(people.having("name", name)) == 1]
    mentions += [email for email in person.values("email") if len(people.having("email", email)) == 1]
    mentions += [name for name in (person.given_name, *person.nicknames) if casting.called(name) == person.id]
    digests = [person.id, *map(name_digest, names), *map(mention_digest, mentions)]
    quads.database.execute_many(
        "INSERT OR IGNORE INTO forgotten VALUES (?, ?)", [(each, person.id) for each in digests]
    )


def _erase_facts(subject: str, quads: Quads) -> None:
    database = quads.database
    regions = database.column("SELECT s FROM quad WHERE o = ? AND instr(s, ?) = 1", (subject, iri("region", "")))
    gone = ", ".join("?" * (len(regions) + 1))
    database.execute(f"DELETE FROM quad WHERE s IN ({gone}) OR o IN ({gone})", (subject, *regions) * 2)
    database.execute("DELETE FROM retracted WHERE ? IN (s, key)", (subject,))


def _redact(quads: Quads, redactor: Redactor) -> None:
    database = quads.database
    for s, p, o, kind, source, position in database.rows(
        "SELECT s, p, o, type, source, position FROM quad WHERE type != ?", (LINK,)
    ):
        triple = Triple(s, p, o, kind)
        if (redacted := list(redactor.triples([triple]))) != [triple]:
            database.execute("DELETE FROM quad WHERE (s, p, o, type, source) = (?, ?, ?, ?, ?)", (*triple, source))
            rows = [(*each, source, each.key, position) for each in redacted]
            database.execute_many("INSERT OR IGNORE INTO quad VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    for row in database.rows("SELECT s, p, key FROM retracted"):
        if redactor.text(row[2]) != row[2]:
            database.execute("DELETE FROM retracted WHERE (s, p, key) = (?, ?, ?)", row)
    database.execute("DELETE FROM source WHERE id NOT IN (SELECT source FROM quad)")
    of_faces = (key.rpartition("#")[0] or key for key in database.column("SELECT DISTINCT source FROM face"))
    for name in {*database.column("SELECT name FROM source"), *of_faces}:
        _rename_source(quads, name, redactor.source(name))
