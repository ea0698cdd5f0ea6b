"""Hands a query to its answerer."""

from collections.abc import Callable, Mapping

from devices.answer import Evidence
from hub.questions.answerers import calendar, devices, people, photos, presence, taught, text, visual
from hub.questions.answerers.moments import with_moment
from hub.questions.finding import Finding, Unanswerable, say
from hub.questions.situation import Situation

_BY_FORM: dict[str, Mapping[str, Callable[[Situation], Finding]]] = {
    "device": devices.ANSWERERS,
    "presence": presence.ANSWERERS,
    "people": people.ANSWERERS,
    "calendar": calendar.ANSWERERS,
    "photo": photos.ANSWERERS,
    "taught": taught.ANSWERERS,
}
_LACKING_FACTS = ("fact.missing", "fact.no_relation", "people.cannot_tell", "subject.several_in_view", "which")
_NEVER_FROM_A_PICTURE = ("age", "religion", "nationality")


def _clock(here: Situation) -> Finding:
    now, when = here.local(here.now), here.query.when
    if when or "today" in here.query.cues:
        day = here.local(when.future.start).date() if when else now.date()
        return Finding(say("date", day=day), day.isoformat(), evidence=[Evidence(kind="clock", at=now)])
    return Finding(say("time", now=now), here.stamp(here.now), evidence=[Evidence(kind="clock", at=now)])


def find(here: Situation) -> Finding:
    if here.query.moment and here.query.topic not in ("command", "other"):
        here.query = with_moment(here, here.query.moment)
    query = here.query
    if query.topic in ("visual", "text"):
        return visual.answer(here) if query.topic == "visual" else text.read_text(here)
    if query.topic == "clock":
        return _clock(here)
    if query.topic not in _BY_FORM:
        raise Unanswerable(query.topic)
    if not (answerer := _BY_FORM[query.topic].get(query.form)):
        raise Unanswerable("follow")
    # What the graph cannot say about a photo of nobody it knows, the model may: "What is this man's job?"
    may_guess = (
        bool(here.question.image)
        and not query.names_somebody
        and query.topic in ("people", "photo")
        and not query.protected
        and query.attribute not in _NEVER_FROM_A_PICTURE
        and query.form != "who"
    )
    if may_guess and query.topic == "people" and not here.directory.with_any_faces:
        return visual.afresh(here)
    try:
        if query.unexplained:
            raise Unanswerable("not_understood", words=" ".join(dict.fromkeys(query.unexplained)))
        found = answerer(here)
    except Unanswerable as reason:
        # Of a person or an imported photo that it knows, a missing fact stays unknown.
        key = reason.finding.phrase.key
        if may_guess and key != "photo.unknown" and not (_knows_the_picture(here) and key in _LACKING_FACTS):
            return visual.afresh(here)
        if query.protected:
            raise Unanswerable("protected", trait=query.protected) from None
        raise
    if may_guess and query.topic == "people" and not _knows_the_picture(here):
        return visual.afresh(here)
    return found


def _knows_the_picture(here: Situation) -> bool:
    return bool(here.scene and any(figure.person for figure in here.scene.figures))
