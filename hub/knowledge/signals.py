"""The numbers by which the ranker compares answers."""

import math
import re
from collections.abc import Sequence

import numpy as np

from hub.knowledge.index import Match
from hub.knowledge.regions import Region, vectors
from hub.knowledge.words import mentions, stems
from hub.perception.boxes import size
from models.knowledge.common import Floats

LEAST_PROBABILITY = 1e-6
LIKENESS_SCALE = 100  # about SigLIP's own temperature, which turns its cosines into log-odds

_EVASIVE = re.compile(r"yes|no|none|nothing|unknown|unsure|not sure|not possible|.*\b(don't|can't|no idea)\b.*")


def log(probability: float) -> float:
    return math.log(probability + LEAST_PROBABILITY)


def wording(question: str, answers: Sequence[str]) -> dict[str, list[float]]:
    asked, offers_choice = set(stems(question)), mentions(question, "or")
    words = [set(stems(answer)) for answer in answers]
    return {
        "words": [len(own) for own in words],
        "echo": [len(own & asked) / len(own) * (not offers_choice) for own in words],
        "evasive": [bool(_EVASIVE.fullmatch(answer)) for answer in answers],
    }


def retrieved(answers: Sequence[str], matches: Sequence[Match]) -> list[float]:
    return [any(mentions(match.entry.name, answer) for match in matches) for answer in answers]


def best_likeness(phrases: Sequence[Floats], regions: Sequence[Region]) -> list[float]:
    return [LIKENESS_SCALE * float((vectors(regions) @ phrase).max()) for phrase in phrases]


def likeness_in_focus(phrases: Sequence[Floats], regions: Sequence[Region], question: str) -> list[float]:
    """Likeness to the regions that the question is probably about: large, named, and on the side that it names."""
    width = regions[0].box[2]
    side = mentions(question, "right") - mentions(question, "left")
    weights = [
        math.sqrt(size(region.box))
        * (4 if mentions(question, region.label) else 1)
        * (1 + side * ((region.box[0] + region.box[2]) / width - 1))
        for region in regions
    ]
    focus = np.average(vectors(regions), axis=0, weights=weights)
    return [LIKENESS_SCALE * float(focus @ phrase) for phrase in phrases]
