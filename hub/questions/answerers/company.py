"""Picks the stays that answer "who?": in a room, with somebody, before or after them, coming or going."""

import math
from dataclasses import replace

from hub.questions.answerers.matching import eligible
from hub.questions.answerers.stays import Search
from hub.questions.situation import Situation
from kg_store.history.presence import Presence

TOGETHER_S = 2.0  # people who come or go within this of each other do so together


def eligible_stays(here: Situation, stays: list[Presence]) -> list[Presence]:
    may_be = eligible(here)
    return [stay for stay in stays if may_be(here.who(stay))] if may_be else stays


def _are_together(one: Presence, other: Presence) -> bool:
    overlap = max(one.start, other.start) <= min(one.end or math.inf, other.end or math.inf)
    return overlap and one.room == other.room and (one.who or one.id) != (other.who or other.id)


def have_met(stays: list[Presence]) -> bool:
    """Whether one of these people was in a room with each of the others."""
    count = len({stay.who for stay in stays})
    return any(len({other.who for other in stays if _are_together(stay, other)}) == count - 1 for stay in stays)


def company(search: Search) -> list[Presence]:
    """The others who were in the same room as the people named."""
    here, theirs = search.here, search.stays(1 if search.latest else 50)
    if not theirs:
        raise search.never()
    log, ids = here.graph.history.presence, {person.id for person in search.people}
    start, end = (search.span.start, search.span.end) if search.span else (0.0, here.now)
    together = (
        log.current(stay.room)
        if search.is_now
        else log.in_room(stay.room, max(stay.start, start), min(stay.end or end, end))
        for stay in theirs
    )
    here.evidence += search.evidence(theirs)
    found = [other for others in together for other in others if other.who not in ids]
    return eligible_stays(here, found) if here.query.excluded or here.query.conditions else found


def _neighbours(search: Search) -> list[Presence]:
    """Who was in the room just before, or just after, the person named."""
    theirs = search.stay_meant()
    others = [one for one in replace(search.ever(), people=[], room=theirs.room).stays(200) if one.who != theirs.who]
    if "before" in search.here.query.cues:
        return [one for one in others if one.start < theirs.start][:1]
    return [one for one in others if one.start > theirs.start][-1:]


def _passing(search: Search, leaving: bool) -> list[Presence]:
    """Who came, or who went. Somebody who was there all along did neither."""
    cues, span = search.here.query.cues, search.span
    stays = search.ever().all_stays() if span or "first" in cues else search.ever().stays(50)
    times = {stay: at for stay in eligible_stays(search.here, stays) if (at := stay.end if leaving else stay.start)}
    if span and span.point is None:
        times = {stay: at for stay, at in times.items() if span.start <= at < span.end}
    if not times or (span and not cues & {"first", "last"}):
        return list(times)
    moment = min(times.values()) if "first" in cues else max(times.values())
    return [stay for stay, at in times.items() if abs(at - moment) <= TOGETHER_S]


def present(search: Search) -> list[Presence]:
    cues = search.here.query.cues
    if search.people and cues & {"before", "after"}:
        return _neighbours(search)
    if search.people and not search.is_among:
        return company(search)
    if cues & {"leave", "arrive"}:
        return _passing(search, leaving="leave" in cues)
    stays = search.stays(20) if (search.latest or "last" in cues) and "first" not in cues else search.all_stays()
    if "alone" in cues:
        stays = [stay for stay in stays if not any(_are_together(stay, other) for other in stays)]
    stays = eligible_stays(search.here, stays)
    if stays and (search.latest or cues & {"first", "last"}):
        one = stays[-1] if "first" in cues else max(stays, key=lambda stay: stay.last_seen)
        moment = one.start if "first" in cues else one.last_seen
        return [
            stay
            for stay in stays
            if stay.room == one.room and stay.start - TOGETHER_S <= moment <= stay.last_seen + TOGETHER_S
        ]
    return stays
