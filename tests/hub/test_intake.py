"""Exactly-once storing of device reports."""

import threading
import time
from itertools import pairwise
from tempfile import TemporaryDirectory

from hypothesis import given, settings
from hypothesis import strategies as st

from devices.events import DeviceFound, DeviceReport, Message
from hub.config import Config
from hub.core import Hub
from hub.daemon.intake import Delivery, Intake
from kg_store.archive import backup, restore
from kg_store.graph import Graph

T = 1_800_000_000.0


def start(graph, acknowledged):
    hub = Hub(Config(data_dir=graph.data_dir, devices=[{"name": "lamp", "topic": "lamp"}]), graph, library=None)
    return Intake(hub, lambda message: acknowledged.append(message.mid), lambda change: None)


def delivery(mid, state, device="lamp", waited_s=0, **fields):
    message = Message(topic="lamp", payload=state.encode(), qos=1, mid=mid, at=time.time() - waited_s, **fields)
    return Delivery.of(message, [DeviceReport(device=device, state=state, at=T + mid, queued=message.queued)])


@settings(max_examples=60)
@given(st.lists(st.sampled_from(["on", "off"]), min_size=1, max_size=12), st.data())
def test_a_crash_anywhere_loses_and_doubles_nothing(states, data):
    stored = data.draw(st.integers(0, len(states)), label="stored before the crash")
    acknowledged = data.draw(st.integers(0, stored), label="of which the broker knew")
    with TemporaryDirectory() as folder, Graph.open(folder) as graph:
        intake = start(graph, [])
        for mid in range(stored):
            intake.take(delivery(mid, states[mid]))
        intake = start(graph, [])
        for mid in range(acknowledged, len(states)):
            intake.take(delivery(mid, states[mid], dup=True, queued=True))
        expected = [now for before, now in pairwise(states) if before != now]
        assert [change.state for change in reversed(graph.history.changes())] == expected


def test_packet_numbers_of_a_restarted_broker_are_not_taken_for_redeliveries(tmp_path):
    with Graph.open(tmp_path) as graph:
        intake = start(graph, [])
        for mid, state in enumerate(["off", "on", "off"]):
            intake.take(delivery(mid, state, connection=1))
        intake.take(delivery(0, "off", connection=2))
        intake.take(delivery(1, "on", connection=3, dup=True, queued=True))
        assert graph.history.count("lamp", state="on") == 2


def test_reports_wait_unacknowledged_while_the_store_cannot_be_written(tmp_path):
    acknowledged = []
    with Graph.open(tmp_path) as graph:
        intake = start(graph, acknowledged)
        intake.take(delivery(1, "off"))
        graph.history.database.rows("PRAGMA query_only = ON")
        intake.take(delivery(2, "on"))
        intake.take(delivery(3, "off"))
        intake.store_waiting()
        assert acknowledged == [1]
        assert "cannot be written" in intake.problem

        graph.history.database.rows("PRAGMA query_only = OFF")
        intake.store_waiting()
        assert (acknowledged, intake.problem, graph.history.count("lamp")) == ([1, 2, 3], None, 2)


def test_a_device_found_while_the_disk_is_full_gets_its_room(tmp_path):
    with Graph.open(tmp_path) as graph:
        intake = start(graph, [])
        graph.history.database.rows("PRAGMA query_only = ON")
        intake.take_found([DeviceFound(device={"name": "fan", "room": "den", "topic": "fan"}, at=T)])
        assert intake.problem
        intake.take(delivery(1, "off", "fan"))
        intake.take(delivery(2, "on", "fan"))
        graph.history.database.rows("PRAGMA query_only = OFF")
        intake.store_waiting()
        assert [change.room for change in graph.history.changes()] == ["den"]


def test_nobody_is_blamed_for_a_report_that_waited_long_for_the_store(tmp_path):
    with Graph.open(tmp_path) as graph:
        intake = start(graph, [])
        for mid, (state, waited_s) in enumerate([("off", 0), ("on", 600), ("off", 0)]):
            intake.take(delivery(mid, state, waited_s=waited_s))
        assert [change.timing for change in graph.history.changes()] == ["seen", "queued"]


def test_nothing_is_lost_while_another_process_forgets_somebody(tmp_path):
    acknowledged = []
    with Graph.open(tmp_path) as graph, Graph.open(tmp_path) as other:
        intake, jo = start(graph, acknowledged), graph.people.ensure("Jo Reed").id
        with graph.history.transaction():
            for number in range(2000):
                stay = graph.history.presence.open("den", "den", jo, "person", T - 100 * number)
                graph.history.presence.close(stay.id, stay.start + 9)
        (forgetting := threading.Thread(target=other.forget, args=[jo])).start()
        sent = 0
        while forgetting.is_alive() or sent < 2:
            intake.take(delivery(sent, "on" if sent % 2 else "off"))
            sent += 1
            time.sleep(0.002)
        assert (acknowledged, graph.history.count()) == (list(range(sent)), sent - 1)
        assert graph.people.all() == graph.history.presence.during() == []


def test_a_state_that_a_restore_took_back_is_nobodys_doing(tmp_path):
    with Graph.open(tmp_path / "data") as graph:
        intake = start(graph, [])
        intake.take(delivery(1, "off"))
        backup(graph, tmp_path / "backup.zip")
        intake.take(delivery(2, "on"))
        restore(tmp_path / "backup.zip", graph.data_dir)
        intake.take(delivery(3, "on"))
        intake.take(delivery(4, "off"))
        changes = reversed(graph.history.changes())
        assert [(change.state, change.timing) for change in changes] == [("on", "unknown"), ("off", "seen")]
