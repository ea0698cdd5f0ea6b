"""Speech to text: Whisper tiny.en as int8."""

import math
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import ClassVar

from tokenizers import Tokenizer

from models.recipe import HubFile, Recipe
from models.session import open_session
from models.speech.audio import RATE, Samples
from models.speech.decoding import Decoding
from models.speech.expectations import NO_SPEECH, START, Expectations
from models.speech.lookalikes import with_names_checked
from models.speech.search import search

_file = partial(HubFile, "openai/whisper-tiny.en", "87c7102498dcde7456f24cfd30239ca606ed9063")
HEAD_SIZE = 64
TOKENS_A_SECOND = 8  # faster than anybody speaks


def _build(sources: Mapping[str, Path], folder: Path) -> None:
    from models.assemble import assemble
    from models.weights import Checkpoint

    weights = Checkpoint(sources["weights"])
    for part in ("encoder", "decoder"):
        assemble(f"whisper-{part}", weights, folder / f"{part}.onnx", int8=lambda key: "positions" not in key)
    shutil.copyfile(sources["tokenizer"], folder / "tokenizer.json")


@dataclass(frozen=True)
class Transcript:
    text: str
    confidence: float  # the probability of speech, times the geometric mean of the tokens' probabilities


class Whisper:
    recipe: ClassVar[Recipe] = Recipe(
        name="whisper",
        version=1,
        purpose="speech to text: Whisper tiny.en",
        licence="Apache-2.0",
        sources={
            "weights": _file("model.safetensors", "db59695928ded6043adaef491a53ef4e12da9611184d77c53baa691a60b958ad"),
            "tokenizer": _file("tokenizer.json", "5eb60cec1e77aeeb6869a2bb5a8e01a84c3fe5d072d75369343021fe6f5310d0"),
        },
        build=_build,
    )

    def __init__(self, folder: Path) -> None:
        self._encoder = open_session(folder / "encoder.onnx", spin=True)
        self._decoder = open_session(folder / "decoder.onnx", spin=True)
        tokenizer = self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.encode_special_tokens = True  # so that a name such as "<|endoftext|>" stays text
        self._expect = lru_cache(1)(partial(Expectations, tokenizer))

    def encode(self, samples: Samples) -> Decoding:
        return Decoding(self._encoder, self._decoder, samples)

    def transcribe(self, samples: Samples, vocabulary: Sequence[str] = ()) -> Transcript | None:
        """Takes up to 30 s that hold speech. None if the model finds no words, or no end to them."""
        expected = self._expect(tuple(vocabulary))
        decoding = self.encode(samples)
        # Given a murmur, Whisper recites its prompt; so it judges without the prompt whether anybody spoke.
        unprompted, first = decoding.extend([((), [START]), ((), expected.prompt)])
        speech = 1 - math.exp(unprompted.log_probabilities[NO_SPEECH])
        best = search(decoding, first, expected, TOKENS_A_SECOND * (len(samples) + RATE) // RATE)
        if best is None:
            return None
        tokens = with_names_checked(best.tokens, decoding, unprompted.branch, expected, self._tokenizer)
        text = self._tokenizer.decode(tokens).strip()
        confidence = speech * math.exp(best.log_probability / len(best.tokens))
        return Transcript(text, confidence) if any(map(str.isalnum, text)) else None
