"""The facts: RDF triples, each with the source that states it."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from kg_store.database import Database
from kg_store.text import fold

SCHEMA = """
CREATE TABLE source (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, revision INTEGER NOT NULL);
CREATE TABLE quad (
    s TEXT, p TEXT, o TEXT, type TEXT, source INTEGER, key TEXT NOT NULL, position INTEGER NOT NULL,
    PRIMARY KEY (s, p, o, type, source)
) WITHOUT ROWID;
CREATE INDEX quad_by_value ON quad (p, key);
CREATE INDEX quad_by_source ON quad (source);
CREATE TABLE retracted (s TEXT, p TEXT, key TEXT, PRIMARY KEY (s, p, key)) WITHOUT ROWID;
CREATE TABLE forgotten (digest TEXT PRIMARY KEY, person TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE revision (part TEXT PRIMARY KEY, number INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO revision VALUES ('facts', 0), ('faces', 0)
"""

LINK = "iri"
KEY_LENGTH = 200
CACHE_ENTRIES = 50_000


def text_key(text: str) -> str:
    """What a literal is indexed under."""
    return fold(text[:KEY_LENGTH])


class Triple(NamedTuple):
    s: str
    p: str
    o: str
    type: str = ""
    """`LINK`, a datatype IRI, `@` and a language, or empty for plain text."""

    @property
    def key(self) -> str:
        return self.o if self.type == LINK else text_key(self.o)


class Statement(NamedTuple):
    p: str
    o: str
    source: str


class Quads:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._cache: tuple[int, dict[Hashable, Any]] = (-1, {})

    @property
    def revision(self) -> int:
        """Rises when any process changes a fact."""
        return int(self.database.value("SELECT number FROM revision WHERE part = 'facts'"))

    def memo(self) -> dict[Hashable, Any]:
        """A place for results that hold until the facts change."""
        if self.database.connection.in_transaction:
            return {}  # what is not committed must not outlive a rollback
        revision = self.revision
        cached_at, entries = self._cache
        if cached_at != revision or len(entries) > CACHE_ENTRIES:
            entries = {}
            self._cache = (revision, entries)
        return entries

    def cached[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        memo = self.memo()
        if key not in memo:
            memo[key] = compute()
        result: T = memo[key]
        return result

    @contextmanager
    def changing(self) -> Iterator[None]:
        """A transaction that raises the revision if it changes anything."""
        with self.database.transaction():
            before = self.database.connection.total_changes
            yield
            if self.database.connection.total_changes != before:
                self.database.execute("UPDATE revision SET number = number + 1 WHERE part = 'facts'")

    def about(self, subject: str) -> list[Statement]:
        """What is said of a subject: the most recently changed source first, each in its own order."""
        sql = "SELECT p, o, name FROM quad JOIN source ON id = source WHERE s = ? ORDER BY revision DESC, position"
        return [Statement(*row) for row in self.database.rows(sql, (subject,))]

    def subjects(self, predicate: str, key: str) -> list[str]:
        """Who has this value, given as an IRI or as folded text."""
        return self.database.column("SELECT DISTINCT s FROM quad WHERE p = ? AND key = ?", (predicate, key))

    def stating(self, predicate: str, key: str) -> Iterator[str]:
        """The sources in which something has this value, read only as far as they are wanted."""
        sql = "SELECT name FROM quad JOIN source ON id = source WHERE p = ? AND key = ?"
        return (name for (name,) in self.database.stream(sql, (predicate, key)))

    def values(self, subject: str) -> dict[str, list[str]]:
        """A subject's values by predicate, from its most recently changed source alone."""
        statements = self.about(subject)
        values: dict[str, list[str]] = {}
        for predicate, value, source in statements:
            if source == statements[0].source:
                values.setdefault(predicate, []).append(value)
        return values

    def pairs(self, predicate: str) -> list[tuple[str, str]]:
        return self.database.rows("SELECT DISTINCT s, o FROM quad WHERE p = ?", (predicate,))

    def of_source(self, source: str) -> set[Triple]:
        sql = "SELECT s, p, o, type FROM quad WHERE source = (SELECT id FROM source WHERE name = ?)"
        return {Triple(*row) for row in self.database.rows(sql, (source,))}

    def sources(self) -> list[str]:
        return self.database.column("SELECT name FROM source WHERE id IN (SELECT source FROM quad) ORDER BY name")

    def add(self, source: str, triples: Iterable[Triple]) -> None:
        with self.changing():
            self.database.execute(
                "INSERT INTO source (name, revision) VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET revision = ?2",
                (source, self.revision),
            )
            source_id = self.database.value("SELECT id FROM source WHERE name = ?", (source,))
            self.database.execute_many(
                "INSERT OR IGNORE INTO quad VALUES (?, ?, ?, ?, ?, ?, ?)",
                ((*triple, source_id, triple.key, position) for position, triple in enumerate(triples)),
            )

    def replace(self, source: str, triples: Iterable[Triple]) -> bool:
        """Makes these the source's facts, less those that the user has retracted. True if that changed anything."""
        with self.changing():
            retracted = self.retracted()
            edited = {subject for subject, _, _ in retracted}
            wanted = [t for t in triples if t.s not in edited or (t.s, t.p, t.key) not in retracted]
            if set(wanted) == self.of_source(source):
                return False
            self.database.execute("DELETE FROM quad WHERE source = (SELECT id FROM source WHERE name = ?)", (source,))
            self.add(source, wanted)
            return True

    def retracted(self) -> set[tuple[str, str, str]]:
        return set(self.database.rows("SELECT s, p, key FROM retracted"))

    def retract(self, subject: str, predicate: str, key: str) -> None:
        """Removes a fact whatever its source, and keeps later imports from bringing it back."""
        with self.changing():
            self.database.execute("DELETE FROM quad WHERE s = ? AND p = ? AND key = ?", (subject, predicate, key))
            self.database.execute("INSERT OR IGNORE INTO retracted VALUES (?, ?, ?)", (subject, predicate, key))
