"""The real daemon, as its own process, on real Mosquitto."""

import base64
import io
import json
import os
import re
import socket
import time
import urllib.request

import psutil
import pytest
from PIL import Image

from kg_store.graph import Graph
from tests.support import Daemon, Probe, free_port, wait_until

FRAME = "kinsight/camera/living/frame"
HOUSEHOLD = """timezone = "UTC"
cameras = [{ name = "living", room = "living room" }]
devices = [{ name = "TV", room = "living room", topic = "home/tv" }, { name = "heater", topic = "home/heater" }]
metrics = { enabled = true, port = %d }
"""


class Home:
    def __init__(self, folder, broker, stage):
        self.broker, self.stage, self.metrics_port = broker, stage, free_port()
        self.hub = Daemon(folder, broker.port, HOUSEHOLD % self.metrics_port)
        self.probe = Probe(broker.port)

    def start(self):
        self.hub.start()
        self.probe.wait_for_status("online")

    def grace_walks_in(self):
        steps = iter(range(1000))

        def is_seen():
            self.probe.publish(FRAME, self.stage.frame("living room", "Grace Hopper", next(steps)), qos=0)
            time.sleep(0.2)
            return self.probe.ask("Who is in the living room?")["people"] == ["Grace Hopper"]

        wait_until(is_seen, 120)

    def times_on(self, device):
        return self.probe.ask(f"How many times was the {device} turned on in the last hour?")["value"]

    def get(self, path):
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.metrics_port}{path}") as page:
                return page.status, page.read().decode()
        except urllib.error.HTTPError as page:
            return page.code, page.read().decode()


@pytest.fixture
def home(tmp_path, mosquitto, stage):
    home = Home(tmp_path, mosquitto, stage)
    with home.probe, home.hub:
        home.probe.wait_for_status("online")
        home.probe.publish("home/tv", "OFF")
        home.probe.publish("home/heater", "OFF")
        yield home


@pytest.fixture
def grace_at_home(home, tmp_path):
    """Enrolled while the daemon runs."""
    (photo := tmp_path / "grace.jpg").write_bytes(home.stage.portrait("Grace Hopper"))
    home.hub.run("enroll", "Grace Hopper", photo)
    home.grace_walks_in()
    return home


def test_who_turned_on_the_tv(grace_at_home):
    home = grace_at_home
    home.probe.publish("home/tv", "ON")
    answer = home.probe.ask("Who turned on the TV?")
    assert (answer["people"], answer["certainty"]) == (["Grace Hopper"], "likely")
    assert any(item.get("camera") == "living" for item in answer["evidence"])
    assert home.probe.ask("What animal is in the living room?")["value"] == "cat"

    assert "Grace" in home.hub.run("ask", "Who turned on the TV?").stdout
    sound = home.hub.config.read_text()
    home.hub.config.write_text(f'ownr = "Grace Hopper"\n{sound}')
    assert "did you mean owner?" in home.hub.run("ask", "Is the TV on?", check=False).stderr
    home.hub.config.write_text(sound)
    assert home.hub.stop() == 0
    home.probe.wait_for_status("offline")
    assert json.loads(home.hub.run("ask", "Who turned on the TV?", "--json").stdout)["people"] == ["Grace Hopper"]
    assert "turned on" not in home.hub.log.read_text()
    assert {path.stat().st_mode & 0o077 for path in [home.hub.data_dir, *home.hub.data_dir.iterdir()]} == {0}


def test_a_change_that_waited_at_the_broker_is_not_blamed_on_whoever_is_there(grace_at_home):
    home = grace_at_home
    home.hub.kill()
    home.probe.wait_for_status("offline")
    home.probe.publish("home/tv", "ON")
    home.start()
    home.grace_walks_in()
    answer = home.probe.ask("Who turned on the TV?")
    assert (answer["people"], answer["certainty"]) == ([], "unknown")
    assert home.probe.ask("Is the TV on?")["value"] == "yes"


def test_kill_9_in_a_burst_loses_and_doubles_nothing(home):
    for number in range(300):
        home.probe.publish("home/heater", "OFF" if number % 2 else "ON")
        if number == 170:
            home.hub.kill()
    home.probe.wait_for_status("offline")
    home.start()
    assert home.times_on("heater") == "150"


def test_a_broker_restart_shows_in_the_health_check_and_is_survived(home):
    assert home.probe.ask("Is the TV on?")["value"] == "no"
    assert home.get("/health")[0] == 200
    home.broker.kill()
    wait_until(lambda: home.get("/health")[0] == 503)
    assert "broker" in home.get("/health")[1]
    home.broker.start()
    home.probe.wait_for_status("online")
    home.probe.publish("home/tv", "ON")
    assert home.times_on("TV") == "1"
    assert "kinsight_device_changes_total 1.0" in home.get("/metrics")[1]


