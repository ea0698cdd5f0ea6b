"""The daemon's memory with every model in use: python -m bench.memory [default|full]"""

import base64
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bench.common import report, shared_data
from bench.rig import Daemon, Mosquitto, Probe, free_port
from bench.visual_questions import read_items
from hub.knowledge.routing import needs_knowledge

HOUSEHOLD = 'timezone = "UTC"\ncameras = [{name = "den", room = "den"}]\nknowledge = {path = "%s"}'
TOPICS = ("kinsight/answer", "kinsight/status", "kinsight/speaker/den")


def main(path):
    with TemporaryDirectory() as folder, Mosquitto(Path(folder)) as broker, Probe(broker.port, TOPICS) as probe:
        hub = Daemon(Path(folder), broker.port, HOUSEHOLD % path, web=f"port = {free_port()}")
        with hub:
            probe.wait_for_status("online")
            process = psutil.Process(hub.process.pid)

            def use_eyes_and_ears():
                for frame in sorted(shared_data("clips", "c1").iterdir()):
                    probe.publish("kinsight/camera/den/frame", frame.read_bytes())
                    probe.ask("How many people are in the den?")
                probe.ask("What colour is the wall in the den?")
                probe.publish("kinsight/ask/audio/den", min(shared_data("speech", "wav").iterdir()).read_bytes())
                probe.wait_for("kinsight/speaker/den")

            use_eyes_and_ears()
            figures = {"without_knowledge_mib": process.memory_info().rss >> 20}
            for item in [item for item in read_items("okvqa") if needs_knowledge(item.question)][:6]:
                probe.ask(item.question, image=base64.b64encode(item.image.read_bytes()).decode())
            use_eyes_and_ears()
            figures["with_knowledge_mib"] = process.memory_info().rss >> 20
            peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            figures["peak_mib"] = int(peak[1]) >> 10
    report(figures)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "default")
