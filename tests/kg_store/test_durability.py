"""Crashes, bad disks, backups and the stored format."""

import os
import random
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

import numpy as np
import pytest

from kg_store.archive import TAUGHT_FILE, backup, restore
from kg_store.errors import DamagedError, StorageError, StoreError
from kg_store.export import export
from kg_store.graph import FACTS_FILE, FILES, HISTORY_FILE, Graph
from tests.kg_store.household import NOON, SAMPLES, first_occurrence, id_of, relatives, switch
from tests.support import wait_until

WRITER = """
import sys
from kg_store.graph import Graph
from kg_store.history.changes import Change
history = Graph.open(sys.argv[1]).history
while True:
    with history.transaction():
        number = history.add_change(Change(device="TV", room=None, state="on", previous="off", at=2e9)).id
        history.add_receipt(str(number))
    print(number, flush=True)
"""


def test_kill_9_loses_nothing_that_was_committed(tmp_path):
    chance = random.Random(0)
    for _ in range(4):
        with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path], stdout=subprocess.PIPE) as writer:
            reported = writer.stdout.readline()
            time.sleep(chance.random() / 10)
            writer.kill()
            reported += writer.stdout.read()
        with Graph.open(tmp_path) as graph:
            graph.check()
            stored = graph.history.count()
            assert stored - int(reported.split()[-1]) in (0, 1)
            assert graph.history.has_receipt(str(stored))


