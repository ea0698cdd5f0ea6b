"""One SQLite file, shared by threads and processes."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from kg_store.errors import DamagedError, StorageError

FORMAT_VERSION = 1
SYNC_DELAY_S = 1.0
LOCK_WAIT_S = 60.0
JOURNAL_BYTES = 4_000_000

Parameters = Sequence[Any] | Mapping[str, Any]

_DAMAGED = "is damaged. Put a backup in its place with `kinsight restore FILE`, or move it away to start afresh"
_READ_ONLY = "cannot be written. Check that the disk is writable and that this user owns the data folder"
_PROBLEMS = {
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full. Free some space",
    sqlite3.SQLITE_IOERR: "cannot be read or written. Check that the disk is not full or failing",
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: _READ_ONLY,
    sqlite3.SQLITE_BUSY: "is locked by another process. Try again when that has finished",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}


class _Connection(sqlite3.Connection):
    def __del__(self) -> None:
        self.close()


class Database:
    """Each thread has its own connection, so readers never wait for a writer."""

    def __init__(self, path: Path, schema: str, page_size: int = 4096) -> None:
        self.path = path
        self._page_size = page_size
        self._local = threading.local()
        self._connections: weakref.WeakSet[_Connection] = weakref.WeakSet()
        self._writer = threading.RLock()
        self._on_rollback: list[Callable[[], object]] = []
        self._sync_timer: threading.Timer | None = None
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)  # SQLite gives its journals the same mode
        except OSError as error:
            raise StorageError(f"{path} {_READ_ONLY} ({error.strerror}).") from error
        try:
            self._prepare(schema)
        except StorageError:
            self.close()
            raise

    def _prepare(self, schema: str) -> None:
        if self.value("PRAGMA user_version") == 0:
            with self.transaction():
                if self.value("PRAGMA user_version") == 0:  # unless another process was quicker
                    for statement in schema.split(";"):
                        self.execute(statement)
                    self.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        if (version := self.value("PRAGMA user_version")) != FORMAT_VERSION:
            raise StorageError(
                f"{self.path} has format {version}, and this Kinsight reads format {FORMAT_VERSION}. Upgrade Kinsight."
            )
        self.rows("SELECT name FROM sqlite_schema")

    @property
    def connection(self) -> sqlite3.Connection:
        connection: _Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            connection = sqlite3.connect(
                self.path, timeout=LOCK_WAIT_S, isolation_level=None, check_same_thread=False, factory=_Connection
            )
            connection.executescript(
                f"PRAGMA page_size = {self._page_size}; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "PRAGMA secure_delete = FAST; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 8000000;"
                f"PRAGMA wal_autocheckpoint = {JOURNAL_BYTES // self._page_size};"
            )
            self._local.connection = connection
            self._connections.add(connection)
        return connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns SQLite's storage failures into errors that name the fix."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            if problem := _PROBLEMS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
                raise (DamagedError if problem is _DAMAGED else StorageError)(f"{self.path} {problem}.") from error
            raise

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        with self.explained():
            return self.connection.execute(sql, parameters).fetchall()

    def stream(self, sql: str, parameters: Parameters = ()) -> Iterator[Any]:
        with self.explained():
            yield from self.connection.execute(sql, parameters)

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, parameters)]

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        with self.transaction():
            return self.connection.execute(sql, parameters)

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        with self.transaction():
            self.connection.executemany(sql, rows)

    def insert(self, table: str, **columns: Any) -> int:
        """Adds a row and returns its id."""
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        return self.execute(sql, tuple(columns.values())).lastrowid or 0

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. An inner transaction is part of the outer one."""
        with self._writer, self.explained():
            connection = self.connection
            if connection.in_transaction:
                yield
                return
            before = connection.total_changes
            connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                connection.commit()
                self._on_rollback.clear()
            finally:
                while self._on_rollback:
                    self._on_rollback.pop()()
                connection.rollback()
            if connection.total_changes != before and self._sync_timer is None:
                self._sync_timer = threading.Timer(SYNC_DELAY_S, self.sync)
                self._sync_timer.daemon = True
                self._sync_timer.start()

    def on_rollback(self, undo: Callable[[], object]) -> None:
        """Inside a transaction: what to take back in memory if the outermost one is not stored."""
        self._on_rollback.append(undo)

    def sync(self) -> None:
        # A commit survives a crash at once. Syncing a moment later bounds what a power cut takes,
        # without making every event wait for the SD card.
        self._sync_timer = None
        with suppress(OSError), Path(f"{self.path}-wal").open("rb") as journal:
            os.fsync(journal.fileno())

    def check(self) -> None:
        """Reads the whole file, and raises if it is damaged."""
        if self.value("PRAGMA quick_check(1)") != "ok":
            raise DamagedError(f"{self.path} {_DAMAGED}.")

    def copy_to(self, path: Path) -> None:
        """A consistent copy, taken while others go on writing."""
        self.rows("VACUUM INTO ?", (str(path),))

    def scrub(self) -> None:
        """Rewrites the file and empties its journal, so that no trace of deleted rows is left."""
        with self._writer:
            self.rows("VACUUM")
            if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                raise StorageError(f"{self.path} {_PROBLEMS[sqlite3.SQLITE_BUSY]}.")

    def close(self) -> None:
        with self._writer:
            if timer := self._sync_timer:
                timer.cancel()
                self.sync()
            for connection in list(self._connections):
                connection.close()
