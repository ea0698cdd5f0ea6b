"""The web page on a hub with a year of history: each view, and MQTT answers with and without open pages.

python -m bench.web [CHANGES_IN_THE_YEAR]
"""

import statistics
import sys
import threading
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np

from bench.browser import chromium
from bench.common import p95, report, times_ms
from bench.rig import Daemon, Mosquitto, Probe, free_port, listens, wait_until
from bench.store import DAY, DEVICES, RESIDENTS, ROOMS, START, contacts_file, fill_history
from hub.demo.stage import Stage
from hub.perception.images import encode_jpeg
from hub.web.login import Login
from kg_store.graph import Graph
from kg_store.history.pictures import MAX_STRANGER_FACES
from kg_store.importers.importer import Importer
from models.faces.embedders import DlibEmbedder
from models.library import Library
from models.vectors import unit

SIGHTINGS_A_DAY, CONTACTS, OPEN_PAGES = 400, 5000, 3
ROUNDS, QUESTIONS_A_ROUND = 3, 150
KEEP = "privacy = { stranger_days = 36500 }"  # the history has a fixed date
PASSWORD = "only a benchmark"


def household():
    cameras = [f'{{ name = "{room}", room = "{room}" }}' for room in ROOMS[:2]]
    devices = [f'{{ name = "{name}", room = "{ROOMS[n % 4]}", topic = "d/{n}" }}' for n, name in enumerate(DEVICES)]
    return f'timezone = "UTC"\ncameras = [{", ".join(cameras)}]\ndevices = [{", ".join(devices)}]\n{KEEP}'


def add_strangers(graph):
    """As many unknown faces as the hub groups, of 200 passers-by."""
    chance, pictures = np.random.default_rng(0), graph.history.pictures
    passers_by, crop = chance.normal(size=(200, 128)), encode_jpeg(np.zeros((150, 150, 3), np.uint8))
    with graph.history.transaction():
        for number, sighting in enumerate(graph.history.presence.during(kind="stranger", limit=MAX_STRANGER_FACES)):
            face = unit((passers_by[number % 200] + chance.normal(0, 0.1, 128)).astype(np.float32))
            pictures.set_face(sighting.id, crop, face, DlibEmbedder.name)


def views(person):
    """For each view: its address, and the calls that it makes."""
    day = f"day={datetime.fromtimestamp(START + 200 * DAY, UTC).date()}"
    filters = {"timeline": day, "timeline_by_person": f"{day}&person={person}"}
    return {
        "ask": ("ask", []),
        "now": ("now", ["/now", *(f"/cameras/{room}/picture" for room in ROOMS[:2])]),
        **{name: (f"timeline?{by}", [f"/timeline?{by}", f"/changes?{by}"]) for name, by in filters.items()},
        "people": ("people", ["/people", "/strangers"]),
        "person": (f"people/{person}", [f"/people/{person}"]),
        "privacy": ("privacy", ["/now", "/tokens"]),
        "setup": ("setup", ["/now"]),
    }


@contextmanager
def filming(probe, stage):
    """Two cameras at a frame a second, with somebody moving in one of them."""
    frames = [(stage.frame("living room", "Grace Hopper", step), stage.frame("kitchen")) for step in range(8)]
    stopping = threading.Event()

    def film():
        while not stopping.wait(1):
            for room, frame in zip(ROOMS, frames[int(time.time()) % 8], strict=False):
                probe.publish(f"kinsight/camera/{room}/frame", frame, qos=0)

    threading.Thread(target=film, daemon=True).start()
    try:
        yield
    finally:
        stopping.set()


def served_ms(api, paths):
    def fetch(_):
        for path in ["/home", *paths]:
            api.get(path).raise_for_status()

    return times_ms(fetch, range(20))


_SHOW = """async (address) => {
  const began = performance.now();
  const main = document.querySelector("main");
  location.hash = address;
  await new Promise((done) => {
    new MutationObserver(() => main.querySelector("h1") && done()).observe(main, { childList: true });
  });
  main.offsetHeight;
  return performance.now() - began;
}"""


def shown_ms(page, address):
    """From following a link until the view is laid out."""
    separator = "&" if "?" in address else "?"
    return statistics.median(page.evaluate(_SHOW, f"#/{address}{separator}visit={visit}") for visit in range(5))


def answer_times(probe):
    times = []
    for number in range(QUESTIONS_A_ROUND):
        times += times_ms(probe.ask, [f"Who turned on {DEVICES[number % len(DEVICES)]}?"])
        time.sleep(0.02)
    return times


def measure(url, probe, person):
    figures = {}
    with httpx.Client(base_url=f"{url}/api", trust_env=False, timeout=60) as api:
        api.post("/login", json={"password": PASSWORD})
        wait_until(lambda: all(camera["frame_at"] for camera in api.get("/now").json()["cameras"]))
        for name, (_, paths) in views(person).items():
            times = served_ms(api, paths)
            figures |= {f"{name}_served_ms": statistics.median(times), f"{name}_served_worst_ms": max(times)}
    with chromium() as browser:
        context = browser.new_context()
        context.request.post(f"{url}/api/login", data={"password": PASSWORD})
        pages = [context.new_page() for _ in range(OPEN_PAGES)]
        pages[0].goto(f"{url}/#/ask")
        pages[0].wait_for_selector("h1")
        figures |= {f"{name}_shown_ms": shown_ms(pages[0], address) for name, (address, _) in views(person).items()}
        answers = {"no_page": [], "open_pages": []}
        for _ in range(ROUNDS):
            for name, address in (("no_page", "about:blank"), ("open_pages", f"{url}/#/now")):
                for page in pages:
                    page.goto(address)
                time.sleep(1)
                answers[name] += answer_times(probe)
    for name, times in answers.items():
        figures |= {f"mqtt_{name}_median_ms": statistics.median(times), f"mqtt_{name}_p95_ms": p95(times)}
    return figures


def main(changes):
    stage, port = Library(packaged_weights=True).get(Stage), free_port()
    with TemporaryDirectory() as name, Mosquitto(folder := Path(name)) as broker, Probe(broker.port) as probe:
        hub = Daemon(folder, broker.port, household(), web=f"port = {port}")
        with Graph.open(hub.data_dir) as graph, closing(Login(hub.data_dir)) as login:
            fill_history(graph, changes, SIGHTINGS_A_DAY)
            add_strangers(graph)
            Importer(graph).load("contacts.vcf", contacts_file(CONTACTS))
            login.set_password(PASSWORD)
            person = graph.people.require(RESIDENTS[0]).id
        with hub:
            probe.wait_for_status("online")
            wait_until(lambda: listens(port))
            with filming(probe, stage):
                report(measure(f"http://127.0.0.1:{port}", probe, person))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 365_000)
