"""All of the hub's sentences come from wording.toml, through here."""

import string
import tomllib
from collections.abc import Sequence
from datetime import date, datetime
from functools import cache
from pathlib import Path
from typing import Any

from hub.questions.finding import Phrase
from kg_store.people import Person
from kg_store.values import PartialDate

MOST_LISTED = 8
_UNITS = (("year", 31_557_600), ("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))
_NEAR_DAYS = {-1: "yesterday", 0: "today", 1: "tomorrow"}
_DONE = {"on": "turned on", "off": "turned off", "open": "opened", None: "changed"}
_VERBS = {"be": ("is", "are"), "was": ("was", "were")}
_NAMELESS = {"stranger": "a stranger", "anyone": "anyone", "someone": "someone whose face I couldn't see"}


@cache
def _sentences() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("wording.toml").read_text(encoding="utf-8"))


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {'people' if noun == 'person' else noun + 's'}"


def _length(seconds: float) -> str:
    left = round(seconds)
    parts: list[tuple[int, str]] = []
    for unit, size in _UNITS:
        count, left = divmod(left, size)
        if count or parts:
            parts.append((count, unit))
    return " and ".join(_counted(*part) for part in parts[:2] if part[0]) or "0 seconds"


class Speaker(string.Formatter):
    """Fills in blanks. `{at:moment}` names the method that words the value; lists become "a, b and c"."""

    def __init__(self, now: datetime) -> None:
        self._now = now

    def sentences(self, phrases: Sequence[Phrase]) -> str:
        said = (self._phrase(phrase) for phrase in phrases)
        return " ".join(text[0].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".") for text in said)

    def _phrase(self, phrase: Phrase) -> str:
        template: Any = _sentences()
        for part in phrase.key.split("."):
            template = template[part]
        return (
            " ".join(self.format(template, **phrase.blanks).split())
            .replace(" .", ".")
            .replace("..", ".")
            .replace(" ,", ",")
            .replace(" :", ":")
        )

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec in _VERBS:
            return _VERBS[format_spec][len(value) != 1]
        if isinstance(value, list | tuple):
            items = [self.format_field(item, format_spec.removeprefix("or")) for item in value[:MOST_LISTED]]
            items += [f"{len(value) - MOST_LISTED} more"] * (len(value) > MOST_LISTED)
            last = " or " if format_spec == "or" else " and "
            return last.join(filter(None, (", ".join(items[:-1]), *items[-1:])))
        if format_spec.startswith("#"):
            return _counted(value, format_spec[1:])
        if format_spec.isalpha():
            return str(getattr(self, f"_{format_spec}")(value))
        if isinstance(value, Phrase):
            return self._phrase(value)
        return value.name if isinstance(value, Person) else "" if value is None else format(value, format_spec)

    @staticmethod
    def _who(who: Person | str) -> str:
        return who.name if isinstance(who, Person) else _NAMELESS[who]

    @staticmethod
    def _the(name: str) -> str:
        return name if "'s " in name.replace("’", "'") or name.lower().startswith("the ") else f"the {name}"

    @staticmethod
    def _a(noun: str) -> str:
        return f"{'an' if noun[:1].lower() in 'aeiou' else 'a'} {noun}"

    def _in(self, room: str | None) -> str:
        return f"in {self._the(room)}" if room else "at home"

    @staticmethod
    def _done(state: str | None) -> str:
        return _DONE.get(state) or (str(state) if str(state).endswith("ed") else f"set to {state}")

    @staticmethod
    def _times(count: int) -> str:
        return {1: "once", 2: "twice"}.get(count, f"{count} times")

    _length = staticmethod(_length)

    def _day(self, day: date) -> str:
        ahead = (day - self._now.date()).days
        if ahead in _NEAR_DAYS:
            return _NEAR_DAYS[ahead]
        if abs(ahead) < 7:
            return f"on {day:%A}"
        return f"on {day:%A}, {day.day} {day:%B}" + f" {day.year}" * (day.year != self._now.year)

    def _moment(self, at: float) -> str:
        moment = datetime.fromtimestamp(at, self._now.tzinfo)
        is_today_so_far = moment.date() == self._now.date() and at <= self._now.timestamp()
        return f"at {moment:%H:%M}" + ("" if is_today_so_far else f" {self._day(moment.date())}")

    @staticmethod
    def _date(stated: PartialDate) -> str:
        month = f"{date(2000, stated.month, 1):%B}" if stated.month else None
        return (
            f"{'on' if stated.day else 'in'} {' '.join(str(part) for part in (stated.day, month, stated.year) if part)}"
        )
