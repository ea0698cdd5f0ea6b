"""Reads single pieces of a time expression: a day, a part of the day, an hour, a length of time."""

import calendar
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple

from hub.questions.language.lexicon import table, word_set
from hub.questions.language.tokens import Token, text_at

DAY = timedelta(days=1)
_STEP = {"last": -1, "previous": -1, "this": 0, "next": 1, "coming": 1}
_BEFORE_A_MONTH = {"in", "during", "since", "until", "before", "after", "of", *_STEP}
_BEFORE_AN_HOUR = {"at", "around", "about", "since", "before", "after", "until", "till", "between", "from", "by"}
_MINUTES_PAST = {"half": 30, "quarter": 15}
_PARTS_OF_A_DECADE = {"early": (0, 4), "mid": (3, 7), "late": (5, 9)}


@dataclass(frozen=True)
class Days:
    """Whole days, as first and last, when looking back and when looking ahead."""

    past: tuple[date, date]
    future: tuple[date, date]
    hours: Hours | None = None


@dataclass(frozen=True)
class Hours:
    first: int
    last: int


@dataclass(frozen=True)
class Clock:
    minutes: int
    either_half: bool
    """Said without am or pm."""


@dataclass(frozen=True)
class Length:
    """Seconds from now: negative for "the last hour". With `ago`, only the far end is meant."""

    seconds: float
    ago: bool = False


Piece = Days | Hours | Clock | Length
Found = tuple[int, Piece] | None


def number_at(tokens: Sequence[Token], start: int) -> tuple[int, int] | None:
    """The end and value of a number in digits or words."""
    text = text_at(tokens, start)
    if text.isascii() and text.isdigit() and len(text) < 7:
        return start + 1, int(text)
    return _spelt(tokens, start, "numbers")


def _spelt(tokens: Sequence[Token], start: int, kind: str) -> tuple[int, int] | None:
    tens = table("numbers").match(tokens, start)
    if tens and int(tens[1]) >= 20 and (ones := table(kind).match(tokens, tens[0])) and 0 < int(ones[1]) < 10:
        return ones[0], int(tens[1]) + int(ones[1])
    found = table(kind).match(tokens, start)
    return (found[0], int(found[1])) if found else None


def _ordinal_at(tokens: Sequence[Token], start: int) -> tuple[int, int] | None:
    if text_at(tokens, start + 1) in ("st", "nd", "rd", "th") and (number := number_at(tokens, start)):
        return start + 2, number[1]
    return _spelt(tokens, start, "ordinals")


def _year_at(tokens: Sequence[Token], start: int) -> int | None:
    number = number_at(tokens, start)
    return number[1] if number and 1900 <= number[1] <= 2200 else None


def decade_at(tokens: Sequence[Token], start: int) -> tuple[int, int] | None:
    """The end and first number of "eighties", "80s" or "1980s"."""
    if spelt := table("decades").match(tokens, start):
        return spelt[0], int(spelt[1])
    number = number_at(tokens, start)
    is_decade = number and number[1] % 10 == 0 and text_at(tokens, number[0]) in ("s", "'s")
    return (number[0] + 1, number[1]) if number and is_decade else None


def _day(day: date, hours: Hours | None = None) -> Days:
    return Days((day, day), (day, day), hours)


def _month(year: int, month: int) -> tuple[date, date]:
    year, month = year + (month - 1) // 12, (month - 1) % 12 + 1
    return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1])


def _nearest(choices: Sequence[tuple[date, date]], today: date, step: int | None = None) -> Days | None:
    """Of a recurring span, the latest that has begun and the first that is not over. "Last" and "next" skip today's."""
    past = [span for span in choices if (span[1] < today if step == -1 else span[0] <= today)]
    future = [span for span in choices if (span[0] > today if step == 1 else span[1] >= today)]
    if not (past and future):
        return None
    return Days(future[0] if step == 1 else past[-1], past[-1] if step == -1 else future[0])


def _dates(years_and_months: Sequence[tuple[int, int]], day: int) -> list[tuple[date, date]]:
    months = (_month(*month) for month in years_and_months)
    return [(first.replace(day=day),) * 2 for first, last in months if 1 <= day <= last.day]


