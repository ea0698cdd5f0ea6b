"""Accuracy of the knowledge path, cross-validated by image, and REVIVE's ablations.

python -m bench.knowledge [--ablate QUESTIONS] [--write] [--cache FOLDER]
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import minimize

from bench.common import report
from bench.model_cache import RESULTS, CachingLibrary
from bench.visual_questions import percent, read_items
from hub.knowledge.findings import Findings
from hub.knowledge.pipeline import PATHS, VQA_CANDIDATES, Pipeline, Stages
from hub.knowledge.ranker import WEIGHTS, Ranker
from hub.knowledge.routing import takes_path
from hub.knowledge.store import KnowledgeBase
from hub.training.examples import Example
from models.knowledge.describer import Describer
from models.library import Library
from models.vqa import VisualAnswerer

FOLDS = 5
MEMBERS = 3
FULL = PATHS["full"]
ABLATIONS = {
    "full": FULL,
    "whole image": replace(FULL, proposal="whole"),
    "sliding window": replace(FULL, proposal="windows"),
    "1 region": replace(FULL, regions=1),
    "8 regions": replace(FULL, regions=8),
    "0 tags": replace(FULL, tags=0),
    "24 tags": replace(FULL, tags=24),
    "0 entries": replace(FULL, entries=0),
    "2 entries": replace(FULL, entries=2),
    "12 entries": replace(FULL, entries=12),
    "no caption": replace(FULL, caption=False),
    "no explanations": replace(FULL, explanations=0),
    "no reader": replace(FULL, reader=False),
    "no region features": replace(FULL, region_features=False),
    "no boxes": replace(FULL, boxes=False),
}


@dataclass(frozen=True)
class Case:
    item: Example
    by_sight: str
    found: Findings | None  # None: the question does not take the knowledge path

    def accuracy(self, ranker: Ranker | None = None) -> float:
        if ranker is None or self.found is None:
            return self.item.accuracy(self.by_sight)
        return self.item.accuracy(ranker.rank(self.found.answers, self.found.signals)[0].text)

    def only(self, signals: Sequence[str]) -> Case:
        kept = self.found and replace(self.found, signals={name: self.found.signals[name] for name in signals})
        return replace(self, found=kept)


def gather(library: Library, base: KnowledgeBase, item: Example, variants: Sequence[Stages]) -> list[Case]:
    image, vqa = item.picture(), library.get(VisualAnswerer)
    encoding = vqa.encode(image)
    best = vqa.answer(encoding, item.question, VQA_CANDIDATES)[0]
    if not takes_path(item.question, best):
        return [Case(item, best.text, None) for _ in variants]
    seen = library.get(Describer).look(image)
    runs = (Pipeline(library, base, stages).run(image, item.question, encoding, seen) for stages in variants)
    return [Case(item, best.text, found) for found in runs]


def fit(cases: Sequence[Case], members: int = MEMBERS) -> Ranker:
    """Softmax regression over each question's answers. Members of an ensemble get different resamples."""
    routed = [(case.item, case.found) for case in cases if case.found]
    names = list(dict.fromkeys(name for _, found in routed for name in found.signals))
    shape = len(routed), max(len(found.answers) for _, found in routed)
    signals, targets, padding = np.zeros((*shape, len(names))), np.zeros(shape), np.full(shape, -1e4)
    for row, (item, found) in enumerate(routed):
        count = len(found.answers)
        signals[row, :count] = np.transpose([found.signals.get(name, [0] * count) for name in names])
        targets[row, :count] = [item.accuracy(answer) ** 2 for answer in found.answers]
        padding[row, :count] = 0

    def loss(weights, targets):
        scores = signals @ weights + padding
        beliefs = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        errors = np.exp(beliefs) * targets.sum(axis=1, keepdims=True) - targets
        return weights @ weights - (targets * beliefs).sum(), 2 * weights + np.einsum("qa,qas->s", errors, signals)

    resamples = np.random.default_rng(0).poisson(size=(members, len(routed), 1)) if members > 1 else [1]
    fitted = (minimize(loss, np.zeros(len(names)), targets * counts, jac=True).x for counts in resamples)
    return Ranker([dict(zip(names, weights.round(3).tolist(), strict=True)) for weights in fitted])


