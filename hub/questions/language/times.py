"""Joins the pieces of a time expression into a span, in the household's zone.

Days and hours are wall-clock times, so the day of a clock change has 23 or 25 hours. Lengths are real seconds.
"""

import dataclasses
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from hub.questions.language.lexicon import table, word_set
from hub.questions.language.time_phrases import DAY, Clock, Days, Hours, Length, Piece, piece_at
from hub.questions.language.tokens import Token, merge, positions, reach_back, text_at
from hub.questions.query import Span, When

_BOUNDS = {"since", "after", "before", "until", "till", "by", "between", "from", "and", "to"}
_HALVES = ("early", "late")
# The hour at which a part of the day turns from early to late, by the hour at which it ends.
_LATE_FROM = {12: 9, 18: 15, 24: 21, 30: 22}
_TOLERANCE_S = {"at": 600, "around": 1800}
_HORIZON_S = 366 * 86400
_LONG_AGO = -2e9


@dataclass(frozen=True)
class _Part:
    piece: Piece
    bound: str | None
    loose: bool
    half: str | None


def mark_times(tokens: list[Token], text: str, now: datetime) -> When | None:
    """Replaces the time expression with one TIME token, wherever its pieces stand."""
    for start, end, _ in reversed(list(table("now").scan(tokens))):
        if end - start < len(tokens):
            del tokens[start:end]
    parts: list[_Part] = []
    said: list[str] = []
    no_time = word_set("asking") | word_set("auxiliaries") | word_set("reported_actions")
    for index in positions(tokens, lambda token: token.text not in no_time):
        if not (found := piece_at(tokens, index, now)):
            continue
        start = reach_back(tokens, index, {"the", "a"}, {"about", "around"}, word_set("before_times"))
        start += tokens[start].text == "on" and _on_is_a_state(tokens, start)
        if tokens[start].text in _HALVES:  # "in the early evening"
            start = reach_back(tokens, start, {"the"}, {"in", "during"})
        elif isinstance(found[1], Hours):  # "early in the evening"
            start = reach_back(tokens, start, _HALVES)
        half = next((token.text for token in tokens[start:index] if token.text in _HALVES), None)
        bound = text_at(tokens, start - 1)
        opened = any(part.bound in ("between", "from") for part in parts)
        has_bound = bound in _BOUNDS and (opened or bound not in ("and", "to"))
        loose = any(token.text in ("about", "around") for token in tokens[start:index])
        start, end = start - has_bound, found[0] + (text_at(tokens, found[0]) in ("'s", "ish"))
        parts.append(_Part(found[1], bound if has_bound else None, loose, half))
        said.append(text[tokens[start].start : tokens[end - 1].end])
        merge(tokens, start, end, "TIME")
    if not parts:
        return None
    for index in [n for n, token in enumerate(tokens) if token.text == "TIME"][:0:-1]:
        if text_at(tokens, index - 1) not in ("and", "or"):  # two times are not one, so the second stays in sight
            del tokens[index]
    words = " ".join(said)
    first, second = (
        When(_span(parts, now, False, flip), _span(parts, now, True, flip), words) for flip in (False, True)
    )
    return first if first == second else dataclasses.replace(first, other=second)


def _on_is_a_state(tokens: list[Token], index: int) -> bool:
    """In "turned it on Friday" and "was it on yesterday", the "on" is not part of the time."""
    earlier = {token.text for token in tokens[:index]}
    is_dated = table("weekdays").match(tokens, index + 1) or table("months").match(tokens, index + 1)
    takes_on = is_dated or text_at(tokens, index + 1) in ("the", "weekend") or text_at(tokens, index + 1)[0].isdigit()
    return not takes_on or bool(earlier & word_set("switching") and not earlier & {"on", "off", "out"})


def _first[P: (Days, Hours, Clock, Length)](parts: list[_Part], kind: type[P]) -> P | None:
    return next((part.piece for part in parts if isinstance(part.piece, kind)), None)


def _wall(day: date, minutes: int, now: datetime) -> float:
    return (datetime.combine(day, time(), now.tzinfo) + timedelta(minutes=minutes)).timestamp()


