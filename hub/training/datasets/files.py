"""Reads a data set's files, and says where one is malformed."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, StringConstraints, TypeAdapter, ValidationError

from hub.errors import HubError

Place = Sequence[str | int]  # keys and indices, from the top of a JSON value

MAX_BYTES = 1_000_000_000
_BETWEEN_VALUES = re.compile(r"[\s,:]*")


def _as_text(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value) if isinstance(value, int | float) else value


Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000), BeforeValidator(_as_text)
]


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise HubError(f"{path} is over {MAX_BYTES // 10**9} GB. Split it into several files.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise HubError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from error


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Those that are not blank."""
    return ((number, line) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip())


@dataclass(frozen=True)
class Document:
    """A JSON value in a file."""

    path: Path
    text: str
    first_line: int = 1

    def parse[T](self, shape: TypeAdapter[T]) -> T:
        try:
            return shape.validate_json(self.text)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
        if broken := re.fullmatch(r"(Invalid JSON.*) at line (\d+) column (\d+)", first["msg"]):
            raise self._refusal(int(broken[2]), int(broken[3]), broken[1])
        key = next((f"{step}: " for step in reversed(first["loc"]) if isinstance(step, str)), "")
        raise self.fault(first["loc"], key + first["msg"].removeprefix("Value error, "))

    def image(self, place: Place, name: str) -> Path:
        path = self.path.parent / name.replace("\\", "/")
        if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
            raise self.fault(place, f"there is no image {path}")
        return path

    def fault(self, place: Place, problem: str) -> HubError:
        """The official files are one long line, so it gives the column too."""
        at = self._skip(0)
        for step in place:
            at = next((start for key, start in self._members(at) if key == step), at)
        return self._refusal(self.text.count("\n", 0, at) + 1, at - self.text.rfind("\n", 0, at), problem)

    def _refusal(self, line: int, column: int, problem: str) -> HubError:
        return HubError(f"{self.path}, line {self.first_line + line - 1}, column {column}: {problem}.")

    def _members(self, at: int) -> Iterator[tuple[str | int, int]]:
        """The key or index of each member of the object or array at this offset, and where its value starts."""
        opening, index, decoder = self.text[at], 0, json.JSONDecoder()
        at = self._skip(at + 1)
        while opening in "{[" and self.text[at] not in "}]":
            key, at = decoder.raw_decode(self.text, at) if opening == "{" else (index, at)
            yield key, self._skip(at)
            at, index = self._skip(decoder.raw_decode(self.text, self._skip(at))[1]), index + 1

    def _skip(self, at: int) -> int:
        return found.end() if (found := _BETWEEN_VALUES.match(self.text, at)) else at
