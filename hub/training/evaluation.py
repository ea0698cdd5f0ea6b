"""Marks a model's answers to a data set."""

import math
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from tqdm import tqdm

from hub.knowledge.words import stems
from hub.perception.scene import Image
from hub.training.examples import Example

TOP = (1, 3, 5)
# Takes an example's picture and the example, and returns its likeliest answers, best first.
Answerer = Callable[[Image, Example], Sequence[str]]


@dataclass(frozen=True)
class Score:
    questions: int
    accuracy: float  # in percent, like its error
    standard_error: float | None

    @classmethod
    def of(cls, marks: Sequence[float]) -> Score:
        error = round(100 * statistics.stdev(marks) / math.sqrt(len(marks)), 1) if len(marks) > 1 else None
        return cls(len(marks), round(100 * statistics.fmean(marks), 1), error)

    def __str__(self) -> str:
        return f"{self.accuracy}" if self.standard_error is None else f"{self.accuracy} ± {self.standard_error}"


@dataclass(frozen=True)
class Report:
    soft: Score
    top: dict[int, float]  # the percentage of questions whose most common answer is among that many
    kinds: dict[str, Score]
    new_image_ms: float  # medians
    same_image_ms: float | None


def evaluate(answerer: Answerer, examples: Sequence[Example]) -> Report:
    ordered = sorted(examples, key=lambda example: example.image)  # so that each picture is encoded once
    marks, places, by_kind = [], [], defaultdict(list)
    times: dict[bool, list[float]] = {True: [], False: []}
    for _, group in groupby(tqdm(ordered, "Answering"), lambda example: example.image):
        for number, example in enumerate(group):
            if not number:
                image = example.picture()
            began = time.perf_counter()
            answers = answerer(image, example)
            times[not number].append(1000 * (time.perf_counter() - began))
            marks.append(example.accuracy(answers[0]) if answers else 0.0)
            places.append(next((n for n, answer in enumerate(answers, 1) if example.is_expected(answer)), math.inf))
            for kind in example.kinds or (_kind_of_answer(example),):
                by_kind[kind].append(marks[-1])
    return Report(
        Score.of(marks),
        {k: round(100 * statistics.fmean(place <= k for place in places), 1) for k in TOP},
        {kind: Score.of(by_kind[kind]) for kind in sorted(by_kind)},
        round(statistics.median(times[True]), 1),
        round(statistics.median(times[False]), 1) if times[False] else None,
    )


def _kind_of_answer(example: Example) -> str:
    """VQA v2's three kinds, for questions that state none."""
    answer = statistics.mode(map(stems, example.answers))
    return "yes/no" if answer in (stems("yes"), stems("no")) else "number" if "".join(answer).isdecimal() else "other"
