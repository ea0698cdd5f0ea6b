"""POP-VQA's recipe at small scale, through the commands: python -m bench.popvqa FOLDER"""

import json
import subprocess
import time
from pathlib import Path

import typer

from bench import kvqa_style
from bench.common import report, shared_data
from bench.rig import KINSIGHT
from hub.training.datasets import read_examples

STEPS, BATCH = 400, 8
TRAINING_PICTURES, TEST_PICTURES = 250, 60


def write_data(folder):
    """The training sets and the test sets, each a KVQA-style one and half of the VQA v2 questions by image."""
    faces = sorted(shared_data("faces", "strangers").iterdir())
    personal = folder / "kvqa" / "dataset.json"
    if not personal.exists():
        kvqa_style.write(personal.parent, faces, TRAINING_PICTURES, TEST_PICTURES)
    halves = folder / "vqa-training.jsonl", folder / "vqa-test.jsonl"
    general = read_examples(shared_data("vqa", "vqav2.jsonl"))
    for fold, path in enumerate(halves):
        rows = (
            {"image": str(e.image), "question": e.question, "answers": e.answers} for e in general if e.fold(2) == fold
        )
        path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return [personal, halves[0]], [personal, halves[1]]


def main(folder: Path):
    training, test = write_data(folder)
    for name, steps in ("trained", STEPS), ("untrained", 0):
        began = time.monotonic()
        options = "--out", folder / name, "--steps", str(steps), "--batch", str(BATCH)
        subprocess.run([*KINSIGHT, "train", "vqa", *training, *options], check=True)
        report({"run": name, "minutes": (time.monotonic() - began) / 60})
    for model in ["--model", folder / "trained/model"], ["--model", folder / "untrained/model"], []:
        subprocess.run([*KINSIGHT, "evaluate", "--json", *test, *model], check=True)


if __name__ == "__main__":
    typer.run(main)
