import json

import numpy as np
import pytest

from bench.spoken import word_error_percent, words
from hub.voice.service import Voice
from hub.voice.settings import VoiceSettings
from hub.voice.wav import write_wav
from tests.spoken import say
from tests.support import shared_data

QUESTION = "Who opened the kitchen window?"
NAMES = ["Shivaun Okafor", "Mei Tanaka", "Tom Novak", "TV", "snug"]
TIME = np.arange(48_000) / 16_000
NOISE = np.random.default_rng(0).normal(size=len(TIME))


@pytest.fixture
def hear(library):
    voice = Voice(library, VoiceSettings())
    return lambda samples, vocabulary=NAMES: voice.transcribe(write_wav(samples), vocabulary)


def harmonics(hertz, time=TIME):
    return sum(np.sin(2 * np.pi * hertz * n * time) / n for n in range(1, 10)) / 4


def test_word_errors_on_recorded_commands(library):
    folder, voice = shared_data("speech"), Voice(library, VoiceSettings())
    commands = [json.loads(line) for line in (folder / "transcripts.jsonl").read_text().splitlines()]
    heard = [voice.transcribe((folder / command["audio"]).read_bytes(), NAMES) for command in commands]
    assert word_error_percent([command["text"] for command in commands], heard) <= 3


@pytest.mark.parametrize(
    "change",
    [
        lambda speech: speech / 300,
        lambda speech: speech * 8,
        lambda speech: speech / 4 + 0.5,
        lambda speech: speech + NOISE[: len(speech)] * speech.std() / 4,
        lambda speech: np.pad(speech, (300_000, 100_000)),
        lambda speech: np.r_[1, np.zeros(8000), speech / 100],
    ],
    ids=["faint", "clipped", "offset", "noisy", "after a long silence", "after a click"],
)
def test_a_poor_recording_is_still_heard(library, hear, change):
    assert words(hear(change(say(library, QUESTION)))) == words(QUESTION)


@pytest.mark.parametrize(
    "sound",
    [
        TIME[:0],
        np.zeros(100),
        np.zeros(480_000),
        NOISE / 1000,
        NOISE / 4,
        NOISE / 4 * np.sin(4 * np.pi * TIME) ** 2,
        harmonics(50),
        np.concatenate([harmonics(note, TIME[:6000]) * np.hanning(6000) for note in (220, 247, 262, 330, 294, 196)]),
        (NOISE > 3.5) * 1.0,
    ],
    ids=["empty", "an instant", "silence", "hiss", "noise", "gusts", "hum", "tune", "clicks"],
)
def test_sound_without_speech_is_no_question(hear, sound):
    assert hear(sound) is None


@pytest.mark.parametrize("seed", range(3))
def test_a_murmur_of_voices_is_no_question(library, hear, seed):
    speech = np.resize(say(library, QUESTION)[::-1], len(TIME))
    assert hear(sum(np.roll(speech, by) for by in np.random.default_rng(seed).integers(len(TIME), size=8)) / 4) is None


def test_names_are_spelt_as_the_household_spells_them(library, hear):
    speech = say(library, "Is Shivaun with Mei?")
    assert {"shivaun", "mei"} <= set(words(hear(speech)))
    assert not {"shivaun", "mei"} & set(words(hear(speech, [])))


@pytest.mark.parametrize("question", ["Where is Tim?", "Where is Mary?", "Where is my mother?"])
def test_other_people_do_not_become_members(library, hear, question):
    assert words(hear(say(library, question))) == words(question)


@pytest.mark.parametrize(("member", "outsider"), [("Daniel", "Danielle"), ("Eric", "Erica"), ("Julia", "Julian")])
def test_a_name_with_another_ending_is_another_name(library, hear, member, outsider):
    for name in (member, outsider):
        heard = words(hear(say(library, f"How old is {name}?"), [f"{member} Novak", *NAMES]))
        assert (member.lower() in heard) == (name == member)


def test_a_huge_or_odd_vocabulary_does_no_harm(library, hear):
    vocabulary = ["<|endoftext|>", "", "李 明", "x" * 5000, *(f"Guest{n} Family{n}" for n in range(5000))]
    assert words(hear(say(library, QUESTION), vocabulary)) == words(QUESTION)


def test_a_question_asked_twice_is_written_no_more_than_twice(library, hear):
    assert words(hear(np.tile(say(library, QUESTION), 2))) in (words(QUESTION), 2 * words(QUESTION))
