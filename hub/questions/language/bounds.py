"""Reads what a yes-or-no question holds a measure against: "for more than an hour", "twice", "all night"."""

import math
import re
from collections.abc import Sequence

from hub.questions.language.lexicon import table, word_set
from hub.questions.language.time_phrases import length_at, number_at
from hub.questions.language.tokens import Token, text_at
from hub.questions.query import Bound, Form

_TIMES = {"once": 1, "twice": 2, "thrice": 3}
_PEOPLE = ("people", "persons", "person")
_LONGEST_S = 30 * 86_400  # "over 30 years" is an age


def take_bound(tokens: list[Token], text: str) -> Bound | None:
    """Removes the bound, which leaves a plain question. One on people stays, as it says what the question is about."""
    if text_at(tokens, 0) not in word_set("auxiliaries") | {"who", "which"}:
        return None
    for start in range(1, len(tokens)):
        at = start + (tokens[start].text == "for")
        at, kind = table("bounds").match(tokens, at) or (at, "least" if at > start else "exactly")
        if not (found := _measure_at(tokens, at, kind)):
            continue
        end, form, size = found
        words = text[tokens[start].start : tokens[end - 1].end]
        if form != "count":
            del tokens[start:end]
        ranges = {"more": (size + 1, math.inf), "least": (size, math.inf), "less": (0, size - 1), "most": (0, size)}
        return Bound(form, words, *ranges.get(kind, (size, size)))
    return _take_throughout(tokens, text)


def _measure_at(tokens: Sequence[Token], at: int, kind: str) -> tuple[int, Form, float] | None:
    word, number = text_at(tokens, at), number_at(tokens, at)
    if word in _TIMES and (word, kind) != ("once", "exactly"):
        return at + 1, "times", _TIMES[word]
    if number and (noun := text_at(tokens, number[0])) in ("times", *_PEOPLE):
        return number[0] + 1, "times" if noun == "times" else "count", number[1]
    length = length_at(tokens, at) if kind != "exactly" else None
    if not length or length.seconds >= _LONGEST_S:
        return None
    is_ago = text_at(tokens, length.end) == "ago"
    return length.end + is_ago, "distance" if is_ago else "duration", length.seconds


def _take_throughout(tokens: list[Token], text: str) -> Bound | None:
    """Leaves the period itself: "all night" becomes "night", and "all day" becomes "today"."""
    for start, end, _ in table("throughout").scan(tokens):
        period = text_at(tokens, end)
        is_this = period in ("day", "week", "month")
        if not (is_this or period in word_set("before_periods") or table("day_parts").get([period])):
            continue
        words, last = text[tokens[start].start : tokens[end].end], tokens[end]
        del tokens[start : end + 1 + (text_at(tokens, end + 1) == "long")]
        names_a_day = any(table("weekdays").get([one.text]) or one.text in word_set("before_periods") for one in tokens)
        kept = ([] if names_a_day else ["today"]) if period == "day" else ["this"] * is_this + [period]
        tokens[start:start] = [Token(word, last.start - n, last.end) for n, word in enumerate(kept[::-1])][::-1]
        return Bound(None, words, loose=period not in ("week", "month"))
    said = re.search(r"\bbeen\b.*\b(for the (last|past)\b[\w ]*)", text, re.IGNORECASE)
    return Bound(None, said[1]) if said else None
