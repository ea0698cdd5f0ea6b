"""Compares short answers by their words."""

import re
from functools import lru_cache

import snowballstemmer

from models.vqa import NUMBERS

Stems = tuple[str, ...]

_DIGITS = {word: str(number) for number, word in enumerate(NUMBERS)}
_ARTICLES = ("a", "an", "the")


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("porter").stemWord(word))  # a stemmer has state, so threads cannot share one


def plain(text: str) -> str:
    """Lower-case words without punctuation."""
    return " ".join(re.findall(r"\w+", re.sub(r"['’]", "", text.casefold())))


def stems(text: str) -> Stems:
    """The same for "Two dogs" and "2 dog"."""
    return tuple(_DIGITS.get(word) or _stem(word) for word in plain(text).split() if word not in _ARTICLES)


def mentions(text: str, phrase: str) -> bool:
    return bool(stems(phrase)) and f" {' '.join(stems(phrase))} " in f" {' '.join(stems(text))} "
