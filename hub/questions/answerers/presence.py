"""Who is, or was, where."""

from dataclasses import replace

from devices.answer import Certainty
from hub.questions.answerers.bounds import with_bounds
from hub.questions.answerers.company import company, eligible_stays, have_met, present
from hub.questions.answerers.stays import MOST_STAYS, SAME_VISIT_S, Search, visits
from hub.questions.finding import Finding, Phrase, Unanswerable, naming, say, yes_or_no
from hub.questions.situation import Situation, split_who
from kg_store.history.presence import Presence


def _who(here: Situation) -> Finding:
    cues = here.query.cues
    if "away" in cues and not here.query.room and not here.query.subjects:
        raise Unanswerable("presence.away")
    search = Search.of(here)
    if search.room is None and search.is_now and not search.people and "see" in cues and "home" not in cues:
        search = replace(search, room=here.own_room)
    search = search.ever() if cues & {"leave", "arrive"} else search
    stays = present(search)
    everyone = list({stay.who or stay.id: here.who(stay) for stay in stays[::-1]}.values())
    people, others = split_who(everyone)
    if here.query.form == "count":
        if not search.is_now:  # the same stranger may have come twice
            everyone = [*people, *(everyone.count("stranger") * ["stranger"] or others)]
        phrase = search.say("count", count=len(everyone), who=everyone) if everyone else _nobody(search)
        sure = search.is_now or not others
        return Finding(
            phrase, str(len(everyone)), "likely" if sure else "possible", search.evidence(stays) or search.watching()
        )
    if not stays:
        return Finding(
            _nobody(search), "nobody", "likely" if search.room or search.people else "possible", search.watching()
        )
    return naming(search.saw(stays), people, "likely", search.evidence(stays), others)


def _nobody(search: Search) -> Phrase:
    if search.people and not search.is_among:
        return search.say("nobody_else")
    return search.say(("absent" if search.wanted != ["anyone"] else "nobody") + ("_now" if search.is_now else "_then"))


def _whether(here: Situation) -> Finding:
    search, cues = Search.of(here), here.query.cues
    if "ongoing" in cues or ("arrive" in cues and "home" in cues and not search.span):
        search = replace(search, latest=search.latest and "home" not in cues)
    if search.people and "foremost" in cues and (foremost := present(replace(search.ever(), people=[]))):
        if any(stay.kind == "someone" for stay in foremost):
            raise Unanswerable("presence.unidentified", search.evidence(foremost), room=search.room)
        truth = any(here.who(stay) in search.people for stay in foremost)
        return yes_or_no(truth, search.saw(foremost), "likely", search.evidence(foremost))
    asks_for_company = "else" in cues or {"anyone", "with"} <= cues
    if search.people and (asks_for_company or "alone" in cues):
        others = company(search)
        reason = search.saw(others) if others else search.say("nobody_else")
        return yes_or_no(bool(others) == asks_for_company, reason, "likely", search.evidence(others))
    stays = eligible_stays(here, search.stays(20 if len(search.people) < 2 and not here.query.excluded else MOST_STAYS))
    inverted = "empty" in cues or (bool(cues & {"away", "leave"}) and search.is_now)
    missing = [person for person in search.people if all(stay.who != person.id for stay in stays)]
    if stays and (not missing or cues & {"anyone", "either", "or"}):
        apart = "together" in cues and len(search.people) > 1 and not have_met(stays)
        return yes_or_no(not inverted and not apart, search.saw(stays), "likely", search.evidence(stays))
    if not missing:
        return yes_or_no(
            inverted, _nobody(search), "likely" if search.room or search.span else "possible", search.watching()
        )
    search = replace(search, people=missing)
    if search.is_now and (elsewhere := replace(search, room=None).stays()):
        return yes_or_no(inverted, search.saw(elsewhere), "likely", search.evidence(elsewhere))
    if search.is_now and search.room is None:
        return _where(here, search)
    evidence = search.watching()
    unnamed = {stay.kind for stay in replace(search, people=[]).stays(200) if not stay.who}
    faceless = any(person.id not in here.directory.with_faces for person in missing)
    if (faceless and (unnamed or not search.room)) or ("someone" in unnamed and search.is_now):
        raise search.never() if faceless else Unanswerable("presence.unidentified", evidence, room=search.room)
    reason = search.say("absent_now" if search.is_now else "absent_then")
    return yes_or_no(inverted, reason, "possible" if "someone" in unnamed else "likely", evidence)