def _named_day(tokens: Sequence[Token], start: int, now: datetime) -> Found:
    today = now.date()
    if night := table("nights").match(tokens, start):
        goes_back = night[1] == "last" or now.hour < 5
        return night[0], _day(today - DAY * goes_back, Hours(18 if night[1] == "last" else 17, 30))
    if (found := table("days").match(tokens, start)) and (
        tokens[found[0] - 1].text != "this" or table("day_parts").match(tokens, found[0])
    ):
        return found[0], _day(today + DAY * int(found[1]))
    if holiday := table("holidays").match(tokens, start):
        month, number = map(int, holiday[1].split())
        days = _nearest(_dates([(today.year + n, month) for n in (-1, 0, 1)], number), today)
        return (holiday[0], days) if days else None
    with contextlib.suppress(ValueError):
        if "-" in tokens[start].text and 1900 <= (day := date.fromisoformat(tokens[start].text)).year <= 2200:
            return start + 1, _day(day)
    return None


def _recurring(tokens: Sequence[Token], start: int, now: datetime) -> Found:
    """A weekday, weekend, week, month or year, perhaps after "last", "this" or "next"."""
    today, step = now.date(), _STEP.get(tokens[start].text)
    at = start + (step is not None)
    if step == 0 and text_at(tokens, at) in ("coming", "past"):
        at, step = at + 1, 1 if tokens[at].text == "coming" else -1
    word, monday = text_at(tokens, at), today - DAY * today.weekday()
    weeks = [monday + DAY * 7 * n for n in range(-2, 3)]
    days = None
    if weekday := table("weekdays").get([word]):
        days = _nearest([(week + DAY * int(weekday),) * 2 for week in weeks], today, step)
        if text_at(tokens, at + 2) == "week" and (shift := _STEP.get(text_at(tokens, at + 1))) is not None:
            return at + 3, _day(monday + DAY * (7 * shift + int(weekday)))
    elif word == "weekend":
        days = _nearest([(week + DAY * 5, week + DAY * 6) for week in weeks], today, step)
    elif step is not None:
        span = {
            "week": (weeks[2 + step], weeks[2 + step] + DAY * 6),
            "month": _month(today.year, today.month + step),
            "year": (date(today.year + step, 1, 1), date(today.year + step, 12, 31)),
        }.get(word)
        days = span and Days(span, span)
    return (at + 1, days) if days else None


def _date(tokens: Sequence[Token], start: int, now: datetime) -> Found:
    """The 3rd of May 2026, May 3, the 3rd, in May, in 2026."""
    today, before = now.date(), text_at(tokens, start - 1)
    step = _STEP.get(tokens[start].text)
    day = _ordinal_at(tokens, start) or number_at(tokens, start)
    at = day[0] + (text_at(tokens, day[0]) == "of") if day else start + (step is not None)
    month = table("months").get([text_at(tokens, at)])
    if not month:
        if (year := _year_at(tokens, start)) and before in _BEFORE_A_MONTH:
            span = (date(year, 1, 1), date(year, 12, 31))
            return start + 1, Days(span, span)
        ordinal = _ordinal_at(tokens, start)
        if ordinal and before == "the" and text_at(tokens, start - 2) in ("on", "since", "until", "for"):
            days = _nearest(_dates([(today.year, today.month + n) for n in range(-2, 3)], ordinal[1]), today)
            return (ordinal[0], days) if days and text_at(tokens, ordinal[0]) not in ("floor", "day") else None
        return None
    end = at + 1
    if not day and not _year_at(tokens, end):
        after = end + (text_at(tokens, end) == "the")
        day = _ordinal_at(tokens, after) or number_at(tokens, after)
        end = day[0] if day else end
    year = _year_at(tokens, end)
    # "May" and "June" are also names, and "may" is a verb.
    if not (day or year or step is not None or before in _BEFORE_A_MONTH - {"of"}) or text_at(tokens, end) == "'s":
        return None
    months = [(y, int(month)) for y in ([year] if year else range(today.year - 4, today.year + 5))]
    choices = _dates(months, day[1]) if day else [_month(*one) for one in months]
    days = Days(choices[0], choices[0]) if year and choices else _nearest(choices, today, step)
    return (end + bool(year), days) if days else None


def _decade(tokens: Sequence[Token], start: int, now: datetime) -> Found:
    """The eighties, the late 1990s."""
    part = _PARTS_OF_A_DECADE.get(tokens[start].text)
    found = decade_at(tokens, start + bool(part)) if text_at(tokens, start - 1) == "the" else None
    if not found or not (found[1] < 100 or 1900 <= found[1] <= 2200):
        return None
    year = found[1] if found[1] >= 100 else now.year - (now.year - found[1]) % 100
    first, last = part or (0, 9)
    span = (date(year + first, 1, 1), date(year + last, 12, 31))
    return found[0], Days(span, span)


