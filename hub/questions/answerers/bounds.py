"""Answers yes or no by taking a measure: "was it on for more than an hour?" asks how long it was on."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

from hub.questions.finding import Finding, Unanswerable, yes_or_no
from hub.questions.query import RESTING, Form, Span
from hub.questions.situation import Situation

Answerers = Mapping[str, Callable[[Situation], Finding]]

SLACK_S = {"device": 1.0, "presence": 60.0}
# A lamp that was on "all night" need not have come on at 18:00. It was on in this part of the period at least.
CORE = (0.5, 0.85)
_OVER = ("device.last_run", "presence.stayed")


def with_bounds(answerers: Answerers) -> Answerers:
    """The same answerers, with those for yes or no heeding the question's bound."""

    def heeding(plain: Callable[[Situation], Finding]) -> Callable[[Situation], Finding]:
        return lambda here: _held_against(here, answerers) if here.query.bound else plain(here)

    return {form: heeding(one) if form in ("whether", "did") else one for form, one in answerers.items()}


def _ask(here: Situation, answerers: Answerers, form: Form, span: Span | None = None) -> Finding:
    when = here.query.when
    here.query = replace(
        here.query, form=form, when=replace(when, past=span, words="in that time") if when and span else when
    )
    return answerers[form](here)


def _held_against(here: Situation, answerers: Answerers) -> Finding:
    bound = here.query.bound
    if not (bound and bound.form):
        return _throughout(here, answerers)
    if bound.form == "count" and here.query.topic != "presence":
        raise Unanswerable("not_understood", words=bound.words)
    found = _ask(here, answerers, bound.form)
    if found.value is None:
        return found
    truth = bound.least <= int(found.value) <= bound.most
    may_be_longer = found.phrase.key == "device.running_at_least"
    if may_be_longer and int(found.value) <= (bound.least if bound.most == math.inf else bound.most):
        return replace(found, value=None)
    has_ended = "been" in here.query.cues and not here.span and found.phrase.key in _OVER
    return yes_or_no(truth and not has_ended, found.phrase, found.certainty, found.evidence)


def _fills(here: Situation, duration: Finding, span: Span) -> bool:
    return int(duration.value or 0) >= span.end - span.start - SLACK_S.get(here.query.topic, 0)


def _throughout(here: Situation, answerers: Answerers) -> Finding:
    span, query = here.span, here.query
    at_all = _ask(here, answerers, "whether", span)
    if span is None or at_all.value != "yes" or "empty" in query.cues:
        return at_all
    whole, length = _ask(here, answerers, "duration"), span.end - span.start
    if _fills(here, whole, span):
        return yes_or_no(True, whole.phrase, whole.certainty, whole.evidence)
    for device in {item.device for item in whole.evidence if item.device}:
        if (here.graph.history.known_since(device) or 0.0) > span.start:
            raise Unanswerable("device.not_then", device=device, when="for all of that time")
    if query.topic == "presence" and not query.room:  # the cameras do not see the whole house
        here.doubt("possible")
    # "Closed all night" allows for no exception.
    if query.bound and query.bound.loose and query.state not in RESTING:
        core = Span(span.start + CORE[0] * length, span.end if span.end == here.now else span.start + CORE[1] * length)
        if _ask(here, answerers, "whether", core).value == "yes" and _fills(
            here, _ask(here, answerers, "duration"), core
        ):
            return yes_or_no(True, whole.phrase, "possible", whole.evidence)
    return yes_or_no(False, whole.phrase, whole.certainty, whole.evidence)
