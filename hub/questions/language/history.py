"""Completes a query about devices or presence."""

from dataclasses import replace

from hub.questions.language.conditions import after_which
from hub.questions.language.entities import Marked
from hub.questions.language.lexicon import cues_in, state_of, word_set
from hub.questions.language.references import ME, refs_in
from hub.questions.language.things import Things
from hub.questions.language.tokens import first_value, text_at, tokenize, words_of
from hub.questions.query import Devices, Moment, Query

_OPPOSITE = {"on": "off", "off": "on", "open": "closed", "closed": "open", "locked": "unlocked", "unlocked": "locked"}


def with_moment(query: Query, marked: Marked) -> Query:
    """Reads a closing "when ...", "before ..." or "after ..."."""
    if not (clause := marked.clause):
        return query
    link, texts = clause[0].text, {token.text for token in clause[1:]}
    is_the_same_deed = texts <= {"PERSON", "did", "TIME"}  # "before Ben", "before Ben did"
    devices = first_value(clause, "DEVICE") or (query.devices if is_the_same_deed or "it" in texts else None)
    state, subject = query.state if is_the_same_deed else state_of(clause), first_value(clause, "PERSON")
    if subject and subject.kind == "pronoun" and not subject.hops and query.subjects:
        subject = query.subjects[0]
    if (
        subject
        and link in ("before", "after")
        and query.form == "who"
        and (is_the_same_deed or query.topic != "device")
    ):
        query = replace(query, excluded=(*query.excluded, subject))
    words = marked.text[clause[0].start : clause[-1].end]
    cues = frozenset(cues_in(clause) | ({"it"} if is_the_same_deed else set()))
    return replace(query, moment=Moment(link, words, devices, state, subject, cues))


def _tells_of_an_action(marked: Marked) -> bool:
    return any(token.text in word_set("reported_actions") - {"left", "shut", "closed"} for token in marked.tokens)


def about_history(query: Query, marked: Marked) -> Query:
    texts = [token.text for token in marked.tokens]
    if query.form == "who":
        query = replace(query, conditions=after_which(marked.tokens))
    is_momentary = "anyone" in query.cues or _tells_of_an_action(marked)
    if query.bound and not query.bound.form and is_momentary:  # "Has anyone been in all day?" means at any time
        query = replace(query, bound=None)
    if "left" in texts and text_at(marked.tokens, texts.index("left") - 1) == "is":  # "Who is left in the hall?"
        query = replace(query, cues=query.cues - {"leave"})
    if "got" in texts and "have" in texts and query.form == "who":  # "Who have we got in the hall?"
        query = replace(query, cues=query.cues - {"arrive"})
    return query


def _with_cues(query: Query, texts: list[str]) -> Query:
    """What the words mean for a device, beyond the lexicon's cues."""
    listed = words_of(query.devices.words) if query.devices else ()
    implied = {
        "all": "and" in listed,
        "either": "or" in listed,
        "anyone": "or" in listed or "person" in texts,
        "afar": "remotely" in texts or "app" in texts,
        "whether": texts[0] in word_set("auxiliaries"),
        "now": texts[:2] == ["who", "is"] and "".join(texts[2:3]).endswith("ing") and not query.when,
    }
    is_another_device = "else" not in texts  # "the other lamp"
    cues = query.cues - ({"else"} if is_another_device else set()) | {cue for cue, holds in implied.items() if holds}
    if "either" in cues and texts[0] in ("which", "what") and cues & {"first", "last"}:
        query = replace(query, form="events")
    return replace(query, cues=cues)


def about_devices(query: Query, marked: Marked, things: Things) -> Query:
    tokens = marked.tokens
    query = _with_cues(query, [token.text for token in tokens])
    owners = {ref for n, token in enumerate(tokens) if text_at(tokens, n + 1) == "'s" for ref in refs_in(token)}
    doers = {ref for n, token in enumerate(tokens) if text_at(tokens, n + 1) != "'s" for ref in refs_in(token)}
    query = replace(
        query, subjects=tuple(ref for ref in query.subjects if ref not in owners - doers and ref.kind != "we")
    )
    is_period = query.when.past.point is None if query.when else "been" in {token.text for token in tokens}
    if query.form == "whether" and is_period and _tells_of_an_action(marked) and not query.bound:
        query = replace(query, form="did")  # "Was it turned on today?" is not settled by its having been on
    if query.form == "did" and "leave" in query.cues and not query.when and all(ref == ME for ref in query.subjects):
        query = replace(query, form="whether")  # "Did I leave the heater on?" asks how it is now
    if query.form == "did" and "or" in query.cues:  # "Was it Ben or a timer?"
        query = replace(query, form="who")
    if "forgot" in query.cues and query.state:  # who forgot to turn it off is who left it on
        query = replace(query, state=_OPPOSITE[query.state])
    if query.form == "when" and query.state in ("on", "open") and {"until", "till"} & {token.text for token in tokens}:
        query = replace(query, state=_OPPOSITE[query.state])  # it was on until it went off
    if query.devices:
        return query
    if query.room and query.state in ("open", "closed") and query.form not in ("events", "count", "what"):
        door = [token.text for token in tokenize(query.room.words)] + ["door"]
        return replace(query, devices=Devices(f"{query.room.words} door", things.devices_called(door)), room=None)
    # A noun that is no device of this home: the question is not about the last one mentioned, or about all of them.
    before_nouns = ("the", "'s", "our", *["many"] * (query.form == "count"))
    for index, token in enumerate(tokens):
        plain = token.text in word_set("function") | word_set("any_device") or token.text.isupper()
        if text_at(tokens, index - 1) in before_nouns and (token.text in ("EVENT", "VALUE") or not plain):
            return replace(query, devices=Devices(marked.text[token.start : token.end], ()))
    return query