class Measured(NamedTuple):
    end: int
    seconds: float
    counted: bool


def length_at(tokens: Sequence[Token], at: int) -> Measured | None:
    """An hour, half an hour, two and a half days, or a unit alone."""
    count = (at + 1, 1) if text_at(tokens, at) in word_set("articles") - {"the"} else None
    count = number_at(tokens, at) or count
    half = [token.text for token in tokens[count[0] : count[0] + 3]] == ["and", "a", "half"] if count else False
    unit = table("units").match(tokens, count[0] + 3 * half if count else at)
    return Measured(unit[0], int(unit[1]) * (count[1] + half / 2 if count else 1), bool(count)) if unit else None


def _length(tokens: Sequence[Token], start: int, now: datetime) -> Found:
    """The last two hours, the next 3 days, ten minutes ago, in two days."""
    word, before = tokens[start].text, text_at(tokens, start - 1)
    sign = {"last": -1, "past": -1, "previous": -1, "next": 1, "coming": 1}.get(word, 0)
    found = length_at(tokens, start + abs(sign))
    if not found or found.seconds > 100 * 366 * 86400:
        return None
    end, seconds, count = found
    if sign:  # "last week" is the calendar's, "the last week" counts back from now
        rolls = count or before == "the" or word == "past" or seconds < 86400
        return (end, Length(sign * seconds)) if rolls else None
    if text_at(tokens, end) in ("ago", "back", "earlier"):
        if not count and word != "half":
            return None
        if seconds < 86400:
            return end + 1, Length(-seconds, ago=True)
        return end + 1, _day(now.date() - timedelta(seconds=seconds))
    if count and before == "in" and seconds >= 86400:
        return end, _day(now.date() + timedelta(seconds=seconds))
    return None


def _day_part(tokens: Sequence[Token], start: int, _: datetime) -> Found:
    found = table("day_parts").match(tokens, start)
    if text_at(tokens, start - 1) in ("before", "after", "during", "around", "since"):
        found = found or table("meals").match(tokens, start)
    if not found or (text_at(tokens, found[0]) in ("light", "lights", "lamp")):  # "the night light"
        return None
    return found[0], Hours(*map(int, found[1].split()))


def _hour(tokens: Sequence[Token], start: int) -> tuple[int, int, bool] | None:
    """The end, the minutes since midnight, and whether the words can only be a time."""
    text = tokens[start].text
    if text in ("noon", "midday", "midnight"):
        return start + 1, 24 * 60 if text == "midnight" else 12 * 60, True
    hour, mark, minute = text.replace(".", ":").partition(":")
    if mark:
        return (start + 1, int(hour) * 60 + int(minute), True) if int(minute) < 60 else None
    first = (start + 1, _MINUTES_PAST[text]) if text in _MINUTES_PAST else number_at(tokens, start)
    if not first:
        return None
    link = text_at(tokens, first[0])
    if (link == "past" or (link == "to" and text == "quarter")) and (second := number_at(tokens, first[0] + 1)):
        return second[0], second[1] * 60 + (first[1] if link == "past" else -first[1]), True
    if text in _MINUTES_PAST:
        return None
    if (second := number_at(tokens, first[0])) and 10 <= second[1] < 60:
        return second[0], first[1] * 60 + second[1], False
    return first[0], first[1] * 60, False


def _clock(tokens: Sequence[Token], start: int, _: datetime) -> Found:
    if not (found := _hour(tokens, start)) or not 0 <= found[1] <= 24 * 60:
        return None
    end, minutes, sure = found
    if text_at(tokens, end) == "oclock":
        end, sure = end + 1, True
    if (half := text_at(tokens, end)) in ("am", "pm") and text_at(tokens, end + 1) != "i":
        return end + 1, Clock(minutes % 720 + 720 * (half == "pm"), either_half=False)
    before = text_at(tokens, start - 1)
    continues = before in ("and", "to") and text_at(tokens, start - 2) == "TIME"
    counts_something = table("units").match(tokens, end) or text_at(tokens, end) in ("of", "people", "times", "th")
    if not sure and (counts_something or not (before in _BEFORE_AN_HOUR or continues)):
        return None
    text = tokens[start].text
    return end, Clock(minutes, either_half=60 <= minutes < 720 and not text.startswith("0"))


def piece_at(tokens: Sequence[Token], start: int, now: datetime) -> Found:
    readers = (_named_day, _length, _recurring, _decade, _date, _day_part, _clock)
    return next(filter(None, (read(tokens, start, now) for read in readers)), None)
