"""A real hub with its page, as its own process on a real broker."""

import itertools
import shutil
import time
from contextlib import contextmanager

import httpx
import pytest

from tests.support import Daemon, Mosquitto, Probe, free_port, wait_until

GRACE, EILEEN = "Grace Hopper", "Eileen Collins"
PASSWORD = "a long pässword"
ROOMS = {"living": "living room", "kitchen": "kitchen"}
HOUSEHOLD = """timezone = "Europe/Berlin"
cameras = [{ name = "living", room = "living room" }, { name = "kitchen", room = "kitchen" }]
devices = [{ name = "TV", room = "living room", topic = "home/tv" }, { name = "heater", topic = "home/heater" }]
"""


class Home:
    def __init__(self, hub, port, probe, stage):
        self.hub, self.port, self.probe, self.stage = hub, port, probe, stage
        self.url = f"http://127.0.0.1:{port}"
        self.steps = itertools.count()

    @property
    def setup_link(self):
        return (self.hub.data_dir / "setup-link.txt").read_text().strip()

    def client(self, **headers):
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def claim(self, client):
        return client.post("/api/setup", json={"code": self.setup_link.partition("#")[2], "password": PASSWORD})

    def film(self, camera, person):
        frame = self.stage.frame(ROOMS[camera], person, next(self.steps))
        self.probe.publish(f"kinsight/camera/{camera}/frame", frame, qos=0)
        time.sleep(0.15)

    def film_until(self, camera, person, answer):
        """Films until the hub gives this answer to who is in the room."""

        def answered():
            self.film(camera, person)
            return self.probe.ask(f"Who is in the {ROOMS[camera]}?")["value"] == answer

        wait_until(answered, 90)

    def files_holding(self, text):
        files = (path for path in self.hub.data_dir.rglob("*") if path.is_file())
        return [path.name for path in files if text.encode() in path.read_bytes()]


@contextmanager
def running_home(folder, stage, household=HOUSEHOLD, web=""):
    if not shutil.which("mosquitto"):
        pytest.skip("Mosquitto is not installed")
    port = free_port()
    with (
        Mosquitto(folder) as broker,
        Probe(broker.port) as probe,
        Daemon(folder, broker.port, household, web=f"port = {port}\n{web}") as hub,
    ):
        probe.wait_for_status("online")
        wait_until(lambda: "web page" in hub.log.read_text())
        yield Home(hub, port, probe, stage)
