"""The calendar: what is on, when and where."""

from functools import lru_cache
from itertools import chain

from rapidfuzz.distance import Prefix

from devices.answer import Evidence
from hub.questions.answerers import subjects
from hub.questions.answerers.bounds import with_bounds
from hub.questions.finding import Finding, Phrase, Unanswerable, naming, say, yes_or_no
from hub.questions.language.directory import content_words, nearest
from hub.questions.language.lexicon import word_set
from hub.questions.language.tokens import singular
from hub.questions.situation import Situation
from kg_store.calendar import Occurrence

DAY_S = 86_400
# Without a time in the question, the search widens step by step.
HORIZONS_S = (14 * DAY_S, 366 * DAY_S)
LONGEST_S = 10 * 366 * DAY_S
MOST_TOLD = 10


@lru_cache(maxsize=4096)
def _words(title: str, location: str | None) -> frozenset[str]:
    return frozenset(content_words(f"{title} {location or ''}"))


def _has(word: str, words: frozenset[str]) -> bool:
    """Swim counts for swimming, and dental for dentist."""
    if nearest(word, words):
        return True
    return any(Prefix.similarity(word, other) >= max(4, min(len(word), len(other)) - 2) for other in words)


def _keywords(here: Situation) -> list[str]:
    """A word that no title has is just wording, unless nothing else says which event is meant."""
    query = here.query
    named = [word for word in query.keywords if word not in map(singular, query.strange_words)]
    return named or ([] if query.when and query.form in ("what", "whether", "count") else list(query.keywords))


def _about(here: Situation, entries: list[Occurrence]) -> list[Occurrence]:
    keywords = _keywords(here)
    telling = [word for word in keywords if word not in word_set("plain_events")]
    entries = [one for one in entries if all(_has(word, _words(one.title, one.location)) for word in telling)]
    if not telling and here.query.form in ("what", "count"):
        return entries
    return [one for one in entries if all(_has(word, _words(one.title, None)) for word in keywords)] or entries


def _of_people(here: Situation, entries: list[Occurrence]) -> list[Occurrence]:
    """The calendar is the owner's, so all of it is theirs. Others have the entries that name them."""
    for ref in here.query.subjects:
        if ref.kind == "we":
            continue
        meant = subjects.people_of(here, [ref])
        people, names = {one.id for one in meant}, {word for one in meant for word in content_words(one.given_name)}
        theirs = [
            one for one in entries if people & set(one.people) or (not one.people and names & _words(one.title, None))
        ]
        if here.graph.people.owner() in people:
            own = [one for one in entries if one.hero is None or one.hero in people]
            entries = own if own and _keywords(here) else entries
        else:
            is_asker = ref.kind == "me" and not ref.hops
            entries = [one for one in entries if one in theirs or (is_asker and not one.people)]
    return entries


def _entries(here: Situation) -> list[Occurrence]:
    """The entries meant, the likeliest first."""
    query, calendar, now = here.query, here.graph.calendar, here.now
    if not calendar.titles():
        raise Unanswerable("calendar.none_imported")
    upcoming, latest = "next" in query.cues, "last" in query.cues and query.form != "duration"

    def between(start: float, end: float) -> list[Occurrence]:
        found = calendar.occurrences(max(start, now - LONGEST_S), min(end, now + LONGEST_S), here.household.zone)
        return _of_people(here, _about(here, [one for one in found if not upcoming or one.start.timestamp() >= now]))

    if query.when:
        span = query.when.past if "bygone" in query.cues else query.when.future
        found = between(span.start, span.end) if span.point is None else between(span.point, span.point + 1)
        return found[::-1] if latest else found
    ahead = (between(now, now + horizon) for horizon in HORIZONS_S)
    back = (between(now - horizon, now)[::-1] for horizon in HORIZONS_S)
    if not upcoming and (latest or "bygone" in query.cues):
        return next(filter(None, back), [])
    return next(filter(None, chain(ahead, back if query.keywords and not upcoming else ())), [])


def _evidence(entries: list[Occurrence]) -> list[Evidence]:
    found = [
        Evidence(kind="event", at=one.start, until=one.end, detail=one.title, source=one.source)
        for one in entries[:MOST_TOLD]
    ]
    return found or [Evidence(kind="calendar", detail="no such entry")]


def _said(key: str, entry: Occurrence, at: float | None = None) -> Phrase:
    at = at or entry.start.timestamp()
    day = entry.start.fromtimestamp(at, entry.start.tzinfo).date()
    return say(f"calendar.{key}{'_all_day' * entry.all_day}", title=entry.title, at=at, day=day)


def _one(here: Situation) -> Occurrence:
    if not (entries := _entries(here)):
        key = "calendar.nothing" if here.query.when else "calendar.nothing_near"
        raise Unanswerable(key, _evidence([]), when=here.when_words)
    here.evidence += _evidence(entries[:1])
    return entries[0]


def _listed(here: Situation, entries: list[Occurrence]) -> Phrase:
    told = [_said("entry", entry) for entry in entries]
    return say("calendar.list", entries=told) if entries else say("calendar.nothing", when=here.when_words)


def _what(here: Situation) -> Finding:
    entries = _entries(here)
    if here.query.cues & {"first", "last"} or not here.query.when:
        entries = entries[:1]
    value = ", ".join(dict.fromkeys(entry.title for entry in entries)) or "nothing"
    return Finding(_listed(here, entries), value, evidence=_evidence(entries))


def _whether(here: Situation) -> Finding:
    entries = _entries(here)
    return yes_or_no(
        bool(entries) != ("empty" in here.query.cues), _listed(here, entries), "certain", _evidence(entries)
    )


def _count(here: Situation) -> Finding:
    entries = _entries(here)
    return Finding(_listed(here, entries), str(len(entries)), evidence=_evidence(entries))


def _when(here: Situation) -> Finding:
    entry, ends = _one(here), "end" in here.query.cues
    at = (entry.end.timestamp() - entry.all_day) if ends else entry.start.timestamp()
    value = here.local(at).date().isoformat() if entry.all_day else here.stamp(at)
    return Finding(_said("ends" if ends else "is", entry, at), value)


def _distance(here: Situation) -> Finding:
    entry = _one(here)
    seconds = entry.start.timestamp() - here.now
    days = abs((entry.start.date() - here.local(here.now).date()).days)
    phrase = say("calendar.ahead" if seconds >= 0 else "calendar.ago", event=_said("is", entry), seconds=abs(seconds))
    return Finding(phrase, str(days if "days" in here.query.cues else round(abs(seconds))))


def _where(here: Situation) -> Finding:
    entry = _one(here)
    key = "calendar.place" if entry.location else "calendar.no_place"
    return Finding(say(key, title=entry.title, place=entry.location), entry.location)


def _duration(here: Situation) -> Finding:
    entry = _one(here)
    seconds = entry.end.timestamp() - entry.start.timestamp()
    return Finding(say("calendar.lasts", title=entry.title, seconds=seconds), str(round(seconds)))


def _who(here: Situation) -> Finding:
    entry = _one(here)
    asked_about = {person.id for person in here.mentioned}
    ids = [entry.hero] if entry.hero and "whose" in here.query.cues else set(entry.people) - asked_about
    if not (people := here.graph.people.several(ids)):
        raise Unanswerable("calendar.no_people", title=entry.title)
    return naming(say("calendar.people", title=entry.title, people=people), people, "certain", [])


ANSWERERS = with_bounds(
    {
        "what": _what,
        "whether": _whether,
        "count": _count,
        "times": _count,
        "when": _when,
        "distance": _distance,
        "where": _where,
        "duration": _duration,
        "who": _who,
    }
)
