"""Compares a cross-validated reader with what the hub answers without it."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hub.training.evaluation import Score
from hub.training.examples import Example
from hub.training.revive.gathering import Case

DEFAULT = "Default fusion"


@dataclass(frozen=True)
class Comparison:
    read: int  # the questions that reach the reader; the VQA model answers the others
    scores: dict[str, Score]
    changes: dict[str, Score]  # from the default fusion, question by question

    def __str__(self) -> str:
        rows = [
            ("", "Soft accuracy", "Change from the default"),
            *((name, str(score), str(self.changes.get(name, ""))) for name, score in self.scores.items()),
        ]
        heading = f"{self.scores[DEFAULT].questions} questions, of which {self.read} reach the reader"
        return "\n".join([heading, *(f"{name:22}{score:15}{change}".rstrip() for name, score, change in rows)])


def compare(cases: Sequence[Case], by_reader: Mapping[Example, Sequence[str]]) -> Comparison:
    """`by_reader` has the vote's answer, followed by each member's."""

    def marks_of(case: Case) -> dict[str, float]:
        mark = case.example.accuracy
        vote, *members = by_reader.get(case.example, [case.by_sight] * 2)
        return {
            "BLIP alone": mark(case.by_sight),
            DEFAULT: mark(case.by_default),
            "Trained reader": mark(vote),
            "One seed, on average": statistics.fmean(map(mark, members)),
        }

    marks = [marks_of(case) for case in cases]
    return Comparison(
        sum(bool(case.answers) for case in cases),
        {name: Score.of([row[name] for row in marks]) for name in marks[0]},
        {name: Score.of([row[name] - row[DEFAULT] for row in marks]) for name in marks[0] if name != DEFAULT},
    )
