"""Follow-ups: "when?", "and yesterday?", "how old is he?", and replies to "which one?"."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from devices.events import Question
from hub.questions.language.directory import content_words, nearest
from hub.questions.language.entities import Marked
from hub.questions.language.lexicon import table, word_set
from hub.questions.language.tokens import words_of
from hub.questions.query import AgeAgainst, Devices, HasValue, Is, Moment, Query, Ref, RelatedTo, Room, SharesWith, Side
from hub.questions.reading import Reading
from kg_store.people import Person

MOST_CONVERSATIONS = 256
MOST_PICTURES = 4
MEMORY_S = 300.0
_PLACES = ("employer", "birthplace", "address", "school")
_OTHER_HALF = {"birthday": "birthplace", "birthplace": "birthday", "age": "birthday", "occupation": "employer",
               "death_date": "death_place", "death_place": "death_date"}  # fmt: skip


@dataclass(frozen=True)
class Turn:
    reading: Reading
    people: Sequence[Person] = ()
    """Whom "he", "she" and "they" may mean, the likeliest first."""
    answered_with: int = 0
    """How many of them were the answer itself."""
    devices: Devices | None = None
    room: str | None = None
    choices: dict[str, str] = field(default_factory=dict)
    asked_who: bool = False
    changed_at: float | None = None
    """When the one change that the answer was about happened."""


class Conversations:
    """The last turn of each conversation. Questions without a conversation id share one for each room and speaker."""

    def __init__(self) -> None:
        self._turns: OrderedDict[Hashable, Turn] = OrderedDict()
        self._lock = threading.Lock()
        self._revision: int | None = None

    def keep_only_if(self, revision: int) -> None:
        """Starts afresh when the people in the graph have changed, so that nobody who was forgotten lingers here."""
        with self._lock:
            if revision != self._revision:
                self._turns.clear()
            self._revision = revision

    @staticmethod
    def _key(question: Question) -> Hashable:
        return question.conversation or question.room

    def last(self, question: Question) -> Turn | None:
        with self._lock:
            turn = self._turns.get(self._key(question))
        if not turn or not 0 <= question.at - turn.reading.question.at <= MEMORY_S:
            return None
        speakers = {question.speaker, turn.reading.question.speaker} - {None}
        return turn if question.conversation or len(speakers) < 2 else None

    def remember(self, turn: Turn) -> None:
        key = self._key(turn.reading.question)
        with self._lock:
            self._turns.pop(key, None)
            self._turns[key] = turn
            if len(self._turns) > MOST_CONVERSATIONS:
                self._turns.popitem(last=False)
            if turn.reading.question.image:
                for old in [key for key, kept in self._turns.items() if kept.reading.question.image][:-MOST_PICTURES]:
                    del self._turns[old]


def picked(text: str, choices: dict[str, str]) -> str | None:
    """The choice that a reply to "which one?" names, by its words or by its place in the list."""
    said = [word for word in content_words(text) if word not in ("one", "mean", "meant", "please")]
    keys = list(choices)
    place = table("ordinals").get(said) or {"former": "1", "latter": "2", "last": str(len(keys))}.get(" ".join(said))
    if place and int(place) <= len(keys):
        return keys[int(place) - 1]
    fitting = [key for key in keys[:200] if said and all(nearest(word, content_words(choices[key])) for word in said)]
    return fitting[0] if len(fitting) == 1 else None


def is_fragment(marked: Marked) -> bool:
    """Whether a question only swaps a part of the one before: "and yesterday?", "what about the kettle?"."""
    texts = [token.text for token in marked.tokens]
    has_part = any(text.isupper() or text in ("on", "off") for text in texts)
    glue = word_set("fragment_words")
    if texts[0] == "and" and word_set("reported_actions").intersection(texts[1:2]):  # "and closed it?"
        has_part, glue = True, glue | {texts[1], "it"}
    if "about" not in words_of(marked.text) and {"what", "how"} & set(texts):
        return False
    is_command = "DEVICE" in texts and texts[0] == "DEVICE" and texts[-1] in ("on", "off")
    return has_part and not is_command and all(text.isupper() or text in glue for text in texts)


def stepping(marked: Marked, turn: Turn) -> Moment | None:
    """A closing "before that" or "after her", where the last answer was about one change."""
    if len(marked.tokens) < 2 or turn.changed_at is None:
        return None
    link, last = marked.tokens[-2:]
    is_them = last.text == "PERSON" and last.value.kind == "pronoun"
    if link.text not in ("before", "after") or not (is_them or last.text in ("that", "then")):
        return None
    cues = frozenset({"else"} if is_them else ())
    return Moment(link.text, marked.text[link.start : last.end], cues=cues, at=turn.changed_at)


def with_parts(last: Query, new: Query) -> Query:
    """The last question, with whatever the new one names in place of what it named."""
    values = tuple(one for one in new.conditions if isinstance(one, HasValue | Side))
    kept = tuple(one for one in last.conditions if not isinstance(one, HasValue | Side)) if values else last.conditions
    swapped = tuple(
        replace(one, attribute=old.attribute)
        if isinstance(one, HasValue) and isinstance(old, HasValue) and not one.attribute
        else one
        for one in values
        for old in last.conditions[:1] or (None,)
    )
    return replace(
        last,
        subjects=(*new.subjects, *last.subjects[len(new.subjects) :])
        if last.topic == "people"
        else new.subjects or last.subjects,
        conditions=(*kept, *swapped),
        excluded=new.excluded or last.excluded,
        bound=new.bound or last.bound,
        devices=new.devices or last.devices,
        state=new.state or last.state,
        room=new.room or (None if new.devices else last.room),
        when=new.when or last.when,
        keywords=new.keywords or last.keywords,
        strange_words=new.strange_words,
    )


def continued(turn: Turn, new: Query) -> Query:
    """A new kind of question about the same thing: "when?", "for how long?", "was it Ben?"."""
    last = turn.reading.query
    query = replace(
        with_parts(last, new), form=new.form, bound=new.bound, cues=new.cues | (last.cues - {"anyone", "empty"})
    )
    answer = tuple(_named([person]) for person in turn.people[: turn.answered_with])
    if last.topic == "device":
        keeps_subject = new.form != "who" and (new.subjects or last.form != "did")
        return replace(query, devices=query.devices or turn.devices, subjects=query.subjects if keeps_subject else ())
    if last.topic == "presence":
        return replace(query, subjects=query.subjects or (answer if new.form not in ("who", "count") else ()))
    if last.topic == "people":
        if new.form in ("gap", "who", "count"):
            others = tuple(
                one.bound for one in last.conditions if isinstance(one, AgeAgainst) and isinstance(one.bound, Ref)
            )
            return replace(query, subjects=query.subjects + others) if new.form == "gap" else query
        if new.form == "what":  # "As what?"
            attribute: str | None = "occupation" if last.attribute == "employer" else None
            return replace(query, attribute=attribute, subjects=answer or query.subjects, conditions=())
        attribute = (
            last.attribute
            if (last.attribute, new.form) == ("birthday", "when")
            else _OTHER_HALF.get(last.attribute or "")
        )
        if attribute is None or (attribute.endswith("place") or attribute == "employer") != (new.form == "where"):
            return replace(query, topic="presence", subjects=answer or query.subjects, conditions=(), cues=new.cues)
        return replace(query, attribute=attribute, subjects=answer or query.subjects, conditions=(), when=None)
    return replace(query, topic="photo") if last.topic in ("visual", "text") and turn.reading.question.image else query


def _named(people: Sequence[Person]) -> Ref:
    return Ref("named", people[0].name, tuple(person.id for person in people), plural=len(people) > 1)


def with_pronouns(query: Query, turn: Turn) -> Query:
    """Makes "he", "she", "they" and "it" whom or what was last spoken of. Failing that, they mean who is in view."""

    def resolved(ref: Ref) -> Ref:
        if ref.kind != "pronoun":
            return ref
        fitting = [person for person in turn.people if not ref.gender or person.gender in (ref.gender, None)]
        if ref.plural and turn.answered_with > 1:
            fitting = fitting[: turn.answered_with]
        elif not ref.plural:
            in_answer = [person for person in fitting if person in turn.people[: turn.answered_with]]
            fitting = in_answer or fitting[:1]
        if fitting:
            return replace(_named(fitting), hops=ref.hops, plural=ref.plural)
        # After "a stranger did it", "he" is that stranger, not whoever is in view now.
        is_nameless = turn.reading.query.form == "who" and turn.reading.query.topic == "device"
        return Ref("holder", "that", hops=ref.hops) if is_nameless else ref

    conditions = []
    for condition in query.conditions:
        if isinstance(condition, RelatedTo | SharesWith | Is):
            condition = replace(condition, ref=resolved(condition.ref))
        elif isinstance(condition, AgeAgainst) and isinstance(condition.bound, Ref):
            condition = replace(condition, bound=resolved(condition.bound))
        elif isinstance(condition, Side):
            condition = replace(condition, anchors=tuple(map(resolved, condition.anchors)))
        conditions.append(condition)
    subjects, excluded = tuple(map(resolved, query.subjects)), tuple(map(resolved, query.excluded))
    query = replace(query, subjects=subjects, excluded=excluded, conditions=tuple(conditions))
    if moment := query.moment:
        devices = moment.devices or (turn.devices if "it" in moment.cues else None)
        query = replace(
            query, moment=replace(moment, devices=devices, subject=moment.subject and resolved(moment.subject))
        )
    return _with_it_and_there(query, turn)


def _with_it_and_there(query: Query, turn: Turn) -> Query:
    last = turn.reading.query
    there = last.room or (Room(turn.room, (turn.room,)) if turn.room else None)
    if query.topic == "people" and "which_one" in query.cues and not query.subjects and turn.answered_with > 1:
        return replace(query, subjects=(_named(turn.people[: turn.answered_with]),))
    if query.topic == "device" and "in_there" in query.cues and not query.room:
        query = replace(query, room=there)
    if query.topic == "device" and not query.devices and "it" in query.cues:
        return replace(query, devices=turn.devices, state=query.state or last.state)
    if query.topic == "calendar" == last.topic and not query.keywords and not query.when and "it" in query.cues:
        return replace(query, keywords=last.keywords, when=last.when, subjects=query.subjects or last.subjects)
    if "there" in query.cues and query.topic == "people" and last.attribute in _PLACES and last.subjects:
        if query.form in ("who", "count") and not query.conditions:  # "Who else works there?"
            shares = SharesWith(last.attribute, last.subjects[0])  # leaves out that one person, not all lately named
            return replace(query, conditions=(shares,), unexplained=(), cues=query.cues - {"else"})
    elif "there" in query.cues and query.topic in ("presence", "visual") and not query.room:
        return replace(query, room=there if last.form == "where" else last.room)
    return query
