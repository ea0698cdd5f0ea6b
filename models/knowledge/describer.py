"""Captions, answers and explanations from a small vision-language model: SmolVLM-500M."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar, cast

import numpy as np

from models.answer_tree import HIDDEN, AnswerTree, Tokens
from models.knowledge.common import (
    UNLOAD_AFTER_S,
    Floats,
    Image,
    Integers,
    OneGraphAtATime,
    build,
    open_tokenizer,
    siglip_pixels,
)
from models.recipe import HubFile, Recipe
from models.session import open_session

_file = partial(HubFile, "HuggingFaceTB/SmolVLM-500M-Instruct", "753c1752602b5e739af7a7fa6947a635051897a3")
CHECKPOINT = _file("model.safetensors", "d05b567eeaf534e83d375551f068ed57b5f52d37c657197f644af5ef9db091a2")
SIDE = 512
PICTURE_SHAPE = (64, 960)
PAST_HEADS = (32, 2, 5)  # layers; keys and values; heads
HEAD_SIZE = 64
MOST_TOKENS = 256
LONGEST_ANSWER = 5
LONGEST_SENTENCE = 20

_NO_PICTURE = np.zeros(PICTURE_SHAPE, np.float32)


@dataclass(frozen=True)
class Context:
    """The attention keys and values of everything that the model has read, starting with a picture."""

    past: Floats

    @property
    def length(self) -> int:
        return int(self.past.shape[3])


class Describer(OneGraphAtATime):
    """`close` frees only the image encoder; the language model stays."""

    recipe: ClassVar[Recipe] = Recipe(
        name="describer",
        version=2,
        purpose="answers that need world knowledge: SmolVLM-500M",
        licence="Apache-2.0",
        sources={
            "weights": CHECKPOINT,
            "tokenizer": _file("tokenizer.json", "5ece781dc8d2b2f3e2f289ca0ae50b17cfc27dd27bfe7971bb8241e0b964331a"),
        },
        build=partial(build, ("describer-image", "describer-text")),
        unload_after_s=UNLOAD_AFTER_S,
    )

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._text = open_session(folder / "describer-text.onnx", spin=True)
        self._tokenizer = open_tokenizer(folder, MOST_TOKENS)
        self._end_of_turn = self._id("<end_of_utterance>")
        self._full_stop = self._id(".")

    def look(self, image: Image) -> Context:
        """The costly part, which every question about the image can share."""
        picture = self._run("describer-image", pixels=siglip_pixels(image, SIDE))[0]
        start, border, whole = map(self._id, ("<|im_start|>", "<fake_token_around_image>", "<global-img>"))
        tokens = (start, *self._tokens("User:"), border, whole, *range(-len(picture), 0), border)
        return self._read(Context(np.zeros((*PAST_HEADS, 0, HEAD_SIZE), np.float32)), tokens, picture)

    def answer(self, context: Context, question: str, given: Sequence[str], own: int) -> dict[str, float]:
        """The probability of each given answer, and of up to `own` more that the model finds likeliest."""
        tree = self._reply(context, f"{question}\nGive a very brief answer.")
        # The model was taught to begin its answers with a capital.
        spelt = [self._tokens(f" {answer.capitalize()}") for answer in given]
        found = dict(zip(given, tree.probabilities(spelt), strict=True))
        for probability, tokens in tree.likeliest(own) if own else ():
            answer = self._decode(tokens).lower()
            found[answer] = max(probability, found.get(answer, 0))
        return found

    def caption(self, context: Context) -> str:
        return self._write(self._reply(context, "Describe the image in one short sentence."))

    def explain(self, context: Context, question: str, answer: str) -> str:
        return self._write(self._reply(context, question, f" {answer.capitalize()}. This is because"))

    def _id(self, token: str) -> int:
        return cast(int, self._tokenizer.token_to_id(token))

    def _tokens(self, text: str) -> Tokens:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _decode(self, tokens: Tokens) -> str:
        return " ".join(self._tokenizer.decode(tokens).split())

    def _write(self, tree: AnswerTree) -> str:
        sentence: Tokens = ()
        while len(sentence) < LONGEST_SENTENCE and (token := int(tree.after(sentence).argmax())) != self._end_of_turn:
            sentence = (*sentence, token)
        return self._decode(sentence)

    def _reply(self, context: Context, request: str, opening: str = "") -> AnswerTree:
        prompt = [*self._tokens(request), self._end_of_turn, *self._tokens(f"\nAssistant:{opening}")]
        context = self._read(context, prompt[:-1])
        read = context.length

        def decode(tokens: Integers, positions: Integers, mask: Floats) -> Floats:
            nonlocal context
            following, context = self._step(context, tokens, positions + read, mask, rows=len(tokens))
            following[:, self._end_of_turn] += following[:, self._full_stop]  # either ends an answer
            following[:, self._full_stop] = 0
            return following

        return AnswerTree(decode, prompt[-1], self._end_of_turn, LONGEST_ANSWER)

    def _read(self, context: Context, tokens: Sequence[int], picture: Floats = _NO_PICTURE) -> Context:
        count = len(tokens)
        causal = np.triu(np.full((count, count), HIDDEN, np.float32), 1)
        return self._step(context, np.array(tokens), np.arange(count) + context.length, causal, 1, picture)[1]

    def _step(
        self,
        context: Context,
        tokens: Integers,
        positions: Integers,
        mask: Floats,
        rows: int,
        picture: Floats = _NO_PICTURE,
    ) -> tuple[Floats, Context]:
        """What may follow each of the first `rows` tokens. Whatever precedes the mask's columns is visible."""
        inputs = {
            "picture": picture,
            "tokens": tokens,
            "positions": positions,
            "bias": np.pad(mask, ((0, 0), (context.length + len(tokens) - mask.shape[1], 0))),
            "rows": np.arange(rows),
            "past": context.past,
        }
        following, present = self._text.run(None, inputs)
        return following, Context(np.concatenate([context.past, present], axis=3))
