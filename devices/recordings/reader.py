"""Streams a recording in any of the known formats."""

import base64
import csv
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, dropwhile
from pathlib import Path

from devices.errors import InputError
from devices.events import Message
from devices.limits import MAX_PACKET_BYTES, MIB
from devices.recordings import lines
from devices.recordings.expectations import Expectation

log = logging.getLogger(__name__)

MAX_LINE_CHARS = 2 * MAX_PACKET_BYTES + MIB  # the largest payload, in hex
_MAX_WARNINGS = 10
_CUT_SHORT = " It is the last line and has no line end: if the recorder was killed while writing it, delete it."
_UNKNOWN_FORMAT = (
    "not a recording; the formats are `kinsight record`'s JSON Lines, "
    f"mosquitto_sub -F %j or -F '{lines.HEX_FORMAT}', and mqtt-recorder's CSV files"
)


class _Lines:
    """A file's lines, with a limit on their length, and where we are in them."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.number = 0
        self.cut_short = False

    def __iter__(self) -> Iterator[str]:
        with self._path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            while line := file.readline(MAX_LINE_CHARS):
                self.number += 1
                if len(line) == MAX_LINE_CHARS:
                    raise InputError(f"the line is longer than {MAX_LINE_CHARS // MIB} MiB")
                if self.number == 1 and line.startswith(("\udcff\udcfe", "\udcfe\udcff")):
                    raise InputError("the file is UTF-16; save it as UTF-8")
                self.cut_short = not line.endswith(("\n", "\r"))
                yield line


def _is_content(line: str) -> bool:
    return not line.isspace() and not line.startswith("#")


def _rows(text: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_LINE_CHARS)
    try:
        for row in csv.reader(dropwhile(lambda line: not _is_content(line), text), delimiter=delimiter):
            if any(cell.strip() for cell in row):
                yield row if any(row[lines.CSV_COLUMNS :]) else row[: lines.CSV_COLUMNS]
    except csv.Error as error:
        raise InputError(f"not valid CSV ({error})") from None


def _delimiter(path: Path) -> str:
    """A spreadsheet may have saved the file with another separator than mqtt-recorder's comma."""
    for delimiter in ",;\t" if path.is_file() else "":  # a pipe cannot be read twice
        if len(next(_rows(_Lines(path), delimiter), [])) == lines.CSV_COLUMNS:
            return delimiter
    raise InputError(_UNKNOWN_FORMAT)


def _is_base64(path: Path, delimiter: str) -> bool:
    """mqtt-recorder does not mark its encoding, and words such as "open" and "true" are valid base64 too."""
    convincing = False
    for row in _rows(_Lines(path), delimiter):
        if len(row) != lines.CSV_COLUMNS:
            continue
        try:
            data = base64.b64decode(row[1], validate=True)
        except ValueError:
            return False
        is_text = data.isascii() and data.decode().isprintable() and not row[1].isdigit()
        convincing = convincing or row[1].endswith("=") or len(data) > 32 or (bool(data) and is_text)
    return convincing


def _items(path: Path, source: _Lines, skip: Callable[[lines.Truncated], None]) -> Iterator[Message | Expectation]:
    text = iter(source)
    if (first := next(filter(_is_content, text), None)) is None:
        return
    text = chain([first], text)
    if first.lstrip().startswith("{"):
        for line in filter(_is_content, text):
            try:
                yield from lines.from_json(line, source.number)
            except lines.Truncated as truncated:
                skip(truncated)
    elif lines.HEX_LINE.match(first):
        yield from (lines.from_hex(line.rstrip("\r\n")) for line in filter(_is_content, text))
    else:
        encoded = _is_base64(path, delimiter := _delimiter(path))
        yield from (lines.from_csv(row, encoded=encoded) for row in _rows(text, delimiter))


def read_recording(path: Path, warn: Callable[[str], object] = log.warning) -> Iterator[Message | Expectation]:
    """Raises InputError at the first bad line. What the recorder itself spoilt is skipped, with a warning."""
    source = _Lines(path)
    truncated: Counter[str] = Counter()

    def skip(problem: lines.Truncated) -> None:
        key = problem.topic if len(truncated) < _MAX_WARNINGS else next(iter(truncated))
        if key not in truncated:
            warn(f"{path}, line {source.number}: {problem}.")
        truncated[key] += 1

    read_any = False
    try:
        for item in _items(path, source, skip):
            read_any = True
            yield item
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except InputError as error:
        hint = _CUT_SHORT if source.cut_short and read_any else ""
        raise InputError(f"{path}, line {source.number}: {error}.{hint}") from None
    if not read_any and not truncated:
        warn(f"{path} holds no messages.")
    if truncated.total() > 1:
        warn(f"{path}: {truncated.total()} truncated messages were skipped in all.")