def cross_validate(cases: Sequence[Case], others: Sequence[Case] = (), members: int = MEMBERS) -> np.ndarray:
    """Each case's accuracy under a ranker that never saw its image. `others` only add to the training."""
    rankers = [
        fit([case for case in (*cases, *others) if case.item.fold(FOLDS) != fold], members) for fold in range(FOLDS)
    ]
    return np.array([case.accuracy(rankers[case.item.fold(FOLDS)]) for case in cases])


def compare(name: str, scores: np.ndarray, reference: np.ndarray) -> None:
    report({"run": name, "questions": len(scores), "accuracy": percent(scores), "change": percent(scores - reference)})


def by_sight(cases: Sequence[Case]) -> np.ndarray:
    return np.array([case.accuracy() for case in cases])


def measure_default(okvqa: Sequence[Case], vqav2: Sequence[Case]) -> None:
    """Changes are against BLIP alone."""
    report({"routed_okvqa": sum(bool(c.found) for c in okvqa), "routed_vqav2": sum(bool(c.found) for c in vqav2)})
    for name, cases, others in ("OK-VQA", okvqa, vqav2), ("VQA v2", vqav2, okvqa):
        plain = by_sight(cases)
        compare(f"{name}, BLIP alone", plain, plain)
        compare(f"{name}, default path", cross_validate(cases, others), plain)
        compare(f"{name}, one ranker in place of a vote", cross_validate(cases, others, members=1), plain)
        for signals in ["describer"], ["vqa", "describer"]:
            reduced = ([case.only(signals) for case in group] for group in (cases, others))
            compare(f"{name}, only {' and '.join(signals)}", cross_validate(*reduced), plain)


def measure_ablations(variants: dict[str, Sequence[Case]], default: Sequence[Case], others: Sequence[Case]) -> None:
    """Changes are against the full path."""
    full = cross_validate(variants["full"], others)
    compare("BLIP alone", by_sight(default), full)
    compare("default path", cross_validate(default, others), full)
    compare("reader alone", cross_validate([case.only(["reader"]) for case in variants["full"]]), full)
    compare("no vote", cross_validate(variants["full"], others, members=1), full)
    for name, cases in variants.items():
        compare(name, cross_validate(cases, others), full)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ablate", type=int, default=0, help="run every variant on this many routed questions")
    parser.add_argument("--write", action="store_true", help="replace the shipped rankers")
    parser.add_argument("--cache", type=Path, default=RESULTS, help="where to keep the models' results")
    options = parser.parse_args()
    library, rankers = CachingLibrary(options.cache), json.loads(WEIGHTS.read_bytes())
    with TemporaryDirectory() as data_dir:
        base = KnowledgeBase(Path(data_dir))
        okvqa, vqav2 = (
            [gather(library, base, item, [PATHS["default"]])[0] for item in read_items(name)]
            for name in ("okvqa", "vqav2")
        )
        measure_default(okvqa, vqav2)
        rankers["default"] = fit([*okvqa, *vqav2]).members  # a hub gets both kinds of question
        if options.ablate:
            routed = [case for case in okvqa if case.found]
            subset, others = routed[: options.ablate], [*routed[options.ablate :], *vqav2]
            rows = [gather(library, base, case.item, list(ABLATIONS.values())) for case in subset]
            variants = dict(zip(ABLATIONS, zip(*rows, strict=True), strict=True))
            measure_ablations(variants, subset, others)
            rankers["full"] = fit([*variants["full"], *others]).members
    if options.write:
        WEIGHTS.write_text(json.dumps(rankers, indent=1) + "\n")


if __name__ == "__main__":
    main()
