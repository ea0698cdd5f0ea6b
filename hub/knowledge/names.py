"""Keeps the household's names from language models, and out of their answers."""

import re
import unicodedata
from collections.abc import Iterable

_WORD = re.compile(r"[^\W_]+")
_PLACEHOLDER = re.compile(r"name_\d", re.IGNORECASE)


def _plain(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))


class Mask:
    """Replaces each word of a name, whatever its case or accents, also in a possessive without an apostrophe."""

    def __init__(self, names: Iterable[str]) -> None:
        self._words = {word for name in names for word in _WORD.findall(_plain(name).casefold()) if len(word) > 1}
        self._placeholders: dict[str, str] = {}

    def apply(self, text: str) -> str:
        return _WORD.sub(self._replace, _plain(text))

    def holds_name(self, text: str) -> bool:
        return bool(_PLACEHOLDER.search(self.apply(text)))

    def _replace(self, match: re.Match[str]) -> str:
        word = match[0].casefold()
        name = word if word in self._words else word.removesuffix("s")
        if name not in self._words:
            return match[0]
        return self._placeholders.setdefault(name, f"NAME_{len(self._placeholders) + 1}")
