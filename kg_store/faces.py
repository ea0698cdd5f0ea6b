"""The face gallery: crops, their embeddings, and faces known not to be someone."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

from kg_store.database import Database
from kg_store.people import People
from kg_store.vocabulary import ENROLLED

SCHEMA = """
CREATE TABLE face (
    id INTEGER PRIMARY KEY AUTOINCREMENT, person TEXT NOT NULL, negative INTEGER NOT NULL, confirmed INTEGER NOT NULL,
    source TEXT NOT NULL, digest BLOB NOT NULL, embedder TEXT NOT NULL, embedding BLOB NOT NULL, crop BLOB NOT NULL,
    UNIQUE (person, negative, digest)
);
CREATE INDEX face_by_source ON face (source)
"""

Embedding = NDArray[np.float32]


def pack(embedding: Embedding) -> bytes:
    return np.asarray(embedding, "<f4").tobytes()


def unpack(stored: bytes) -> Embedding:
    return np.frombuffer(stored, "<f4")


@dataclass(frozen=True, slots=True, eq=False)
class StoredFace:
    id: int
    person: str
    confirmed: bool
    """Given or approved by the user. Only these may name someone on a camera."""
    source: str
    embedder: str
    embedding: Embedding


class Faces:
    def __init__(self, database: Database, people: People) -> None:
        self._database = database
        self._people = people

    @property
    def revision(self) -> int:
        """Rises when any process changes the gallery."""
        return int(self._database.value("SELECT number FROM revision WHERE part = 'faces'"))

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._database.transaction():
            yield
            self._database.execute("UPDATE revision SET number = number + 1 WHERE part = 'faces'")

    def add(
        self,
        person: str,
        crop: bytes,
        embedding: Embedding,
        embedder: str,
        confirmed: bool = True,
        source: str = ENROLLED,
        *,
        negative: bool = False,
    ) -> int:
        """Adds a face, or with `negative` one that is not this person. The same crop is kept once."""
        with self._changing():
            known = self._people.require(person)
            if confirmed:
                self._people.keep(known)
            return int(
                self._database.value(
                    "INSERT INTO face VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
                    " ON CONFLICT DO UPDATE SET confirmed = max(confirmed, excluded.confirmed) RETURNING id",
                    (known.id, negative, confirmed, source, sha256(crop).digest(), embedder, pack(embedding), crop),
                )
            )

    def _select(self, condition: str, *parameters: str) -> list[StoredFace]:
        sql = f"SELECT id, person, confirmed, source, embedder, embedding FROM face WHERE {condition} ORDER BY id"
        return [
            StoredFace(face, person, bool(confirmed), source, embedder, unpack(embedding))
            for face, person, confirmed, source, embedder, embedding in self._database.rows(sql, parameters)
        ]

    def all(self) -> list[StoredFace]:
        return self._select("NOT negative")

    def negatives(self) -> list[StoredFace]:
        return self._select("negative")

    def of(self, person: str) -> list[StoredFace]:
        return self._select("person = ? AND NOT negative", person)

    def has_source(self, key: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM face WHERE source = ?", (key,)))

    def keep_only(self, source: str, keys: set[str]) -> set[str]:
        """Drops a file's unconfirmed faces other than these, and returns the keys of all that it still has."""
        sql = "SELECT id, source, confirmed FROM face WHERE source > ?1 || '#' AND source < ?1 || '$' AND NOT negative"
        kept = set()
        for face, key, confirmed in self._database.rows(sql, (source,)):
            if confirmed or key in keys:
                kept.add(key)
            else:
                self.remove(face)
        return kept

    def counts(self) -> dict[str, tuple[int, int]]:
        """For each person with faces: how many are confirmed, and how many are not."""
        sql = "SELECT person, sum(confirmed), sum(NOT confirmed) FROM face WHERE NOT negative GROUP BY person"
        return {person: (confirmed, others) for person, confirmed, others in self._database.rows(sql)}

    def enrolled(self) -> list[str]:
        """The ids of those who have a confirmed face, so that a camera can name them."""
        return self._database.column("SELECT DISTINCT person FROM face WHERE confirmed AND NOT negative")

    def crop(self, face: int) -> bytes | None:
        crop: bytes | None = self._database.value("SELECT crop FROM face WHERE id = ?", (face,))
        return crop

    def update_embedding(self, face: int, embedding: Embedding, embedder: str) -> None:
        with self._changing():
            sql = "UPDATE face SET embedding = ?, embedder = ? WHERE id = ?"
            self._database.execute(sql, (pack(embedding), embedder, face))

    def confirm(self, face: int) -> None:
        with self._changing():
            if person := self._database.value("UPDATE face SET confirmed = 1 WHERE id = ? RETURNING person", (face,)):
                self._people.keep(self._people.require(person))

    def remove(self, face: int) -> None:
        with self._changing():
            self._database.execute("DELETE FROM face WHERE id = ?", (face,))

    def remove_person(self, person: str) -> None:
        with self._changing():
            self._database.execute("DELETE FROM face WHERE person = ?", (person,))
