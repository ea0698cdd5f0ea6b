"""The one stored form of dates, genders and languages, however a source spells them."""

import re
from calendar import month_name
from dataclasses import dataclass
from datetime import date, datetime

from kg_store.errors import StoreError
from kg_store.quads import Triple
from kg_store.text import fold, tidy
from kg_store.vocabulary import DATE_FIELDS, FIELDS, XSD

MAX_NAME_LENGTH = 200
MAX_VALUE_LENGTH = 10_000
_LEAP_YEAR = 2000
_PLACEHOLDER_YEARS = (0, 1604)  # what Android and Apple write for "no year"
_GENDERS = {
    **dict.fromkeys(("f", "female", "woman", "girl"), "female"),
    **dict.fromkeys(("m", "male", "man", "boy"), "male"),
    **dict.fromkeys(("u", "n", "unknown", "unspecified"), ""),
    "o": "other",
}
_TIME_OF_DAY = re.compile(r"(?<=\d)(T\d.*| \d\d?:\d\d.*|Z)$", re.IGNORECASE)
_DATE_FORMS = [
    re.compile(form)
    for form in (
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<year>\d{4})(?:[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?)?",
        r"--(?P<month>\d\d)-?(?P<day>\d\d)",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})?",
        r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[ -](?P<month>[a-z]{3,})\.?(?:,?[ -](?P<year>\d{4}))?",
        r"(?P<month>[a-z]{3,})\.? (?:(?P<day>\d\d?)(?:st|nd|rd|th)?\b,? ?)?(?P<year>\d{4})?",
    )
]


@dataclass(frozen=True, slots=True)
class PartialDate:
    """A date that may lack its year, or its day and month."""

    year: int | None
    month: int | None
    day: int | None

    @classmethod
    def parse(cls, text: str) -> PartialDate:
        plain = _TIME_OF_DAY.sub("", text.strip()).lower()
        if either := re.fullmatch(r"(\d\d?)[/-](\d\d?)[/-](\d{4})", plain):
            month, day = sorted((int(either[1]), int(either[2])))
            if month != day and day <= 12:
                raise StoreError(f"the date {text!r} could be day first or month first; write it as YYYY-MM-DD")
            plain = f"{either[3]}-{month}-{day}"
        for form in _DATE_FORMS:
            if match := form.fullmatch(plain):
                try:
                    return cls._from_parts(**match.groupdict())
                except ValueError:
                    break
        raise StoreError(f"{text[:40]!r} is not a date; write it as YYYY-MM-DD, or --MM-DD without the year")

    @classmethod
    def _from_parts(cls, month: str | None, day: str | None, year: str | None = None) -> PartialDate:
        if month and month.isalpha():
            month = str([name.lower().startswith(month) for name in month_name].index(True))
        known_year = int(year) if year and int(year) not in _PLACEHOLDER_YEARS else None
        if not known_year and not day:
            raise ValueError("neither a year nor a day")
        date(known_year or _LEAP_YEAR, int(month or 1), int(day or 1))
        return cls(known_year, int(month) if month else None, int(day) if day else None)

    @property
    def full(self) -> date | None:
        return date(self.year, self.month, self.day) if self.year and self.month and self.day else None

    def agrees_with(self, other: PartialDate) -> bool:
        parts = ((self.year, other.year), (self.month, other.month), (self.day, other.day))
        return all(mine is None or theirs is None or mine == theirs for mine, theirs in parts)

    @property
    def datatype(self) -> str:
        return XSD + ("date" if self.full else "gMonthDay" if self.day else "gYearMonth" if self.month else "gYear")

    def __str__(self) -> str:
        year = f"{self.year:04}" if self.year else "-"
        return year + "".join(f"-{part:02}" for part in (self.month, self.day) if part)


def _language_name(text: str) -> str:
    if not (tag := re.fullmatch(r"([a-z]{2,3})(?:[-_][a-z0-9]{2,8})*", text.lower())):
        return text[:1].upper() + text[1:]
    from babel import Locale

    return str(Locale("en").languages.get(tag[1], text))


def predicate_of(field: str) -> str:
    if field not in FIELDS:
        raise StoreError(f"There is no fact called {field!r}. The facts are: {', '.join(FIELDS)}.")
    return FIELDS[field]


def clean(field: str, value: str) -> str:
    """The stored form of a value; empty if it says nothing."""
    limit = MAX_NAME_LENGTH if field.endswith("name") else MAX_VALUE_LENGTH
    if len(value) > limit:
        raise StoreError(f"the {field.replace('_', ' ')} is longer than {limit} characters")
    if not (value := tidy(value)):
        return ""
    if field in DATE_FIELDS:
        return str(PartialDate.parse(value))
    if field == "gender":
        return _GENDERS.get(fold(value), value.lower())
    if field == "language":
        return _language_name(value)
    return value.lower() if field == "species" else value


def clean_name(name: str) -> str:
    name = clean("name", name)
    if not any(character.isalnum() for character in name):
        raise StoreError("the name is empty, or has no letter in it")
    return name


def moment_triple(subject: str, predicate: str, moment: date) -> Triple:
    return Triple(
        subject, predicate, moment.isoformat(), XSD + ("dateTime" if isinstance(moment, datetime) else "date")
    )


def fact_triple(subject: str, field: str, cleaned: str) -> Triple:
    return Triple(subject, FIELDS[field], cleaned, PartialDate.parse(cleaned).datatype if field in DATE_FIELDS else "")
