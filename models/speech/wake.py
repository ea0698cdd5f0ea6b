"""The wake word: a microWakeWord model, run by the TensorFlow Lite library that pymicro-wakeword carries."""

import json
from pathlib import Path

import numpy as np

from models.errors import ModelError
from models.speech.audio import Samples


class WakeWord:
    """Listens to one stream. `word` is a built-in word, or a model's JSON description."""

    def __init__(self, word: str | Path) -> None:
        try:
            from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model
        except ImportError as error:
            raise ModelError("A wake word needs the `wake` extra. Install Kinsight with it.") from error

        if isinstance(word, Path):
            try:
                _check_model(word)
                self._model = MicroWakeWord.from_config(word)
            except (OSError, ValueError, KeyError, TypeError, RuntimeError) as error:
                raise ModelError(f"Cannot load {word} as a microWakeWord description: {error}") from error
        else:
            self._model = MicroWakeWord.from_builtin(Model(word))
        self._features = MicroWakeWordFeatures()

    def hears(self, samples: Samples) -> bool:
        """Whether the word ends within these samples."""
        pcm = (np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes()
        results = [self._model.process_streaming(features) for features in self._features.process_streaming(pcm)]
        return any(results)


def _check_model(description: Path) -> None:
    """TensorFlow Lite would crash the process on a missing model."""
    model = description.parent / json.loads(description.read_bytes())["model"]
    if model.read_bytes()[4:8] != b"TFL3":
        raise ModelError(f"{model} is not a TensorFlow Lite model. Download the wake word's .tflite file again.")
