"""Answers questions about an image: BLIP-VQA."""

import hashlib
import re
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from models.answer_tree import AnswerTree, Tokens
from models.blip.decoder import Arrays, Decoder
from models.blip.prompt import Prompter
from models.blip.shape import END, PATCH, SIDE
from models.card import CARD, Card
from models.recipe import HubFile, Recipe
from models.session import open_session

_file = partial(HubFile, "Salesforce/blip-vqa-base", "787b3d35d57e49572baabd22884b3d5a05acf072")
IMAGES_KEPT = 3  # 11 MB each
LONGEST_ANSWER = 10  # tokens
YES_OR_NO = re.compile(r"(is|are|was|were|do|does|did|has|have|can|could|will|would|should)\b", re.IGNORECASE)
COUNTING = re.compile(r"how many\b", re.IGNORECASE)
NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
DIGITS = {word: str(number) for number, word in enumerate(NUMBERS)} | {"none": "0"}


@dataclass(frozen=True)
class Candidate:
    text: str
    score: float  # a probability


@dataclass(frozen=True, eq=False)
class ImageEncoding:
    arrays: Arrays


def _build(sources: Mapping[str, Path], folder: Path) -> None:
    from models.blip.export import write_model
    from models.blip.pruning import STOCK_PRUNING, Pruning
    from models.weights import Checkpoint

    write_model(Checkpoint(sources["weights"]), sources["tokenizer"], folder, pruning=Pruning.load(STOCK_PRUNING))


class VisualAnswerer:
    recipe: ClassVar[Recipe] = Recipe(
        name="vqa",
        version=3,
        purpose="visual questions: BLIP-VQA",
        licence="BSD-3-Clause",
        sources={
            "weights": _file("model.safetensors", "33786eed34def0c95fa948128cb4386be9b9219aa2c2e25f1c9c744692121bb7"),
            "tokenizer": _file("tokenizer.json", "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66"),
        },
        build=_build,
    )

    def __init__(self, folder: Path) -> None:
        self._image = open_session(folder / "image.onnx", spin=True, arena=True)
        self._question = open_session(folder / "question.onnx", spin=True)
        self._answer = open_session(folder / "answer.onnx", spin=True)
        self.facts = Card.read(folder).facts if (folder / CARD).exists() else None  # those in its metadata, if any
        self._prompter = Prompter(folder / "tokenizer.json", with_metadata=self.facts is not None)
        self._encodings: OrderedDict[bytes, ImageEncoding] = OrderedDict()
        self._lock = threading.Lock()

    def encode(self, image: NDArray[np.uint8]) -> ImageEncoding:
        """The expensive step, for a BGR image. The latest few are remembered."""
        patches = patches_of(image)
        key = hashlib.sha256(patches.data).digest()
        with self._lock:
            if key not in self._encodings:
                if len(self._encodings) == IMAGES_KEPT:
                    self._encodings.popitem(last=False)  # first, so that its memory is used again
                self._encodings[key] = ImageEncoding(_run(self._image, {"patches": patches}))
            self._encodings.move_to_end(key)
            return self._encodings[key]

    def answer(
        self, encoding: ImageEncoding, question: str, top_k: int = 1, least: float = 0, metadata: Sequence[str] = ()
    ) -> list[Candidate]:
        """The likeliest short answers, best first. Leaving out runners-up that score under `least` saves time."""
        tree = self._ask(encoding, question, metadata)
        if YES_OR_NO.match(question):
            tree.grow([self._tokens("yes"), self._tokens("no")])  # spares the pass that would find them to end there
        # The model splits a count's probability between "2" and "two", so both must be found, and added up.
        counting = COUNTING.match(question)
        scores: defaultdict[str, float] = defaultdict(float)
        for probability, tokens in tree.likeliest(2 * top_k + 1 if counting else top_k, least):
            text = self._text(tokens)
            scores[DIGITS.get(text, text) if counting else text] += probability
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        return [Candidate(text, min(scores[text], 1.0)) for text in ranked[:top_k]]

    def score(self, encoding: ImageEncoding, question: str, answers: Sequence[str]) -> list[float]:
        """The probability of each given answer."""
        return self._ask(encoding, question).probabilities([self._tokens(answer) for answer in answers])

    def _ask(self, encoding: ImageEncoding, question: str, metadata: Sequence[str] = ()) -> AnswerTree:
        ids = np.array([self._prompter.prompt(question, metadata)], np.int64)
        inputs = {"ids": ids, "positions": np.arange(ids.size, dtype=np.int64)[None], **encoding.arrays}
        start = self._prompter.tokenizer.get_vocab_size(with_added_tokens=False)  # it follows the last real token
        return AnswerTree(Decoder(self._answer, _run(self._question, inputs)), start, END, LONGEST_ANSWER)

    def _tokens(self, text: str) -> Tokens:
        return self._prompter.tokens(text)

    def _text(self, tokens: Tokens) -> str:
        # The tokeniser spaces out punctuation, as in "11 : 10" and "t - shirt".
        return re.sub(r" ?([-'/]) ?|(?<=\d) ?([:.,]) (?=\d)", r"\1\2", self._prompter.tokenizer.decode(tokens))


def square_of(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """All that the model sees of an image."""
    shrinking = min(image.shape[:2]) > SIDE
    square = cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)
    return np.asarray(square, np.uint8)


def patches_of(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    across = SIDE // PATCH
    return square_of(image).reshape(across, PATCH, across, PATCH, 3).swapaxes(1, 2).reshape(1, across * across, -1)


def _run(session: InferenceSession, inputs: Arrays) -> Arrays:
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, inputs), strict=True))
