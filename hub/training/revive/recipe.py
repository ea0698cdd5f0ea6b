"""From examples to a folder that the hub loads: gather, train each seed, quantise; and the same for each fold."""

import json
import math
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tqdm import tqdm
from transformers import set_seed

from hub.errors import HubError
from hub.knowledge.reading import decide
from hub.training.examples import Example, fingerprint
from hub.training.export import MODEL, exported
from hub.training.revive.gathering import Case, gather
from hub.training.revive.model import batch_of, learnt, new_member
from hub.training.revive.scores import Comparison, compare
from hub.training.runs import Run, fit, is_main_process, main_process_first, uses_bf16
from hub.training.stock import stock_checkpoint
from models.card import Card
from models.catalogue import all_models
from models.knowledge.reader import CHECKPOINT, Reader
from models.knowledge.t5 import Weights, write_reader
from models.library import Library
from models.manifest import is_sealed
from models.progress import progress_bar
from models.recipe import HubFile
from models.weights import Checkpoint

SMALL = HubFile(
    "google/flan-t5-small",
    "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab",
    "model.safetensors",
    "495fa51e204676f1a857a9fc13c4c89f3f5ba9f480b898cebca02add25e6d749",
)
CARD = Card(model=Reader.recipe.name)


def train(
    examples: Sequence[Example], run: Run, library: Library, seeds: int = 3, folds: int = 0, small: bool = False
) -> Comparison | None:
    """Seeds and folds may be added to a finished run. With folds, the result is the cross-validated scores."""
    source = SMALL if small else CHECKPOINT
    run.claim(data=fingerprint(examples), model=source.repo)
    cache = run.folder / "cache"
    with main_process_first():
        stock = stock_checkpoint(source)
        if not is_sealed(cache / MODEL):
            cache.mkdir(exist_ok=True)
            with exported(cache, CARD) as folder:
                _write(stock, folder)
    untrained = Reader(cache / MODEL)
    cases = gather(examples, cache, library, untrained)
    library.unload(*all_models())  # training needs the memory
    untrained.close()
    taught = [case for case in cases if case.answers]
    if not taught:
        raise HubError("The hub would ask the reader none of these questions. Add some that need world knowledge.")
    if folds and len({case.example.fold(folds) for case in taught}) < 2:
        raise HubError("The questions that need world knowledge all fall in one fold. Add pictures, or omit --folds.")
    school = _School(stock, untrained, seeds)
    members = school.teach(taught, run)
    if is_main_process():
        with exported(run.folder, CARD) as folder:
            _write(stock, folder, members)
    return compare(cases, school.cross_validate(taught, run, folds)) if folds else None


def target(case: Case) -> str:
    """The answer with the best mark, as the pipeline spelt it if it can be: OK-VQA's own are cut to their stems."""
    return max([*case.answers, *case.example.answers], key=case.example.accuracy).lower()


def _write(stock: Path, folder: Path, members: Sequence[Weights] = ()) -> None:
    with progress_bar("Exporting" if members else "Quantising the encoder"):
        write_reader(Checkpoint(stock / CHECKPOINT.path), stock / "tokenizer.json", folder, members)


@dataclass(frozen=True)
class _School:
    stock: Path
    untrained: Reader
    seeds: int

    def teach(self, cases: Sequence[Case], run: Run) -> list[Weights]:
        members: list[Weights] = []
        for seed in range(run.seed, run.seed + self.seeds):
            set_seed(seed)
            member = new_member(self.stock, uses_bf16())
            fit(member, cases, self._collate, replace(run, folder=run.folder / f"seed-{seed}", seed=seed))
            members.append(learnt(member))
        return members

    def cross_validate(self, cases: Sequence[Case], run: Run, folds: int) -> dict[Example, list[str]]:
        """For each question, the vote and then each member's answer, from a reader that never saw its picture."""
        answers: dict[Example, list[str]] = {}
        for fold in sorted({case.example.fold(folds) for case in cases}):
            unseen = [case for case in cases if case.example.fold(folds) == fold]
            rest = [case for case in cases if case.example.fold(folds) != fold]
            folder = run.folder / f"fold-{fold + 1}-of-{folds}"
            steps = math.ceil(run.steps * len(rest) / len(cases))  # as many passes as the exported reader makes
            given = self._held_out(rest, unseen, replace(run, folder=folder, steps=steps))
            answers.update(zip((case.example for case in unseen), given, strict=True))
        return answers

    def _held_out(self, rest: Sequence[Case], unseen: Sequence[Case], run: Run) -> list[list[str]]:
        record = run.folder.with_name(f"{run.folder.name}-with-{self.seeds}-seeds.json")
        if record.exists():
            return list(json.loads(record.read_bytes()))
        members = self.teach(rest, run)
        with TemporaryDirectory(dir=run.folder.parent) as scratch:  # the score is that of the int8 model, as served
            _write(self.stock, Path(scratch), members)
            reader = Reader(Path(scratch))
            decisions = (decide(reader, case.reading(), case.answers) for case in tqdm(unseen, run.folder.name))
            answers = [[one.text for one in (ranked[0], *votes)] for ranked, votes in decisions]
            if is_main_process():
                (draft := Path(scratch, record.name)).write_text(json.dumps(answers))
                draft.replace(record)
                shutil.rmtree(run.folder, ignore_errors=True)
        return answers

    def _collate(self, cases: list[Case]) -> dict[str, Any]:
        return batch_of([case.reading() for case in cases], [self.untrained.spell(target(case)) for case in cases])