def test_a_commit_is_synced_to_the_disk_unasked(graph, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    switch(graph, "on", NOON)
    journal = (graph.data_dir / f"{HISTORY_FILE}-wal").stat().st_ino
    wait_until(lambda: journal in synced)
    assert journal in synced


@pytest.mark.parametrize(
    ("fault", "repair", "cause"),
    [
        ("max_page_count = 1", "max_page_count = 99999", "disk is full"),
        ("query_only = 1", "query_only = 0", "writable"),
    ],
)
def test_a_full_or_read_only_disk_stores_nothing_by_halves_and_recovers(graph, fault, repair, cause):
    def store():
        with graph.history.transaction():
            switch(graph, "on", NOON)
            graph.history.pictures.add_frame("lounge", "corner", NOON, bytes(50_000))

    graph.history.database.rows(f"PRAGMA {fault}")
    with pytest.raises(StorageError, match=cause):
        store()
    assert (graph.history.count(), graph.history.last_state("TV")) == (0, None)
    graph.history.database.rows(f"PRAGMA {repair}")
    store()
    assert graph.history.count() == 1


def test_threads_write_together(graph):
    threads = [threading.Thread(target=lambda: [switch(graph, "on", NOON) for _ in range(50)]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert graph.history.count() == 200


def test_only_the_owner_can_read_the_data(family, tmp_path):
    backup(family, tmp_path / "backup.zip")
    for path in (family.data_dir, *family.data_dir.iterdir(), tmp_path / "backup.zip"):
        assert path.stat().st_mode & 0o077 == 0, path


def test_backup_and_restore_under_an_open_graph(family, tmp_path):
    switch(family, "on", NOON)
    backup(family, tmp_path / "backup.zip")
    family.people.ensure("Jo Reed")
    later = switch(family, "off", NOON + 1)
    assert family.people.all() and family.people.find("Jo Reed")
    restore(tmp_path / "backup.zip", family.data_dir)
    assert family.people.find("Jo Reed") is None
    assert family.history.last_state("TV").state == "on"
    assert switch(family, "off", NOON + 2).id > later.id


def test_after_a_restore_the_lost_stretch_is_unwatched_and_who_is_there_stays(family, tmp_path):
    history = family.history
    history.watches.mark("corner", NOON)
    backup(family, tmp_path / "backup.zip")
    for seconds in range(100, 1300, 100):
        history.watches.mark("corner", NOON + seconds)
    there = history.presence.open("lounge", "corner", id_of(family, "Bram Quill"), "person", NOON + 1200)
    restore(tmp_path / "backup.zip", family.data_dir)
    for seconds in (1300, 1400, 1500):
        history.watches.mark("corner", NOON + seconds)
    assert history.watches.gaps("corner", NOON, NOON + 1400) == [(NOON, NOON + 1200)]
    assert history.presence.current() == [there]


def test_what_was_taught_is_backed_up_too(graph, tmp_path):
    with closing(sqlite3.connect(graph.data_dir / TAUGHT_FILE)) as taught:
        taught.executescript("CREATE TABLE things (name); INSERT INTO things VALUES ('Biscuit')")
    backup(graph, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "new")
    with closing(sqlite3.connect(tmp_path / "new" / TAUGHT_FILE)) as taught:
        assert taught.execute("SELECT name FROM things").fetchall() == [("Biscuit",)]


def test_a_damaged_store_names_the_fix_and_the_fix_works(family, tmp_path):
    backup(family, tmp_path / "backup.zip")
    family.close()
    (family.data_dir / FACTS_FILE).write_bytes(b"not a database" * 100)
    with pytest.raises(DamagedError, match="kinsight restore"):
        Graph.open(family.data_dir)
    assert [path.name for path in restore(tmp_path / "backup.zip", family.data_dir)] == [f"{FACTS_FILE}.damaged"]
    with Graph.open(family.data_dir) as graph:
        assert graph.people.find("Bram Quill")


@pytest.mark.parametrize("spoil", [lambda good: good[:-200], lambda good: good[:500] + bytes(50) + good[550:]])
def test_a_bad_backup_changes_nothing(family, tmp_path, spoil):
    backup(family, path := tmp_path / "backup.zip")
    path.write_bytes(spoil(path.read_bytes()))
    family.people.ensure("Jo Reed")
    with pytest.raises(StoreError, match="nothing was changed"):
        restore(path, family.data_dir)
    assert family.people.find("Jo Reed")


def test_a_rehearsal_has_the_people_but_no_history_and_leaves_no_mark(family):
    switch(family, "on", NOON)
    with Graph.rehearsal(family.data_dir) as copy:
        assert (copy.people.all(), copy.history.count()) == (family.people.all(), 0)
        copy.people.ensure("Jo Reed")
    assert family.people.find("Jo Reed") is None
    assert not copy.data_dir.exists()


def test_a_later_format_is_refused(graph):
    graph.quads.database.rows("PRAGMA user_version = 2")
    with pytest.raises(StorageError, match="format 2"):
        Graph.open(graph.data_dir)


def test_a_store_of_format_1_opens(graph, tmp_path):
    restore(SAMPLES / "format-1.zip", old := tmp_path / "old")
    with Graph.open(old) as stored:
        bram = id_of(stored, "Bram Quill")
        assert relatives(stored, "Zoë Quill", "aunt") == ["Ngozi Sørli"]
        assert first_occurrence(stored, "Zoë's swimming", "2026-03-13").start.day == 2
        assert np.array_equal(stored.faces.of(bram)[0].embedding, [0.5, 0.25])
        assert [(change.state, change.at) for change in stored.history.changes()] == [("on", NOON)]
        assert stored.history.presence.of_person(bram)[0].end == NOON + 60
    for name in FILES:
        with closing(sqlite3.connect(old / name)) as then, closing(sqlite3.connect(graph.data_dir / name)) as now:
            layout = "SELECT sql FROM sqlite_schema ORDER BY name"
            assert then.execute(layout).fetchall() == now.execute(layout).fetchall(), "raise the format, and migrate"


def test_a_restore_does_not_resume_a_paused_camera(graph, tmp_path):
    graph.history.set_value("paused:den", "no")
    backup(graph, tmp_path / "backup.zip")
    graph.history.set_value("paused:den", "yes")
    restore(tmp_path / "backup.zip", graph.data_dir)
    assert graph.history.get_value("paused:den") == "yes"


def test_an_export_is_not_taken_for_a_backup(graph, tmp_path):
    export(graph, tmp_path / "all.zip")
    with pytest.raises(StoreError, match="is an export"):
        restore(tmp_path / "all.zip", graph.data_dir)


def test_who_leaves_while_the_disk_is_full_does_not_stay_in_the_room(graph):
    history = graph.history
    stay = history.presence.open("lounge", "corner", None, "stranger", NOON)
    history.database.rows("PRAGMA query_only = 1")
    history.presence.close(stay.id, NOON + 10)
    assert history.presence.current() == history.presence.in_room("lounge", NOON + 60, NOON + 60) == []
    history.database.rows("PRAGMA query_only = 0")
    with pytest.raises(StorageError), history.transaction():
        switch(graph, "on", NOON + 50)
        raise StorageError("the disk filled up again")
    switch(graph, "on", NOON + 60)
    with Graph.open(graph.data_dir) as later:
        assert later.history.presence.get(stay.id).end == NOON + 10


def test_who_was_there_for_a_change_still_was_after_a_crash(graph):
    history = graph.history
    history.presence.open("lounge", "corner", None, "stranger", NOON)
    switch(graph, "on", NOON + 0.5)
    with Graph.open(graph.data_dir) as restarted:
        restarted.history.end_intervals()
        assert [stay.end for stay in restarted.history.presence.during()] == [NOON + 0.5]
