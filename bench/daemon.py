"""The running hub, from outside: python -m bench.daemon [--large]

With --large it holds a million changes, a year of presence and 5,000 contacts.
"""

import asyncio
import itertools
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from wyoming.asr import Transcript
from wyoming.client import AsyncTcpClient

from bench import store
from bench.common import median_ms, p95, report, times_ms
from bench.faces import FPS, still_frames
from bench.rig import KINSIGHT, Daemon, Mosquitto, Probe, free_port
from kg_store.graph import Graph
from kg_store.importers.importer import Importer

NAMES = ["radio", "kettle", "heater", "oven"]
IDLE_S = 30
QUESTIONS = [
    "Who turned on the radio?",
    "When was the kettle last turned off?",
    "Is the heater on?",
    "How many times was the oven turned on in the last 30 days?",
    "How long was the radio on last month?",
    "Where was Bram last seen?",
    "Who was in the kitchen yesterday evening?",
    "What did Cleo turn on yesterday?",
    "Were there any strangers last week?",
    "How old is Dara?",
    "Whose birthday is it today?",
]


def household():
    cameras = "".join(f'{{name = "{room}", room = "{room}"}},' for room in store.ROOMS)
    devices = "".join(
        f'{{name = "{name}", aliases = ["{alias}"], room = "{room}", topic = "home/{alias}"}},'
        for name, alias, room in zip(store.DEVICES, NAMES, store.ROOMS, strict=False)
    )
    return f'timezone = "UTC"\nowner = "{store.RESIDENTS[0]}"\ncameras = [{cameras}]\ndevices = [{devices}]'


async def ask_through_wyoming(port, question):
    """On a new connection, as Home Assistant does."""
    async with AsyncTcpClient("127.0.0.1", port) as client:
        await client.write_event(Transcript(question).event())
        return await client.read_event()


def idle_percent(probe, process):
    """Of one core, while each camera sends a still, noisy scene."""
    frames = itertools.cycle(still_frames())
    for seconds in (10, IDLE_S):  # the first round lets the cameras come to rest
        began, used = time.monotonic(), sum(process.cpu_times()[:2])
        for number in range(seconds * FPS * len(store.ROOMS)):
            probe.client.publish(f"kinsight/camera/{store.ROOMS[number % len(store.ROOMS)]}/frame", next(frames))
            time.sleep(max(0, began + (number + 1) / FPS / len(store.ROOMS) - time.monotonic()))
    return 100 * (sum(process.cpu_times()[:2]) - used) / (time.monotonic() - began)


def main(large):
    with TemporaryDirectory() as folder, Mosquitto(Path(folder)) as broker, Probe(broker.port) as probe:
        port = free_port()
        hub = Daemon(Path(folder), broker.port, f"{household()}\nwyoming = {{enabled = true, port = {port}}}")
        with Graph.open(hub.data_dir) as graph:
            store.fill_history(graph, *((1_000_000, 600) if large else (10_000, 10)), start=time.time() - store.YEAR)
            Importer(graph).load("contacts.vcf", store.contacts_file(5000 if large else 20))
        began = time.monotonic()
        with hub:
            probe.wait_for_status("online")
            figures = {"start_s": time.monotonic() - began}
            times = {question: times_ms(probe.ask, [question] * 30) for question in QUESTIONS}
            figures["graph_p95_ms"] = p95(itertools.chain(*times.values()))
            slowest = max(times, key=lambda question: p95(times[question]))
            figures |= {"slowest": slowest, "slowest_p95_ms": p95(times[slowest])}
            figures["wyoming_p95_ms"] = p95(
                times_ms(lambda question: asyncio.run(ask_through_wyoming(port, question)), QUESTIONS * 30)
            )
            figures["ask_s"] = median_ms(lambda question: hub.run("ask", question), QUESTIONS) / 1000
            figures["help_s"] = median_ms(subprocess.check_output, [[*KINSIGHT, "--help"]] * 9) / 1000
            if not large:
                figures["idle_percent_of_core"] = idle_percent(probe, psutil.Process(hub.process.pid))
    report(figures)


if __name__ == "__main__":
    main("--large" in sys.argv)
