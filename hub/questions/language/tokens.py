"""Splitting text into tokens, and finding phrases among them.

Understanding works on one list of tokens. Each pass merges the words that it recognises into a token whose text is
an upper-case slot, such as ROOM, so later passes can look for phrases like "left of PERSON".
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from kg_store.text import fold

_TOKEN = re.compile(
    r"\d{4}-\d\d-\d\d|\d{1,2}[:.]\d\d(?![\d.])|\d+|(?<=\w)['’`´](?:s|t|re|m|ve|d|ll)\b|(?<=s)['’](?!\w)|[^\W\d_]+",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    start: int = 0
    end: int = 0
    capital: bool = False
    """Capitalised where only a name would be."""
    value: Any = None

    @property
    def is_word(self) -> bool:
        return self.text.isalpha() and not self.text.isupper()


def tokenize(text: str) -> list[Token]:
    found = list(_TOKEN.finditer(text))
    capitals_tell = any(match[0].islower() and match[0].isalpha() for match in found)
    return [
        Token(_folded(match[0]), *match.span(), capital=capitals_tell and n > 0 and match[0].istitle())
        for n, match in enumerate(found)
    ]


def words_of(text: str) -> tuple[str, ...]:
    return tuple(map(_folded, _TOKEN.findall(unicodedata.normalize("NFC", text))))


def _folded(word: str) -> str:
    if word[0] in "'’`´":
        return "'" + (word[1:].lower() or "s")
    return word if word[0].isdigit() else fold(word) or word


def singular(word: str) -> str:
    if word.endswith(("ches", "shes", "sses", "xes")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word


def text_at(tokens: Sequence[Token], index: int) -> str:
    """The token's text, or "" beyond either end."""
    return tokens[index].text if 0 <= index < len(tokens) else ""


def first_value(tokens: Sequence[Token], slot: str) -> Any:
    return next((token.value for token in tokens if token.text == slot), None)


def merge(tokens: list[Token], start: int, end: int, slot: str, value: Any = None) -> None:
    """Replaces tokens[start:end] with one token."""
    tokens[start:end] = [Token(slot, tokens[start].start, tokens[end - 1].end, value=value)]


def reach_back(tokens: Sequence[Token], index: int, *layers: Iterable[str]) -> int:
    """Where a phrase starts if it takes in one optional word of each layer before `index`, nearest first."""
    for layer in layers:
        index -= text_at(tokens, index - 1) in layer
    return index


def positions(tokens: list[Token], wanted: Callable[[Token], bool] = lambda _: True) -> Iterator[int]:
    """The positions of wanted tokens, left to right, while the caller merges tokens."""
    done = -1
    while (index := next((n for n, t in enumerate(tokens) if t.start > done and wanted(t)), None)) is not None:
        done = tokens[index].start
        yield index


def slots(tokens: list[Token], *names: str) -> Iterator[int]:
    return positions(tokens, lambda token: token.text in names)


class Phrases[T]:
    """Phrases with a value each; the longest match wins."""

    def __init__(self, entries: Iterable[tuple[Sequence[str], T]] = ()) -> None:
        self._values: dict[tuple[str, ...], T] = {}
        self._longest: dict[str, int] = {}
        for words, value in entries:
            self.setdefault(words, value)

    def setdefault(self, words: Sequence[str], value: T) -> T:
        if not words:
            return value
        self._longest[words[0]] = max(len(words), self._longest.get(words[0], 0))
        return self._values.setdefault(tuple(words), value)

    def get(self, words: Sequence[str]) -> T | None:
        return self._values.get(tuple(words))

    def match(self, tokens: Sequence[Token], start: int) -> tuple[int, T] | None:
        """The end and value of the longest phrase at `start`."""
        longest = self._longest.get(text_at(tokens, start))
        if not longest:
            return None
        words = tuple(token.text for token in tokens[start : start + longest])
        for length in range(len(words), 0, -1):
            if words[:length] in self._values:
                return start + length, self._values[words[:length]]
        return None

    def scan(self, tokens: Sequence[Token]) -> Iterator[tuple[int, int, T]]:
        """Every match that does not overlap an earlier one, as start, end and value."""
        start = 0
        while start < len(tokens):
            found = self.match(tokens, start) if tokens[start].text in self._longest else None
            if found:
                yield start, *found
            start = found[0] if found else start + 1

    def mark(self, tokens: list[Token], slot: str) -> None:
        for start, end, value in reversed(list(self.scan(tokens))):
            merge(tokens, start, end, slot, value)

    def items(self) -> Iterable[tuple[tuple[str, ...], T]]:
        return self._values.items()

    def words(self) -> set[str]:
        return {word for phrase in self._values for word in phrase}
