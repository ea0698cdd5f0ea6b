"""Puts slots and meaning together into a typed query."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from hub.questions.language import history, leftovers
from hub.questions.language.conditions import ConditionReader
from hub.questions.language.entities import Entities, Marked
from hub.questions.language.lexicon import cues_in, state_of, table, word_set
from hub.questions.language.meaning import Meaning
from hub.questions.language.prompts import for_one_person, for_the_frame, is_negated
from hub.questions.language.references import refs_in
from hub.questions.language.things import Things
from hub.questions.language.tokens import Token, first_value, singular, text_at, tokenize
from hub.questions.query import AnyOf, Condition, Form, HasKin, HasValue, Is, Query, Ref, RelatedTo, Room, Topic

# With strange words in a question, a fact is only the one asked for if the classifier is this sure.
_SURE_OF_FACT = 0.75
_FACT_FORMS = ("what", "where", "when")
_FILTERING_FORMS = ("who", "whether", "count", "rank")


def _protected_trait(marked: Marked) -> str | None:
    """Looked for in the words as typed too, because a slot may have taken them in."""
    for tokens in (marked.tokens, tokenize(marked.text)):
        if found := next(table("protected").scan(tokens), None):
            return found[2]
    return None


def _subjects(refs: Sequence[Ref], topic: str = "people") -> tuple[Ref, ...]:
    """In "Did Ben leave his lamp on?" there is one person; in "Is Ben older than her?" there are two."""
    first, others = refs[:1], refs[1:]
    echoes = ["his", "hers", "their", "himself", "herself"] + ["he", "she", "her", "him", "they"] * (topic != "people")
    return tuple(dict.fromkeys([*first, *(ref for ref in others if ref.hops or ref.words not in echoes)]))


def _unexplained(query: Query, marked: Marked, tokens: Sequence[Token]) -> Query:
    return replace(query, unexplained=(*query.unexplained, *(_as_typed(marked, token) for token in tokens)))


def _as_typed(marked: Marked, token: Token) -> str:
    return token.text if token.text == "not" else marked.text[token.start : token.end]


def _heeds_the_bound(query: Query) -> bool:
    if query.bound is None or (query.bound.form == "count" and query.topic not in ("device", "presence")):
        return True
    if query.topic == "calendar" and query.bound.form is None:  # "Am I free all day?"
        return "empty" in query.cues
    return query.topic in ("device", "presence", "calendar") and query.form in ("whether", "did")


def build_query(marked: Marked, meaning: Meaning, entities: Entities, things: Things, attached: bool) -> Query:
    tokens = marked.tokens
    texts = [token.text for token in tokens]
    refs = [ref for token in tokens for ref in refs_in(token)]
    room: Room | None = first_value(tokens, "ROOM") or next((ref.room for ref in refs if ref.room), None)
    rare = [token.text for token in tokens if token.is_word and not entities.is_common(token.text)]
    named = [word for token in tokens if token.text in ("EVENT", "VALUE", "JOB", "LANGUAGE") for word in token.value]
    mentions_people = bool(word_set("persons").intersection(texts))
    query = Query(
        topic=cast(Topic, meaning.topic),
        form=cast(Form, meaning.form),
        subjects=_subjects(refs, meaning.topic),
        excluded=marked.excluded,
        bound=marked.bound,
        devices=first_value(tokens, "DEVICE"),
        state=state_of(tokens),
        room=room,
        when=marked.when,
        in_view=bool({"VIEW", "HERE"} & set(texts)),
        cues=frozenset(cues_in(tokens) | {text.lower() for text in texts if text in ("HOME", "HERE")}),
        keywords=(*named, *map(singular, rare)),
        strange_words=tuple(rare),
        mentions_people=mentions_people,
        protected=_protected_trait(marked) if mentions_people else None,
    )
    others = tuple(ref for ref in query.subjects if ref.kind != "me" or ref.hops)
    asks_for_me = "impersonal" in query.cues or query.form in ("what", "where", "when")
    if others and asks_for_me and "GROUP" not in texts and query.form != "relation":  # "Where can I find Ben?"
        query = replace(query, subjects=others)
    query = history.with_moment(query, marked)
    if query.topic in ("device", "presence"):
        query = history.about_history(query, marked)
        query = _unexplained(query, marked, leftovers.in_history(query, tokens, marked.text))
    if query.bound and not _heeds_the_bound(query):
        query = replace(query, unexplained=(*query.unexplained, query.bound.words))
    if query.topic == "people":
        return _about_people(query, marked, meaning)
    if query.topic == "device":
        return history.about_devices(query, marked, things)
    if query.topic == "calendar":
        query = replace(query, keywords=query.keywords or tuple(entities.title_words(tokens)))
        return _unexplained(query, marked, leftovers.in_plans(query, tokens))
    if query.topic == "visual":
        sides = tuple(token.value for token in tokens if token.text == "SIDE")
        if query.form == "who" and not {"who", "whose", "which"} & set(texts) and texts.count("PERSON") < 2:
            query = replace(query, form="what")
        if attached and "impersonal" in query.cues:  # "Where can I buy this?"
            query = replace(query, subjects=tuple(ref for ref in query.subjects if ref.kind != "me" or ref.hops))
        query = replace(query, cues=query.cues | {"lacking"} if is_negated(marked) else query.cues)
        return replace(query, conditions=sides, wording=for_one_person(marked), plain_wording=for_the_frame(marked))
    return query


def _about_people(query: Query, marked: Marked, meaning: Meaning) -> Query:
    tokens = marked.tokens
    if "same year" in marked.text.lower():
        query = replace(query, cues=query.cues | {"year"})
    named = {name for *_, name in table("attributes").scan(tokens)}
    is_doubtful = (
        query.strange_words and meaning.attribute not in named and meaning.attribute_confidence < _SURE_OF_FACT
    )
    query = replace(query, attribute="unrecorded" if is_doubtful and query.form in _FACT_FORMS else meaning.attribute)
    if either := first_value(tokens, "EITHER") or (query.attribute == "side" and first_value(tokens, "SIDE")):
        return replace(query, form="where", attribute="side", subjects=query.subjects[:1] + either.anchors)
    is_relation = any(text_at(tokens, end) == "PERSON" for _, end, _ in table("related").scan(tokens))
    is_likeness = query.form in _FILTERING_FORMS and any(table("alike").scan(tokens))
    if query.attribute == "unrecorded" and not (first_value(tokens, "SIDE") or is_relation or is_likeness):
        return query
    if query.form == "where" and query.attribute in ("birthday", "anniversary"):  # where it is celebrated
        return replace(query, topic="calendar", keywords=(query.attribute,), attribute=None)
    if query.form not in _FILTERING_FORMS:
        return _unexplained(query, marked, [*leftovers.in_possessives(tokens), *leftovers.unrecorded("people", tokens)])
    reader = ConditionReader(tokens, marked.when, meaning.attribute)
    subjects, conditions = _roles(query, tokens, _subjects(reader.subjects), reader.conditions)
    offered = [condition.attribute for condition in conditions if isinstance(condition, HasValue)]
    if query.form == "whether" and "or" in query.cues and len(offered) > 1 and len(subjects) == 1:
        return replace(query, form="what", attribute=offered[0], subjects=subjects)  # "Is she a vet or a nurse?"
    unused = [token for index, token in enumerate(tokens) if index not in reader.used]
    left = [*leftovers.in_possessives(unused), *leftovers.in_conditions(query, tokens, reader.used)]
    strange = tuple(token.text for token in unused if token.text in query.strange_words)
    query = replace(query, subjects=subjects, conditions=conditions, strange_words=strange)
    return _unexplained(replace(query, attribute=None) if query.attribute == "unrecorded" else query, marked, left)


def _roles(
    query: Query, tokens: Sequence[Token], subjects: tuple[Ref, ...], found: Sequence[Condition]
) -> tuple[tuple[Ref, ...], tuple[Condition, ...]]:
    """Settles which of the people mentioned are asked about, and which only describe the answer."""
    texts, conditions = [token.text for token in tokens], list(found)
    offers_values = len(conditions) > 1 and all(isinstance(one, HasValue) for one in conditions)
    if offers_values and query.form != "whether" and "or" in texts and "and" not in texts:  # "French or Dutch"
        conditions = [AnyOf(tuple(conditions))]
    if query.form == "who" and "or" not in texts:  # "Who is the pilot?"
        jobs = [ref for ref in subjects if ref.kind == "holder" and not (ref.hops or ref.side or ref.look)]
        subjects = tuple(ref for ref in subjects if ref not in jobs)
        conditions += [HasValue("occupation", ref.job) for ref in jobs]
    open_kin = next((condition for condition in conditions if isinstance(condition, HasKin)), None)
    if open_kin and len(subjects) == 1 and not subjects[0].is_group and query.form != "whether":
        # "Who is Anna married to?", "How many sisters has Anna got?", "Whose sister is Anna?"
        conditions.remove(open_kin)
        conditions.append(
            HasKin(open_kin.kin, subjects[0]) if "whose" in texts else RelatedTo(open_kin.kin, subjects[0])
        )
        return (), tuple(conditions)
    is_identity = query.form == "whether" and len(subjects) == 2 and not query.cues & {"or", "older", "younger"}
    is_placed = (
        query.room or query.in_view or texts.count("PERSON") + texts.count("GROUP") > 1 or "anyone" in query.cues
    )
    is_described = subjects and subjects[-1].hops and is_placed and (query.form == "who" or "anyone" in query.cues)
    is_pair = "GROUP" in texts and texts.count("GROUP") + texts.count("PERSON") == 1
    if (is_identity and not is_pair and (subjects[1].hops or "GROUP" not in texts)) or (
        is_described and not (conditions or "or" in texts)
    ):
        return subjects[:-1], (*conditions, Is(subjects[-1]))
    knows_somebody = "know" in query.cues and ("anyone" in query.cues or "JOB" in texts)
    if conditions and "or" not in texts and (query.form != "whether" or knows_somebody):
        # "Who do I know that speaks Dutch?" is not about me.
        subjects = tuple(ref for ref in subjects if ref.hops or ref.kind not in ("me", "we"))
    return subjects, tuple(conditions)
