"""Text to speech: Piper. Its library is GPL, so it is an extra."""

import json
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from models.errors import ModelError
from models.recipe import HubFile, Recipe, copy_sources
from models.session import open_session

REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
BREATH_S = 0.2
BREATH_PHONEMES = 160
MOST_PHONEMES = 1000  # digits and foreign scripts are spelt out, so a limit on the text is not enough
PEAK = 0.9


def is_installed() -> bool:
    return find_spec("piper") is not None


class Speaker:
    def __init__(self, folder: Path, name: str = "voice.onnx") -> None:
        from piper import PiperConfig, PiperVoice

        settings = folder / f"{name}.json"
        try:
            config = PiperConfig.from_dict(json.loads(settings.read_bytes()))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelError(f"Cannot read the Piper voice's settings, {settings}: {error}") from error
        self._voice = PiperVoice(session=open_session(folder / name), config=config)
        self.rate: int = config.sample_rate

    def say(self, text: str) -> NDArray[np.float32]:
        """Mono samples at `rate`; about a minute of them at most."""
        gap = np.zeros(round(BREATH_S * self.rate), np.float32)
        parts, spoken = [gap[:0]], 0
        # Piper reads what stands in [[ ]] as phonemes.
        for phonemes in _breaths(self._voice.phonemize(text.replace("[", "(").replace("]", ")"))):
            spoken += len(phonemes)
            if spoken > MOST_PHONEMES:
                break
            audio = np.asarray(self._voice.phoneme_ids_to_audio(self._voice.phonemes_to_ids(phonemes)))
            parts += [audio * PEAK / max(np.abs(audio).max(), 0.01), gap]
        return np.concatenate(parts)


def _breaths(sentences: list[list[str]]) -> Iterator[list[str]]:
    """Long sentences are cut between words, because the model's memory grows with the square of their length."""
    for sentence in sentences:
        breath: list[str] = []
        for phoneme in sentence:
            breath.append(phoneme)
            if len(breath) >= (BREATH_PHONEMES if phoneme == " " else 2 * BREATH_PHONEMES):
                yield breath
                breath = []
        if breath:
            yield breath


def _recipe(voice: str, model_sha256: str, settings_sha256: str) -> Recipe:
    path = f"en/{voice.replace('-', '/')}/{voice}.onnx"
    return Recipe(
        name=voice,
        version=1,
        purpose="spoken answers: a Piper voice",
        licence="MIT; trained on public-domain recordings",
        sources={
            "voice.onnx": HubFile("rhasspy/piper-voices", REVISION, path, model_sha256),
            "voice.onnx.json": HubFile("rhasspy/piper-voices", REVISION, f"{path}.json", settings_sha256),
        },
        build=copy_sources,
        optional=True,
    )


class LjSpeech(Speaker):
    recipe: ClassVar[Recipe] = _recipe(
        "en_US-ljspeech-medium",
        "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22",
        "141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860",
    )


class John(Speaker):
    recipe: ClassVar[Recipe] = _recipe(
        "en_US-john-medium",
        "789c6c875726e627ddee93d51d8727859abe9c091c3d141591f4b83c2072e988",
        "af60f177b6b550f3d7a302720c0fb89e7f94a82b5dca464775ef63b1c69ba09a",
    )


class Cori(Speaker):
    recipe: ClassVar[Recipe] = _recipe(
        "en_GB-cori-high",
        "470b4dd634c98f8a4850d7626ffc3dfc90774628eeef6605a6dd8f88f30a5903",
        "9e7fb5b5671612c22f3c81cbe46c1ae87b031a4632bcb509e499dad6f1e2adec",
    )


VOICES: dict[str, type[LjSpeech | John | Cori]] = {voice.recipe.name: voice for voice in (LjSpeech, John, Cori)}
