"""The store: beside Oxigraph, at scale, and in bytes written.

python -m bench.store [backends] [contacts] [calendars] [scale] [writes]
"""

import random
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import psutil

from bench.common import median_ms, p95, report, times_ms
from kg_store.graph import Graph
from kg_store.history.changes import Change
from kg_store.history.triples import history_triples
from kg_store.history.watches import HUB
from kg_store.importers.importer import Importer
from kg_store.quads import LINK
from kg_store.vocabulary import SOSA, iri

START, DAY, YEAR = 1_767_225_600.0, 86_400, 365 * 86_400
ROOMS = ["hall", "kitchen", "lounge", "study"]
DEVICES = [f"device {number}" for number in range(40)]
RESIDENTS = ["Ada Quill", "Bram Quill", "Cleo Quill", "Dara Quill"]


def change(number: int, at: float) -> Change:
    state, previous = ("on", "off") if number // len(DEVICES) % 2 == 0 else ("off", "on")
    return Change(device=DEVICES[number % len(DEVICES)], room=ROOMS[number % 4], state=state, previous=previous, at=at)


def fill_history(graph: Graph, changes: int, sightings_a_day: int, start: float = START) -> None:
    """A year of evenly spread changes, and of sightings that last up to an hour."""
    chance, history = random.Random(0), graph.history
    people = [graph.people.ensure(name).id for name in RESIDENTS]
    with history.transaction():
        for number in range(changes):
            history.add_change(change(number, start + number * YEAR / changes))
        for number in range(365 * sightings_a_day):
            at, room, who = start + number * DAY / sightings_a_day, chance.choice(ROOMS), chance.choice([*people, None])
            sighting = history.presence.open(room, room, who, "person" if who else "stranger", at)
            history.presence.close(sighting.id, at + min(chance.expovariate(1 / 200), 3600))


def contacts_file(count: int) -> bytes:
    """Families of five, at fifty employers."""
    cards = []
    for number in range(count):
        family, head = number // 5, number // 5 * 5
        relation = ["friend", "spouse", "parent", "parent", "sibling"][number % 5]
        other = head if number % 5 else (head + 5) % count
        cards.append(
            f"BEGIN:VCARD\nVERSION:4.0\nFN:Given{number} Family{family}\nN:Family{family};Given{number};;;\n"
            f"GENDER:{'FM'[number % 2]}\nBDAY:{1950 + number % 60}{1 + number % 12:02}{1 + number % 28:02}\n"
            f"BIRTHPLACE:Town {number % 200}\nORG:Firm {number % 50}\nTITLE:Job {number % 80}\nLANG:en\n"
            f"TEL:+44 20 7946 {number:04}\nEMAIL:p{number}@example.org\nADR;TYPE=home:;;{number} High St;York;;;UK\n"
            f"RELATED;TYPE={relation};VALUE=text:Given{other} Family{other // 5}\nEND:VCARD\n"
        )
    return "".join(cards).encode()


def seconds(work: Callable[[], object]) -> float:
    return times_ms(lambda _: work(), [None])[0] / 1000


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*")) / 1e6


def backends(folder: Path) -> dict[str, Any]:
    """The same 100,000 changes in both stores."""
    import pyoxigraph as ox

    def quad(s: str, p: str, o: str, kind: str) -> Any:
        value = ox.NamedNode(o) if kind == LINK else ox.Literal(o, datatype=ox.NamedNode(kind) if kind else None)
        return ox.Quad(ox.NamedNode(s), ox.NamedNode(p), value)

    def latest(device: str) -> object:
        pattern = f"?c <{SOSA}hasFeatureOfInterest> <{iri('device', device)}>; <{SOSA}resultTime> ?at"
        return list(store.query(f"SELECT ?c {{ {pattern} }} ORDER BY DESC(?at) LIMIT 1"))

    with Graph.open(folder / "sqlite") as graph:
        fill_history(graph, 100_000, 0)
        store: Any = ox.Store(str(folder / "oxigraph"))
        store.bulk_extend(quad(*triple) for triple in history_triples(graph.history.database, None, None, None))
        store.optimize()
        figures = {
            "latest_change_ms": median_ms(lambda device: graph.history.changes(device, limit=1), DEVICES),
            "latest_change_oxigraph_ms": median_ms(latest, DEVICES),
        }
    return figures | {"disk_mb": megabytes(folder / "sqlite"), "disk_oxigraph_mb": megabytes(folder / "oxigraph")}


def contacts(folder: Path) -> dict[str, Any]:
    with Graph.open(folder) as graph:
        content = contacts_file(5000)
        figures = {
            f"{which}_s": seconds(lambda: Importer(graph).load("contacts.vcf", content))
            for which in ("import_5000", "import_again")
        }
        figures["load_everyone_s"] = seconds(graph.people.all)
        sample = random.Random(0).sample(graph.people.all(), 200)
        queries: dict[str, Callable[[Any], object]] = {
            "find": lambda person: graph.people.find(person.name),
            "aunts": lambda person: graph.relations.relatives(person.id, "aunt"),
            "colleagues": lambda person: graph.relations.relatives(person.id, "colleague"),
            "how_related": lambda person: graph.relations.between(sample[0].id, person.id),
            "all_relations": lambda person: graph.relations.of(person.id),
            "born_in": lambda person: graph.people.having("birthplace", person.value("birthplace")),
        }
        return figures | {f"{name}_p95_ms": p95(times_ms(query, sample)) for name, query in queries.items()}


