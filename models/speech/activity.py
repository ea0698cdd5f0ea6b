"""Tells speech from silence, noise and music: Silero VAD."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from models.recipe import PackageFile, Recipe, copy_sources
from models.session import open_session
from models.speech.audio import Samples

STEP = 512  # samples judged at a time: 32 ms
OVERLAP = 64
SPEECH = 0.5  # the probability from which a step counts as speech
FAINT_SPEECH = 0.2  # enough for the soft start or end of an utterance
FEWEST_STEPS = 4
MARGIN = 6 * STEP
PEAK = 0.5
QUIETEST_PEAK = 1e-4  # about three steps of 16-bit audio


@dataclass
class ActivityState:
    """What the detector remembers of one stream."""

    unread: Samples = field(default_factory=lambda: np.zeros(OVERLAP, np.float32))
    memory: NDArray[np.float32] = field(default_factory=lambda: np.zeros((2, 1, 1, 128), np.float32))


class SpeechDetector:
    recipe: ClassVar[Recipe] = Recipe(
        name="voice-activity",
        version=1,
        purpose="telling speech from other sound: Silero VAD",
        licence="MIT",
        sources={
            "model.onnx": PackageFile(
                "silero-vad==6.3",
                "silero_vad_16k_sequence.onnx",
                "b8918bcf4e9e13870dd43a6eda22ab4faaa0afcb22b9c7cd6bc85900d30cffca",
            )
        },
        build=copy_sources,
    )

    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder / "model.onnx", threads=1)

    def probabilities(self, samples: Samples, state: ActivityState) -> NDArray[np.float32]:
        """The probability of speech in each whole STEP. The remainder waits in `state` for the next call."""
        audio = np.concatenate([state.unread, samples])
        steps = (len(audio) - OVERLAP) // STEP
        state.unread = audio[steps * STEP :]
        if not steps:
            return np.zeros(0, np.float32)
        windows = np.ascontiguousarray(sliding_window_view(audio, OVERLAP + STEP)[::STEP])
        inputs = {"input": windows, "h": state.memory[0], "c": state.memory[1]}
        speech, *memory = self._session.run(["speech_probs", "hn", "cn"], inputs)
        state.memory = np.stack(memory)
        return np.ravel(speech)

    def speech_in(self, samples: Samples) -> Samples | None:
        """A recording from its first word to its last, at a standard volume; None if nobody speaks."""
        if len(samples) < FEWEST_STEPS * STEP:
            return None
        samples = samples - samples.mean()
        peak = np.quantile(np.abs(samples[::8]), 0.999)  # a click is no measure of the volume
        if not peak >= QUIETEST_PEAK:
            return None
        levelled: Samples = np.clip(samples * np.float32(PEAK / peak), -1, 1)
        speech = self.probabilities(levelled, ActivityState())
        if np.count_nonzero(speech >= SPEECH) < FEWEST_STEPS:
            return None
        first, last = map(int, np.flatnonzero(speech >= FAINT_SPEECH)[[0, -1]])
        return levelled[max(0, first * STEP - MARGIN) : (last + 1) * STEP + MARGIN]
