"""The hub's ears and mouth."""

import logging
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from hub.errors import HubError
from hub.voice.reading import for_reading
from hub.voice.settings import VoiceSettings
from hub.voice.stream import Stream
from hub.voice.wav import read_wav, resample, write_wav
from models.library import Library
from models.speech import piper
from models.speech.activity import SpeechDetector
from models.speech.wake import WakeWord
from models.speech.whisper import Whisper

log = logging.getLogger(__name__)

LEAST_CONFIDENCE = 0.42
MOST_SITES = 32
STREAM_GAP_S = 10  # after this long without audio, a stream starts afresh


class Voice:
    def __init__(self, library: Library, settings: VoiceSettings) -> None:
        self._library, self._settings = library, settings
        self._streams: dict[str, tuple[float, Stream]] = {}
        self._streams_lock = threading.Lock()

    def prepare(self) -> None:
        """Builds missing models and checks the settings, so that nothing has to be downloaded for a question."""
        self._library.ensure(SpeechDetector, Whisper)
        if "wake_word" in self._settings.model_fields_set:
            WakeWord(self._settings.wake_word)
        if self._speaks:
            if isinstance(self._settings.voice, Path):
                self._speaker()
            else:
                self._library.ensure(piper.VOICES[self._settings.voice])

    def transcribe(self, wav: bytes, vocabulary: Sequence[str] = ()) -> str | None:
        """What was said, or None if that is not clear. `vocabulary` holds names to expect, the likeliest first."""
        speech = self._library.get(SpeechDetector).speech_in(resample(*read_wav(wav)))
        if speech is None:
            return None
        heard = self._library.get(Whisper).transcribe(speech, vocabulary)
        return heard.text if heard and heard.confidence >= LEAST_CONFIDENCE else None

    def speak(self, text: str) -> bytes | None:
        """The text as a WAV file, or None if there is no voice or nothing to say."""
        if not self._speaks:
            return None
        speaker = self._speaker()
        samples = speaker.say(for_reading(text))
        return write_wav(samples, speaker.rate) if np.any(samples) else None

    def feed(self, site: str, wav: bytes, at: float) -> bytes | None:
        """Takes the next piece of a microphone's stream. Returns a WAV file of the question when one has ended."""
        samples, rate = read_wav(wav)
        with self._streams_lock:
            self._streams = {name: kept for name, kept in self._streams.items() if abs(at - kept[0]) <= STREAM_GAP_S}
            _, stream = self._streams.get(site, (at, None))
            if stream is None and len(self._streams) >= MOST_SITES:
                raise HubError(f"Audio is already streaming from {MOST_SITES} sites, the most that the hub hears.")
            if stream is None or stream.rate != rate:
                stream = Stream(self._library, self._settings.wake_word, self._settings.pause_seconds, rate)
            self._streams[site] = at, stream
            question = stream.feed(samples)
        return None if question is None else write_wav(question)

    @cached_property
    def _speaks(self) -> bool:
        if self._settings.speak and not piper.is_installed():
            log.info("Answers are not spoken. To hear them, install Kinsight with its `speak` extra.")
            return False
        return self._settings.speak

    def _speaker(self) -> piper.Speaker:
        voice = self._settings.voice
        return self._own_speaker if isinstance(voice, Path) else self._library.get(piper.VOICES[voice])

    @cached_property
    def _own_speaker(self) -> piper.Speaker:
        path = Path(self._settings.voice)
        return piper.Speaker(path.parent, path.name)
