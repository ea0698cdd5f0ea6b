"""Imports a Wikidata subset: a query service's export, or entities from a dump."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from hub.errors import HubError
from hub.knowledge.index import Entry
from hub.knowledge.store import KnowledgeBase
from models.knowledge.matcher import Matcher
from models.library import Library

MOST_ENTRIES = 50_000
LARGEST_FILE = 100_000_000  # bytes
LONGEST_TEXT = 300
SAVED_TOGETHER = 50
FORMATS = (
    "Export the columns ?itemLabel and ?itemDescription from query.wikidata.org as CSV, TSV or JSON, "
    "with the column names in the first row; or give a dump's entities as JSON or JSON Lines."
)

_UNLABELLED = re.compile(r"Q\d+")
_TSV_LITERAL = re.compile(r'"(.*)"@en')


def read_entries(path: Path) -> list[Entry]:
    """The items that have both a label and a description, each once."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise HubError(f"{path} is over {LARGEST_FILE // 1_000_000} MB. Export labels and descriptions only.")
        found = [_entry(record) for record in _records(path.read_text("utf-8-sig").strip())]
    except OSError as error:
        raise HubError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise HubError(f"{path} is not UTF-8 text. Save it as UTF-8, unpacked.") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, csv.Error) as error:
        raise HubError(f"{path} is not a Wikidata export ({error}). {FORMATS}") from error
    entries = list(dict.fromkeys(filter(None, found)))
    if not entries:
        raise HubError(f"{path} holds no item with a label and a description. {FORMATS}")
    return entries


def new_entries(base: KnowledgeBase, entries: Sequence[Entry]) -> list[Entry]:
    known = set(base.imported().entries)
    new = [entry for entry in dict.fromkeys(entries) if entry not in known]
    if len(known) + len(new) > MOST_ENTRIES:
        raise HubError(
            f"That would make {len(known) + len(new):,} imported entries, and the limit is {MOST_ENTRIES:,}. "
            "Narrow the query, or make room with `kinsight knowledge clear`."
        )
    return new


def index(library: Library, base: KnowledgeBase, entries: Sequence[Entry], advance: Callable[[int], object]) -> None:
    """Saves as it goes, so that an interrupted import continues where it stopped."""
    for start in range(0, len(entries), SAVED_TOGETHER):
        batch = entries[start : start + SAVED_TOGETHER]
        base.add_entries(batch, np.stack([library.get(Matcher).embed_text(entry.sentence) for entry in batch]))
        advance(len(batch))


def _records(text: str) -> Iterator[Mapping[str, Any]]:
    lines = [line for line in io.StringIO(text) if line.strip(",;\t \n")]
    if not text.startswith(("[", "{")):
        separator = max("\t,;", key=lines[0].count) if lines else ","
        # SPARQL's TSV holds RDF literals, which _field unwraps.
        quoting: Literal[0, 3] = csv.QUOTE_NONE if text.startswith("?") else csv.QUOTE_MINIMAL
        yield from csv.DictReader(lines, delimiter=separator, quoting=quoting, restkey="")
    elif text.startswith("{") and len(lines) > 1 and lines[1].startswith("{"):
        yield from (json.loads(line.rstrip().removesuffix(",")) for line in lines)
    else:
        match json.loads(text):
            case {"results": {"bindings": records}} | [*records]:
                yield from records
            case {"entities": entities}:
                yield from entities.values()
            case entity:
                yield entity


def _entry(record: Mapping[str, Any]) -> Entry | None:
    name, description = _field(record, "label"), _field(record, "description")
    if not name or not description or _UNLABELLED.fullmatch(name):
        return None
    return Entry(name, description, "Wikidata")


def _field(record: Mapping[str, Any], ending: str) -> str:
    """From the first column called something like itemLabel, or from a dump's `labels`."""
    columns = (key for key in record if key.strip().lower().removesuffix("s").endswith(ending))
    value = record.get(next(columns, ending))
    if isinstance(value, dict):
        value = value.get("en", value.get("mul", value))
    if isinstance(value, dict):
        value = value.get("value")
    text = " ".join(str(value or "").split())
    return (literal[1].replace('\\"', '"') if (literal := _TSV_LITERAL.fullmatch(text)) else text)[:LONGEST_TEXT]