def test_junk_is_explained_and_changes_nothing(home):
    junk = [b"", b"\xff\xfe\x00", b"{", b"[" * 100_000, b'{"text": 5}', b'{"text": "hi", "image": "!!"}']
    for payload in junk:
        for topic in (FRAME, "kinsight/camera/attic/frame", "home/tv"):
            home.probe.publish(topic, payload)
        for topic in ("kinsight/ask", "kinsight/ask/audio/hall"):
            home.probe.publish(topic, payload)
            assert json.loads(home.probe.wait_for("kinsight/answer"))["certainty"] == "unknown"
    answer = home.probe.ask("What is this?", image=base64.b64encode(b"not a picture").decode())
    assert answer["value"] is None
    assert "image" in answer["text"] or "picture" in answer["text"]
    assert home.probe.ask("Is the TV on?")["value"] == "no"
    assert "attic" in home.hub.log.read_text()
    assert "Unexpected" not in home.hub.log.read_text()


def test_nothing_is_lost_while_the_disk_is_full(home):
    assert home.times_on("heater") == "0"
    daemon = psutil.Process(home.hub.process.pid)
    unlimited = daemon.rlimit(psutil.RLIMIT_FSIZE)
    daemon.rlimit(psutil.RLIMIT_FSIZE, (0, unlimited[1]))  # every write now fails
    for number in range(10):
        home.probe.publish("home/heater", "OFF" if number % 2 else "ON")
        home.probe.publish(FRAME, home.stage.frame("living room", "Grace Hopper", number))
    home.probe.publish("kinsight/camera/living/pause", "ON")
    assert home.probe.ask("Is the TV on?")["value"] == "no"
    wait_until(lambda: 'kinsight_waiting_jobs{lane="vision"} 0.0' in home.get("/metrics")[1])
    status, reason = home.get("/health")
    assert (status, "disk" in reason) == (503, True)

    daemon.rlimit(psutil.RLIMIT_FSIZE, unlimited)
    wait_until(lambda: home.get("/health")[0] == 200)
    assert home.times_on("heater") == "5"
    with Graph.open(home.hub.data_dir) as graph:
        wait_until(lambda: graph.history.get_value("paused:living") == "yes")


def test_bombs_are_refused_under_a_cap_on_memory_and_time(home):
    Image.new("1", (30_000, 30_000)).save(bomb := io.BytesIO(), "PNG")
    home.probe.ask("Is the TV on?")
    daemon = psutil.Process(home.hub.process.pid)
    daemon.rlimit(psutil.RLIMIT_DATA, (daemon.memory_info().data + (300 << 20),) * 2)
    began = sum(daemon.cpu_times()[:2])

    home.probe.publish(FRAME, bomb.getvalue())
    home.probe.publish("home/tv", b'{"a":' * 100_000)
    refusals = [
        (json.dumps({"text": "What is this?", "image": base64.b64encode(bomb.getvalue()).decode()}), "pixels"),
        (b'{"text": "hi", "more": ' + b"[" * 100_000, "nest|levels"),
        (b"who " * 2_000_000, "longer than"),
        (b" " * (25 << 20), "larger than"),
    ]
    for payload, cause in refusals:
        home.probe.publish("kinsight/ask", payload)
        assert re.search(cause, json.loads(home.probe.wait_for("kinsight/answer"))["text"])
    assert sum(daemon.cpu_times()[:2]) - began < 10
    assert "Unexpected" not in home.hub.log.read_text()


def test_floods_are_shed_and_device_events_still_count(home):
    frames = [home.stage.frame("living room", "Grace Hopper", step) for step in range(4)]
    picture = base64.b64encode(frames[0]).decode()
    for number in range(120):
        home.probe.client.publish("kinsight/ask", json.dumps({"text": "What color is the wall?", "image": picture}))
        for frame in frames:
            home.probe.client.publish(FRAME, frame)
        home.probe.client.publish("home/heater", "OFF" if number % 2 else "ON", qos=1)
    home.probe.wait_for("kinsight/answer", lambda answer: b"Too many questions" in answer)
    assert home.times_on("heater") == "60"
    assert "kinsight_skipped_frames_total 0.0" not in home.get("/metrics")[1]


def test_a_second_hub_on_the_same_data_is_refused(home):
    second = home.hub.run("serve", check=False)
    assert (second.returncode, "Another hub is running" in second.stderr) == (1, True)
    assert "off" in home.hub.run("ask", "Is the TV on?").stdout


def test_systemd_hears_of_readiness_and_progress_even_without_a_broker(tmp_path, stage, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0kinsight-test-{os.getpid()}")
        systemd.settimeout(120)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@kinsight-test-{os.getpid()}")
        with Daemon(tmp_path, port := free_port()) as hub:
            assert {systemd.recv(100) for _ in range(4)} == {b"READY=1", b"WATCHDOG=1"}
            assert f"127.0.0.1:{port}" in hub.log.read_text()


def test_doctor_names_what_is_wrong(home):
    report = home.hub.run("doctor", "--listen", "0.2", check=False)
    problems = [line for line in report.stdout.splitlines() if line.startswith("problem")]
    assert (report.returncode, len(problems)) == (1, 1)
    assert FRAME in problems[0]
    home.probe.publish("frigate/available", "online", retain=True)
    assert "fine if Frigate" in home.hub.run("doctor", "--listen", "1").stdout
    home.broker.kill()
    assert "problem  broker" in home.hub.run("doctor", check=False).stdout
