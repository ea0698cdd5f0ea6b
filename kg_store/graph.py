"""The household's graph: the one door to everything that is stored."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from kg_store import faces, forgetting, home, quads
from kg_store.calendar import Calendar
from kg_store.database import Database
from kg_store.errors import StorageError
from kg_store.history import schema
from kg_store.history.log import History
from kg_store.occasions import Casting
from kg_store.people import People
from kg_store.photos import Photos
from kg_store.relations import Relations

FACTS_FILE = "facts.sqlite"
HISTORY_FILE = "history.sqlite"
FILES = {FACTS_FILE: (f"{quads.SCHEMA};{faces.SCHEMA}", 4096), HISTORY_FILE: (schema.SCHEMA, schema.PAGE_SIZE)}


class Graph:
    """Safe to use from several threads, and to have open in several processes."""

    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir
        self._scratch: TemporaryDirectory[str] | None = None
        facts, history = self.databases = [Database(data_dir / name, *layout) for name, layout in FILES.items()]
        self.quads = quads.Quads(facts)
        self.people = People(self.quads)
        self.faces = faces.Faces(facts, self.people)
        self.relations = Relations(self.quads, self.people)
        self._casting = Casting(self.people, self.relations)
        self.calendar = Calendar(self.quads, self.people, self._casting)
        self.photos = Photos(self.quads, self.people, self.calendar)
        self.history = History(history, self.people.may_track)

    @classmethod
    def open(cls, data_dir: Path) -> Self:
        return cls(Path(data_dir))

    @classmethod
    def rehearsal(cls, data_dir: Path) -> Self:
        """A throwaway copy of the people, faces and facts, with an empty history."""
        scratch = TemporaryDirectory(prefix="kinsight-")
        if (data_dir / FACTS_FILE).exists():
            with closing(Database(data_dir / FACTS_FILE, *FILES[FACTS_FILE])) as original:
                original.copy_to(Path(scratch.name, FACTS_FILE))
        graph = cls(Path(scratch.name))
        graph._scratch = scratch
        return graph

    @property
    def revision(self) -> int:
        """Rises when any process changes a fact."""
        return self.quads.revision

    def describe_home(
        self,
        rooms: Iterable[str],
        devices: Mapping[str, str | None],
        cameras: Mapping[str, str],
        owner: str | None,
        residents: Iterable[str] = (),
    ) -> None:
        """Puts what is configured into the graph: rooms, devices and cameras with their rooms, and people."""
        with self.quads.changing():
            self.quads.replace(home.HOME_SOURCE, home.home_triples(rooms, devices, cameras))
            self.quads.replace(home.RESIDENTS_SOURCE, home.resident_triples(self.people, residents, owner))

    def forget(self, person: str) -> None:
        """Erases a person, given by id or full name, from both files. Later imports leave them out."""
        known = self.people.require(person)
        forgetting.forget(known, self.quads, self.people, self.faces, self.history, self._casting)
        try:
            self.scrub()
        except StorageError as error:
            raise StorageError(
                f"{error} They are forgotten, but traces remain until you run `kinsight forget {known.id}`."
            ) from error

    def scrub(self) -> None:
        """Rewrites both files, so that no trace of what was erased is left."""
        for database in self.databases:
            database.scrub()

    def check(self) -> None:
        """Reads both files in full, and raises `StorageError` if one is damaged."""
        for database in self.databases:
            database.check()

    def close(self) -> None:
        try:
            self.history.presence.flush()
            self.history.watches.flush()
        finally:
            for database in self.databases:
                database.close()
            if self._scratch:
                self._scratch.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
