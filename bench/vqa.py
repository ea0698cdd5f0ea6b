"""Visual questions beside BLIP in `transformers` fp32 and a plain int8 export, in one run: python -m bench.vqa"""

import base64
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from bench.blip_baselines import FloatBlip, PlainInt8Blip
from bench.common import report
from bench.rig import Daemon, Mosquitto, Probe
from bench.visual_questions import read_items
from models.library import Library
from models.manifest import size_on_disk
from models.vqa import VisualAnswerer

SECOND_QUESTION = "What is in the background?"
PAUSE_S = 0.05  # lets the threads of one contender fall asleep before the next is timed


def start_hub(stack):
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    broker = stack.enter_context(Mosquitto(folder))
    probe = stack.enter_context(Probe(broker.port))
    stack.enter_context(Daemon(folder, broker.port))
    probe.wait_for_status("online")
    return probe


def main(
    images: Annotated[int, typer.Option(min=2)] = 20,
    mqtt: Annotated[bool, typer.Option(help="Also ask a running hub, through Mosquitto.")] = True,
):
    library = Library()
    ours, fp32 = library.get(VisualAnswerer), FloatBlip()
    plain = PlainInt8Blip(fp32)
    items = list({item.image: item for item in read_items("vqav2")}.values())[: images + 1]
    times = defaultdict(list)

    def timed(name, work, *arguments, **options):
        time.sleep(PAUSE_S)
        began = time.perf_counter()
        work(*arguments, **options)
        times[name].append(1000 * (time.perf_counter() - began))

    def answer(image, question):
        return ours.answer(ours.encode(image), question)

    with ExitStack() as stack:
        probe = start_hub(stack) if mqtt else None
        # The contenders take turns, so that a change in the machine's load touches them all.
        for item in items:
            image = item.picture()
            timed("fp32", fp32.answer, image, item.question)
            timed("plain_int8", plain.answer, image, item.question)
            timed("new_image", answer, image, item.question)
            timed("second_question", answer, image, SECOND_QUESTION)
            if probe:
                photo = base64.b64encode(item.image.read_bytes()).decode()
                timed("mqtt_new_image", probe.ask, item.question, image=photo)
                timed("mqtt_second_question", probe.ask, SECOND_QUESTION, image=photo)

    medians = {name: statistics.median(values[1:]) for name, values in times.items()}  # the first warms up
    report(
        {f"{name}_ms": median for name, median in medians.items()}
        | {f"{name}_speedup": medians["fp32"] / median for name, median in medians.items() if name != "fp32"}
        | {
            "disk_mb": size_on_disk(library.folder_of(VisualAnswerer.recipe)) / 1e6,
            "plain_int8_disk_mb": size_on_disk(plain.folder) / 1e6,
        }
    )


if __name__ == "__main__":
    typer.run(main)
