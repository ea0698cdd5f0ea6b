"""A Fusion-in-Decoder reader: Flan-T5 encodes each passage alone, and its decoder attends to them all."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
from onnxruntime import InferenceSession

from models.answer_tree import AnswerTree, Tokens
from models.knowledge.common import UNLOAD_AFTER_S, Floats, Integers, OneGraphAtATime, open_tokenizer
from models.recipe import HubFile, Recipe
from models.session import open_session

_file = partial(HubFile, "google/flan-t5-base", "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2")
CHECKPOINT = _file("model.safetensors", "1dfb70afdcedceb9f9fae2f9b68e004ad934361fb35b9b2bd50b45ea90790fc8")
TOKENIZER = _file("tokenizer.json", "fe2ebbbbde2985be723e0ce18217853e4020c5e9d35bd07be2c27ab9d3ead57a")
MOST_TOKENS = 192  # of a passage
LONGEST_ANSWER = 10  # tokens
START, END = 0, 1


class Reading(NamedTuple):
    """What a trained reader answers from."""

    passages: Floats  # the encoder's states for all of them, a row for each token
    vectors: Floats  # a row for each region
    boxes: Floats  # left, top, right and bottom, as shares of the picture


def _build(sources: Mapping[str, Path], folder: Path) -> None:
    from models.knowledge.t5 import write_reader
    from models.weights import Checkpoint

    write_reader(Checkpoint(sources["weights"]), sources["tokenizer"], folder)


class Reader(OneGraphAtATime):
    """Loads the stock model, which can `score`, or the members of a trained one, which `deliberate`."""

    recipe: ClassVar[Recipe] = Recipe(
        name="reader",
        version=3,
        purpose="reading retrieved knowledge on the full path: Flan-T5 base",
        licence="Apache-2.0",
        sources={"weights": CHECKPOINT, "tokenizer": TOKENIZER},
        build=_build,
        optional=True,
        unload_after_s=UNLOAD_AFTER_S,
    )

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._tokenizer = open_tokenizer(folder, MOST_TOKENS)
        self._memory = open_session(folder / "memory.onnx")

    def encode(self, passages: Sequence[str]) -> Floats:
        tokens = (np.array(self._tokenizer.encode(passage).ids, np.int64) for passage in passages)
        return np.concatenate([self._run("encoder", tokens=passage)[0] for passage in tokens])

    def spell(self, answer: str) -> Tokens:
        return tuple(self._tokenizer.encode(answer, add_special_tokens=False).ids)

    def score(self, passages: Floats, answers: Sequence[str]) -> list[float]:
        """The probability of each answer, given the encoded passages."""
        return self._tree([self._remember(passages)]).probabilities([self.spell(answer) for answer in answers])

    def deliberate(
        self, reading: Reading, given: Sequence[str], allows: Callable[[str], bool]
    ) -> list[dict[str, float]]:
        """Each member's probabilities for the given answers, and for the allowed ones that any member would write."""
        passages = self._remember(reading.passages)
        views = self._regions.run(None, {"vectors": reading.vectors, "boxes": reading.boxes})[0]
        trees = [self._tree([passages, self._remember(view)], member) for member, view in enumerate(views)]
        written = (self._tokenizer.decode(tokens).strip().lower() for tree in trees for _, tokens in tree.likeliest(1))
        answers = list(dict.fromkeys([*given, *filter(allows, written)]))
        spelt = [self.spell(answer) for answer in answers]
        return [dict(zip(answers, tree.probabilities(spelt), strict=True)) for tree in trees]

    @cached_property
    def _regions(self) -> InferenceSession:
        return open_session(self._folder / "regions.onnx")

    def _remember(self, states: Floats) -> Floats:
        memory: Floats = self._memory.run(None, {"states": states})[0]
        return memory

    def _tree(self, memories: Sequence[Floats], member: int = 0) -> AnswerTree:
        past, seen = memories[0][:0], np.zeros(0, np.int64)

        def decode(tokens: Integers, positions: Integers, mask: Floats) -> Floats:
            nonlocal past, seen
            seen = np.concatenate([seen, positions])
            following, past = self._run(
                "decoder",
                tokens=tokens,
                positions=positions,
                bias=mask,
                seen=seen,
                past=past,
                memory=np.concatenate(memories),  # joined only now, so that no member keeps a copy
                member=np.array(member),
            )
            return following

        return AnswerTree(decode, START, END, LONGEST_ANSWER)
