"""Backup and restore, both while the hub runs."""

import shutil
import sqlite3
import zipfile
import zlib
from contextlib import AbstractContextManager, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from kg_store.database import Database
from kg_store.errors import DamagedError, StoreError
from kg_store.files import private_file
from kg_store.graph import FILES, Graph

# What the household has taught the hub is a SQLite file beside the store's own.
TAUGHT_FILE = "knowledge.db"
EXPORTED_GRAPH = "graph.nq"


def backup(graph: Graph, path: Path) -> None:
    """Writes a zip file with a consistent copy of each database."""
    if path.resolve() in [database.path.resolve() for database in graph.databases]:
        raise StoreError(f"{path} is the store itself. Choose another name for the backup.")
    with private_file(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for database in graph.databases:
            copy = draft.with_name(database.path.name)
            database.copy_to(copy)
            archive.write(copy, copy.name)
            copy.unlink()
        add_taught(graph, archive, draft.parent)


def add_taught(graph: Graph, archive: zipfile.ZipFile, scratch: Path) -> None:
    if (graph.data_dir / TAUGHT_FILE).exists():
        _copy_taught(graph.data_dir, scratch)
        archive.write(scratch / TAUGHT_FILE, TAUGHT_FILE)


def _copy_taught(source: Path, target: Path) -> None:
    (target / TAUGHT_FILE).touch(0o600)
    try:
        with (
            closing(sqlite3.connect(source / TAUGHT_FILE)) as old,
            closing(sqlite3.connect(target / TAUGHT_FILE)) as new,
        ):
            old.backup(new)
    except sqlite3.DatabaseError as error:
        raise StoreError(f"Cannot copy {TAUGHT_FILE} from {source} to {target}: {error}.") from error


def restore(path: Path, data_dir: Path) -> list[Path]:
    """Replaces the store's contents with a backup's, if all of it is sound. Returns the damaged files set aside."""
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(dir=data_dir, prefix=".restoring-") as folder:
            _unpack(path, Path(folder))
            set_aside = [damaged for name in FILES for damaged in _set_aside_if_damaged(data_dir / name)]
            _carry_over_the_present(data_dir, Path(folder))
            for name in FILES:
                _replace(Path(folder, name), data_dir / name)
            if Path(folder, TAUGHT_FILE).exists():
                _copy_taught(Path(folder), data_dir)
    except OSError as error:
        raise StoreError(f"Cannot restore {path}: {error.strerror} ({error.filename or data_dir}).") from error
    return set_aside


def _unpack(path: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            if EXPORTED_GRAPH in archive.namelist():
                raise StoreError(f"{path} is an export, and only a file from `kinsight backup` can be restored.")
            names = [*FILES, *{TAUGHT_FILE} & set(archive.namelist())]
            if sum(archive.getinfo(name).file_size for name in names) * 2 > shutil.disk_usage(folder).free:
                raise StoreError(f"There is not enough free space in {folder.parent} to restore {path}.")
            for name in names:
                if not Path(archive.extract(name, folder)).stat().st_size:
                    raise zipfile.BadZipFile(name)
        with Graph.open(folder) as graph:
            graph.check()
            graph.history.end_intervals()
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, DamagedError, sqlite3.OperationalError) as error:
        raise StoreError(f"{path} is not a sound Kinsight backup, so nothing was changed.") from error


def _open(path: Path) -> AbstractContextManager[Database]:
    return closing(Database(path, *FILES[path.name]))


def _set_aside_if_damaged(path: Path) -> list[Path]:
    try:
        with _open(path) as live:
            live.check()
    except DamagedError:
        Path(f"{path}-shm").unlink(missing_ok=True)
        return [file.replace(f"{file}.damaged") for file in (path, Path(f"{path}-wal")) if file.exists()]
    return []


def _carry_over_the_present(data_dir: Path, folder: Path) -> None:
    """Whoever is in a room is still there after the restore, and the hub's own state, such as a pause, holds."""
    with Graph.open(data_dir) as live, Graph.open(folder) as saved:
        for key, value in live.history.database.rows("SELECT key, value FROM state"):
            saved.history.set_value(key, value)
        for there in live.history.presence.current():
            who, kind = (None, "someone") if there.who and not saved.people.get(there.who) else (there.who, there.kind)
            saved.history.database.execute(
                "INSERT OR REPLACE INTO presence (id, room, camera, who, kind, start, last_seen, score)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (there.id, there.room, there.camera, who, kind, there.start, there.last_seen, there.score),
            )


def _replace(copy: Path, target: Path) -> None:
    with _open(target) as live, _open(copy) as saved:
        _outrun(saved, live)
        with live.explained():
            saved.connection.backup(live.connection)
        live.scrub()


def _outrun(saved: Database, live: Database) -> None:
    """Keeps ids and revisions rising, since a running hub still holds the old ones."""
    for table, number in live.rows("SELECT name, seq FROM sqlite_sequence"):
        if not saved.execute("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", (number, table)).rowcount:
            saved.insert("sqlite_sequence", name=table, seq=number)
    if live.value("SELECT 1 FROM sqlite_schema WHERE name = 'revision'"):
        saved.execute(
            "UPDATE revision SET number = number + 1000 + ?", (live.value("SELECT max(number) FROM revision"),)
        )
