"""The word lists of lexicon.toml, and the pattern syntax that it shares with sentences.toml."""

import itertools
import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from hub.questions.language.tokens import Phrases, Token

# The innermost (one|of these) or [optional|part] of a pattern.
CHOICE = re.compile(r"\(([^()\[\]]*)\)|\[([^()\[\]]*)\]")


def options(choice: re.Match[str]) -> list[str]:
    return choice[1].split("|") if choice[1] is not None else [*choice[2].split("|"), ""]


def expand(patterns: str) -> Iterator[tuple[str, ...]]:
    """Every phrase that comma-separated patterns stand for."""
    for pattern in patterns.split(","):
        if choice := CHOICE.search(pattern):
            for option in options(choice):
                yield from expand(pattern[: choice.start()] + option + pattern[choice.end() :])
        elif words := tuple(pattern.split()):
            yield words


@cache
def _tables() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("lexicon.toml").read_text(encoding="utf-8"))


@cache
def word_set(name: str) -> frozenset[str]:
    return frozenset(_tables()["words"][name].split())


@cache
def table(name: str) -> Phrases[str]:
    """A table of the lexicon: each phrase leads to the key that lists it."""
    return Phrases((phrase, key) for key, patterns in _tables()[name].items() for phrase in expand(patterns))


@cache
def _cues() -> Phrases[set[str]]:
    phrases: Phrases[set[str]] = Phrases()
    for cue, patterns in _tables()["cues"].items():
        for phrase in expand(patterns):
            phrases.setdefault(phrase, set()).add(cue)
    return phrases


def cues_in(tokens: Sequence[Token]) -> set[str]:
    """Unlike other phrases, cues may overlap: "came home" is both an arrival and in the past."""
    spans = ((start, end) for start in range(len(tokens)) for end in range(start + 1, min(start + 4, len(tokens)) + 1))
    return {cue for start, end in spans for cue in _cues().get([token.text for token in tokens[start:end]]) or ()}


def state_of(tokens: Sequence[Token]) -> str | None:
    """The last to count is "on", which is also a preposition."""
    states = {state for *_, state in table("states").scan(tokens)}
    return next((state for state in ("off", "unlocked", "locked", "open", "closed", "on") if state in states), None)


@cache
def all_words() -> frozenset[str]:
    lists = (word_set(name) for name in _tables()["words"])
    phrases = (table(name).words() for name in _tables() if name != "words")
    return frozenset(itertools.chain(*lists, *phrases))