def calendar_file(count: int) -> bytes:
    """Ten years of events, one in fifty of them weekly for ever."""
    events = (
        f"BEGIN:VEVENT\nUID:event-{number:020}\nSUMMARY:Lunch {number} with Given{number} Family{number // 5}\n"
        f"DTSTART;TZID=Europe/Berlin:{2017 + number % 10}{1 + number % 12:02}{1 + number % 28:02}T120000\n"
        f"DURATION:PT1H\n{'' if number % 50 else 'RRULE:FREQ=WEEKLY'}\nEND:VEVENT\n"
        for number in range(count)
    )
    return f"BEGIN:VCALENDAR\n{''.join(events)}END:VCALENDAR\n".encode()


def calendars(folder: Path) -> dict[str, Any]:
    with Graph.open(folder) as graph:
        zone, days = ZoneInfo("Europe/Berlin"), [START + day * DAY for day in range(1, 360)]
        return {
            "import_5000_s": seconds(lambda: Importer(graph).load("calendar.ics", calendar_file(5000))),
            "first_use_of_a_year_s": seconds(lambda: graph.calendar.occurrences(days[0], days[1], zone)),
            "day_p95_ms": p95(times_ms(lambda at: graph.calendar.occurrences(at, at + DAY, zone), days)),
        }


def scale(folder: Path) -> dict[str, Any]:
    """A million changes and a year of presence, asked about at random times."""
    with Graph.open(folder) as graph:
        fill_history(graph, 1_000_000, 600)
    began = time.perf_counter()
    with Graph.open(folder) as graph:
        history, device, person = graph.history, DEVICES[0], graph.people.require(RESIDENTS[0]).id
        history.end_intervals()
        figures = {"open_ms": 1000 * (time.perf_counter() - began), "disk_mb": megabytes(folder)}
        queries: dict[str, Callable[[float], object]] = {
            "last_switched_on": lambda at: history.changes(device, end=at, state="on", limit=1),
            "any_last_change": lambda at: history.changes(end=at, limit=1),
            "count_in_week": lambda at: history.count(device, at, at + 7 * DAY, "on"),
            "count_ever": lambda _: history.count(device, state="on"),
            "time_on_ever": lambda _: history.time_in_state(device, "on", START, START + YEAR),
            "in_room": lambda at: history.presence.in_room("hall", at - 15, at + 15),
            "day_of_presence": lambda at: history.presence.during(at, at + DAY),
            "last_seen": lambda _: history.presence.of_person(person, limit=1),
            "last_stranger": lambda at: history.presence.during(end=at, kind="stranger", limit=1),
        }
        moments = [START + YEAR * share for share in np.random.default_rng(0).random(100)]
        figures |= {f"{name}_p95_ms": p95(times_ms(query, moments)) for name, query in queries.items()}
        return figures | {"forget_s": seconds(lambda: graph.forget(person))}


def live_a_day(graph: Graph, midnight: float, sync: Callable[[], None]) -> None:
    """Three cameras, 600 changes of which 150 keep a frame and a thumbnail, and 400 sightings of 90 s with a face."""
    history, chance = graph.history, random.Random(midnight)
    person, sighting = graph.people.require(RESIDENTS[0]).id, 0
    for second in range(DAY):
        at = midnight + second
        for watcher in (HUB, *ROOMS[:3]):
            history.watches.mark(watcher, at)
        if second % 144 == 7:
            with history.transaction():
                history.add_change(change(second // 144, at))
                history.add_receipt(chance.randbytes(16).hex())
        if second % 576 == 8:
            history.pictures.add_frame("hall", "hall", at, chance.randbytes(30_000))
            history.pictures.set_thumbnail(sighting, chance.randbytes(6000))
        if second % 216 == 0:
            sighting = history.presence.open("hall", "hall", person, "person", at).id
            history.pictures.set_face(sighting, chance.randbytes(7000), np.ones(128, np.float32), "embedder")
        elif second % 216 < 90:
            history.presence.extend(sighting, at)
        elif second % 216 == 90:
            history.presence.close(sighting, at)
        if second % 60 == 0:
            history.expire(at, 0.5, 0.5)
        sync()


def writes(folder: Path) -> dict[str, Any]:
    """The second day, when as many pictures expire as are added. As in the hub, each busy second ends with a sync."""
    with Graph.open(folder) as graph:
        graph.people.ensure(RESIDENTS[0])
        database, synced = graph.history.database, 0

        def sync() -> None:
            nonlocal synced
            if synced != (synced := database.connection.total_changes):
                database.sync()

        live_a_day(graph, START, lambda: None)
        before = psutil.Process().io_counters()
        live_a_day(graph, START + DAY, sync)
        after = psutil.Process().io_counters()
    return {
        "written_mb_a_day": (after.write_chars - before.write_chars) / 1e6,
        "sent_to_disk_mb_a_day": (after.write_bytes - before.write_bytes) / 1e6,
    }


if __name__ == "__main__":
    for part in (backends, contacts, calendars, scale, writes):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with TemporaryDirectory() as scratch:
                report({"part": part.__name__} | part(Path(scratch)))