def _where(here: Situation, search: Search | None = None) -> Finding:
    search = search or replace(Search.of(here), room=None)
    if not search.people and "empty" in here.query.cues:
        rooms = [room for room in here.household.rooms if _seen_empty(replace(search, room=room))]
        return Finding(say("presence.empty_rooms", rooms=rooms), ", ".join(rooms) or None, "likely", search.watching())
    if search.latest or "last" in here.query.cues:
        stay = search.stay_meant()
        phrase = search.say("last_seen", who=here.who(stay), room=stay.room, at=stay.last_seen)
        return Finding(phrase, stay.room, "likely", search.evidence([stay]))
    if stays := search.stays():
        places = list({(stay.who, stay.room): stay for stay in stays[::-1]}.values())
        phrases = [search.say("rooms", who=here.who(stay), room=stay.room) for stay in places]
        phrase = (
            search.saw(stays)
            if len(places) == 1
            else search.say("list_now" if search.is_now else "list", places=phrases)
        )
        return Finding(phrase, ", ".join(dict.fromkeys(stay.room for stay in places)), "likely", search.evidence(stays))
    if search.span or not search.people:
        raise search.never()
    stay = search.stay_meant()
    return Finding(
        search.say("lost", who=here.who(stay), room=stay.room, at=stay.last_seen), evidence=search.evidence([stay])
    )


def _seen_empty(search: Search) -> bool:
    here = search.here
    return not search.stays() and any(
        here.graph.history.watches.covers(one, here.now) for one in here.cameras_in(search.room)
    )


def _when(here: Situation) -> Finding:
    search, cues = Search.of(here), here.query.cues
    if "empty" in cues:
        raise Unanswerable("other")
    stay = search.stay_meant()
    if "leave" in cues and "arrive" not in cues:
        if stay.end is None:
            return Finding(search.saw([stay]), evidence=search.evidence([stay]))
        key, at = "left", stay.end
    elif cues & {"arrive", "first", "since"} or not (cues & {"last", "sighted"} or here.query.form == "distance"):
        key, at = "arrived", stay.start
    else:
        key, at = "last_seen", stay.last_seen
    if "home" in cues and key != "last_seen":  # a camera sees rooms, not the way home
        here.doubt("possible")
    phrase = search.say(key, who=here.who(stay), room=stay.room, at=at)
    if here.query.form == "distance":
        return Finding(
            say("presence.ago", sighting=phrase, seconds=here.now - at),
            str(round(here.now - at)),
            "likely",
            search.evidence([stay]),
        )
    return Finding(phrase, here.stamp(at), "likely", search.evidence([stay]))


def _duration(here: Situation) -> Finding:
    search = Search.of(here)
    stay = search.stay_meant()
    if here.query.cues & {"empty", "away"}:
        if stay.end is None:
            return Finding(search.saw([stay]), evidence=search.evidence([stay]))
        seconds = here.now - stay.end
        return Finding(
            search.say("empty_for", seconds=seconds), str(round(seconds)), "possible", search.evidence([stay])
        )
    if search.span:
        stays = search.all_stays()
        seconds = search.seconds(stays)
    else:
        stays = replace(search.ever(), room=stay.room).stays(50)
        since, until = visits(stays, here.now, SAME_VISIT_S)[-1]
        stays, seconds = [one for one in stays if one.start >= since], until - since
    room = search.room if search.span else stay.room
    phrase = search.say("staying" if stay.end is None and not search.span else "stayed", room=room, seconds=seconds)
    return Finding(phrase, str(round(seconds)), "likely", search.evidence(stays))


def _times(here: Situation) -> Finding:
    search = Search.of(here).ever()
    stays = eligible_stays(here, search.all_stays())
    if not stays and any(person.id not in here.directory.with_faces for person in search.people):
        raise search.never()
    count = len(visits(stays, here.now, SAME_VISIT_S))
    return Finding(search.say("visits", count=count), str(count), "likely", search.evidence(stays) or search.watching())


def _most(here: Situation) -> Finding:
    search = Search.of(here).ever()
    stays = [stay for stay in eligible_stays(here, search.all_stays()) if stay.who]
    by_room = len(search.people) == 1
    groups: dict[str, list[Presence]] = {}
    for stay in stays:
        groups.setdefault(stay.room if by_room else str(stay.who), []).append(stay)
    if not groups:
        raise search.never()
    totals = {key: round(search.seconds(group)) for key, group in groups.items()}
    seconds = max(totals.values())
    leaders = [key for key, total in totals.items() if total == seconds]
    evidence = search.evidence([stay for key in leaders for stay in groups[key]])
    certainty: Certainty = "likely" if len(leaders) == 1 else "possible"
    if by_room:
        phrase = search.say("longest_room", rooms=leaders, seconds=seconds)
        return Finding(phrase, ", ".join(leaders), certainty, evidence)
    people = here.graph.people.several(leaders)
    return naming(search.say("longest", who=people, seconds=seconds), people, certainty, evidence)


ANSWERERS = with_bounds(
    {
        "who": _who,
        "count": _who,
        "whether": _whether,
        "did": _whether,
        "where": _where,
        "when": _when,
        "distance": _when,
        "duration": _duration,
        "times": _times,
        "rank": _most,
    }
)