def _span(parts: list[_Part], now: datetime, ahead: bool, flip: bool) -> Span:
    closer = next((n for n, part in enumerate(parts) if n and part.bound in ("and", "to", "until", "till")), None)
    if closer:
        return _range(parts[:closer], parts[closer:], now, ahead, flip)
    bounded = next((part for part in parts if part.bound), None)
    span = _plain(parts, now, ahead, flip)
    if bounded is None or (bounded.bound == "from" and span.point is None):
        return span
    start, end = (span.start, span.end) if span.point is None else (span.point, span.point)
    # "After six yesterday" stays within yesterday; "after Friday" does not stay within Friday.
    outer = [part for part in parts if isinstance(part.piece, Days) and part is not bounded]
    within = _plain(outer, now, ahead, flip) if outer else None
    if within is None and isinstance(bounded.piece, Clock | Hours):
        day = datetime.fromtimestamp(start - 1, now.tzinfo).date()
        within = Span(_wall(day, 0, now), _wall(day, 24 * 60, now))
    moment = now.timestamp()
    if bounded.bound == "since":
        return Span(start, max(start, moment))
    if bounded.bound in ("after", "from"):
        return Span(
            end, max(end, within.end + 6 * 3600 * (end >= within.end)) if within else max(end, moment) + _HORIZON_S
        )
    limit = start if bounded.bound == "before" else end
    return Span(within.start if within else moment if ahead else _LONG_AGO, limit)


def _range(opening: list[_Part], closing: list[_Part], now: datetime, ahead: bool, flip: bool) -> Span:
    """Between two times. Each end borrows the day, the part of the day and am or pm from the other."""

    def completed(own: list[_Part], other: list[_Part]) -> list[_Part]:
        kinds = {type(part.piece) for part in own}
        lends = (Days, Hours) if Clock in kinds else (Days,)
        return own + [part for part in other if isinstance(part.piece, lends) and type(part.piece) not in kinds]

    last = _plain(completed(closing, opening), now, ahead, flip)
    end = last.end if last.point is None else last.point
    clock = _first(opening, Clock)
    if clock and last.point is not None and not (_first(opening, Days) and _first(closing, Days)):
        day = datetime.fromtimestamp(end, now.tzinfo).date()
        halves = (0, 720) if clock.either_half else (0,)
        starts = [_wall(day - DAY * back, clock.minutes + half, now) for back in (0, 1) for half in halves]
        return Span(max(start for start in starts if start < end), end)
    first = _plain(completed(opening, closing), now, ahead, flip)
    start = first.start if first.point is None else first.point
    return Span(start - 7 * 86400 * (start >= end), end)


def _plain(parts: list[_Part], now: datetime, ahead: bool, flip: bool) -> Span:
    moment = now.timestamp()
    if length := _first(parts, Length):
        far = moment + length.seconds
        tolerance = max(60.0, -length.seconds / 4)
        return Span(far - tolerance, far + tolerance, far) if length.ago else Span(min(far, moment), max(far, moment))
    days, clock = _first(parts, Days), _first(parts, Clock)
    hours = _first(parts, Hours) or (days.hours if days else None)
    today = now.date()
    around_now = [today, today + DAY] if ahead else [today, today - DAY]
    first, last = (days.future if ahead else days.past) if days else (today, today)
    if clock:
        readings = _readings(clock, hours)
        points = [_wall(day, minutes, now) for day in ([first] if days else around_now) for minutes in readings]
        on_its_side = [point for point in points if (point >= moment) == ahead] or points
        if not days:
            on_its_side.sort(key=lambda point: abs(point - moment))
        point = on_its_side[min(flip, len(readings) - 1, len(on_its_side) - 1)]
        tolerance = _TOLERANCE_S["around" if any(part.loose for part in parts) else "at"]
        return Span(point - tolerance, point + tolerance, point)
    if hours:
        hours = _narrowed(hours, next((part.half for part in parts if part.half), None))
        if not days and not ahead and _wall(today, hours.first * 60, now) > moment:
            first = last = today - DAY
        return Span(_wall(first, hours.first * 60, now), _wall(last, hours.last * 60, now))
    return Span(_wall(first, 0, now), _wall(last + DAY, 0, now))


def _narrowed(hours: Hours, half: str | None) -> Hours:
    if not half or not (turn := _LATE_FROM.get(hours.last)):
        return hours
    return Hours(hours.first, turn) if half == "early" else Hours(turn, hours.last)


def _readings(clock: Clock, hours: Hours | None) -> list[int]:
    """The minutes since midnight that an hour may stand for, the likelier first."""
    halves = [clock.minutes, clock.minutes + 720] if clock.either_half else [clock.minutes]
    if hours:
        late = [minutes + 1440 for minutes in halves] + [1440] * (clock.minutes == 720)
        fitting = [minutes for minutes in halves + late if hours.first * 60 <= minutes <= hours.last * 60]
        return fitting[:1] or [min(halves, key=lambda minutes: abs(minutes - hours.first * 60))]
    return halves[::-1] if clock.minutes < 7 * 60 else halves
