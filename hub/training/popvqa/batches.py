"""The paper's mix of questions, and their tensors."""

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from hub.training.examples import Example
from hub.training.people import metadata_for
from hub.training.popvqa.pictures import Pictures
from models.blip.prompt import Prompter
from models.blip.shape import END, START_OF_ANSWER

WITH_PEOPLE = 0.6  # the share of KVQA's kind of question; the rest are VQA v2's
PADDING = 0


def mix(examples: Sequence[Example], count: int, seed: int) -> list[Example]:
    """`count` examples, each with one of its answers. None repeats before all of its kind have been used."""
    chance = random.Random(seed)

    def endless(pool: list[Example]) -> Iterator[Example]:
        while pool:
            yield from chance.sample(pool, len(pool))

    personal, general = ([one for one in examples if bool(one.people) == wanted] for wanted in (True, False))
    share = round(WITH_PEOPLE * count) if personal and general else count * bool(personal)
    drawn = [*islice(endless(personal), share), *islice(endless(general), count - share)]
    return [replace(one, answers=(chance.choice(one.answers),)) for one in drawn]


@dataclass(frozen=True)
class Collator:
    pictures: Pictures
    prompter: Prompter
    facts: Collection[str]

    def __call__(self, examples: Sequence[Example]) -> dict[str, Any]:
        """Questions without people are far shorter, so they are padded apart."""
        groups = ([one for one in examples if bool(one.people) == wanted] for wanted in (True, False))
        return {"groups": [self._padded(group) for group in groups if group]}

    def _padded(self, examples: Sequence[Example]) -> dict[str, Any]:
        rows = [self._row(example) for example in examples]
        tensors = {name: [torch.from_numpy(np.asarray(row[name])) for row in rows] for name in rows[0]}
        return {name: pad_sequence(column, batch_first=True, padding_value=PADDING) for name, column in tensors.items()}

    def _row(self, example: Example) -> dict[str, Any]:
        seen = self.pictures.seen(example)
        metadata = metadata_for(example.people, seen["faces"].tolist(), self.facts, *seen["size"].tolist())
        answer = self.prompter.tokens(metadata.hide_names(example.answers[0]))
        return {
            "prompt": self.prompter.prompt(metadata.hide_names(example.question), metadata.parts),
            "answer": (START_OF_ANSWER, *answer, END),
            "states": seen["states"],
            "bias": seen["bias"],
        }
