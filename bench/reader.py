"""Trains the reader on the OK-VQA questions and cross-validates it: python -m bench.reader FOLDER [CACHE]

It is `kinsight train reader --folds 5`, with the model results that `bench.knowledge` has kept.
"""

import sys
from pathlib import Path

from bench.model_cache import RESULTS, CachingLibrary
from bench.visual_questions import read_items
from hub.training.revive.recipe import train
from hub.training.runs import Run

if __name__ == "__main__":
    run = Run(Path(sys.argv[1]), seed=0, steps=124, batch=8, learning_rate=5e-4)  # the defaults, for 496 questions
    print(train(read_items("okvqa"), run, CachingLibrary(Path(sys.argv[2]) if sys.argv[2:] else RESULTS), folds=5))
