"""Trains the reader on OK-VQA questions and cross-validates it: python -m bench.reader FOLDER

It is `kinsight train reader --folds 5`, with the model results that `bench.knowledge` has kept.
"""

import math
from pathlib import Path

import typer

from bench.model_cache import RESULTS, CachingLibrary
from bench.visual_questions import read_items
from hub.training.revive.recipe import train
from hub.training.runs import Run

BATCH = 8


def main(folder: Path, questions: int = 256):
    run = Run(folder, seed=0, steps=math.ceil(2 * questions / BATCH), batch=BATCH, learning_rate=5e-4)  # the defaults
    print(train(read_items("okvqa")[:questions], run, CachingLibrary(RESULTS), folds=5))


if __name__ == "__main__":
    typer.run(main)
