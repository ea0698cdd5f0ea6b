"""Finds words that narrow a question but did not make it into the query.

Dropping them would answer a different question, perhaps with a different name, so they make the answer unknown.
Unfamiliar words that cannot narrow anything, such as a new verb for switching, are let through.
"""

from collections.abc import Sequence
from itertools import pairwise

from hub.questions.language.lexicon import state_of, table, word_set
from hub.questions.language.references import refs_in
from hub.questions.language.time_phrases import number_at
from hub.questions.language.tokens import Token, text_at
from hub.questions.query import Query


def _content(tokens: Sequence[Token], harmless: frozenset[str] = frozenset()) -> list[Token]:
    plain = (word_set("function") - {"not"}) | harmless
    return [token for token in tokens if token.is_word and token.text not in plain]


def unrecorded(topic: str, tokens: Sequence[Token]) -> list[Token]:
    """Wishes, attempts and the like. Who tried to open the door is not who opened it."""
    found = table("unrecorded").scan(tokens)
    return [token for start, end, key in found if topic in key.split() for token in tokens[start:end]]


def in_history(query: Query, tokens: Sequence[Token], text: str) -> list[Token]:
    """In a question about devices or presence."""
    own = _about_a_change(query, tokens) if query.topic == "device" else _about_presence(query, tokens, text)
    return [*unrecorded(query.topic, tokens), *_unread(query, tokens), *own]


def _unread(query: Query, tokens: Sequence[Token]) -> list[Token]:
    """A time that could not be read, a number, an order, or a negation."""
    measures = query.form in ("duration", "distance", "times")
    times = word_set("time_words") - (table("units").words() | {"ago"} if measures else set())
    found = []
    for index, token in enumerate(tokens):
        before, after = text_at(tokens, index - 1), text_at(tokens, index + 1)
        is_number = token.text != "one" and number_at(tokens, index) and not query.bound
        is_number = is_number or table("ordinals").get([token.text]) not in (None, "1")
        is_occasion = token.text == "EVENT" and {before, text_at(tokens, index - 2)} & {"during", "before", "after"}
        is_neighbour = after == "PERSON" and (query.topic, query.form) == ("presence", "who")
        is_order = token.text in ("before", "after") and after and not is_neighbour and query.form != "distance"
        is_tag = index < 2 or (
            before in word_set("auxiliaries") and after in ("PERSON", "it") and index + 2 == len(tokens)
        )
        is_negation = token.text == "not" and not is_tag and not query.cues & {"stranger", "forgot"}
        is_unmeasured = token.text in word_set("unmeasured") or (token.text, before) == ("power", "much")
        is_unknown_kind = before == "which" and table("kinds_of_people").get([token.text]) == "unknown"
        is_unknown_kind = is_unknown_kind and not (query.topic == "presence" and "stranger" in query.cues)
        is_narrowing = is_number or is_occasion or is_order or is_negation or is_unmeasured or is_unknown_kind
        found += [token] * bool(is_narrowing or token.text in times)
    return found


def _about_a_change(query: Query, tokens: Sequence[Token]) -> list[Token]:
    harmless, found = word_set("about_any_change"), []
    if query.state is None and query.form not in ("what", "where", "events", "count"):  # "Who broke the radio?"
        found += _content(tokens[1 + bool(query.conditions) :], harmless)
    for index, token in enumerate(tokens):
        before, after = text_at(tokens, index - 1), text_at(tokens, index + 1)
        if token.text == "to" and (after in word_set("switching") or table("states").get([after])):
            found += _content(
                tokens[index - 1 : index], harmless | word_set("before_deeds")
            )  # "Who failed to shut it?"
        elif token.text in ("and", "that", "but") and query.form in ("who", "did", "when"):
            states = {state_of(tokens[:index]), state_of(tokens[index:])}
            if len(states - {None}) > 1 and "forgot" not in query.cues:  # "Who turned it on and who turned it off?"
                found += tokens[index:]
        elif before == "with" and token.text == "PERSON" and after != "'s":  # a sensor knows nothing of company
            found += tokens[index - 1 : index + 1]
    if not query.devices or query.devices.plural:  # "Which lights are on upstairs?"
        found += [token for token in tokens if token.text in word_set("elsewhere")]
    return found


def _about_presence(query: Query, tokens: Sequence[Token], text: str) -> list[Token]:
    harmless = word_set("about_presence")
    found = [token for token in tokens if token.text in word_set("elsewhere")]
    # "Did the post come?", "Has Ben fed the cat?"
    found += _content(
        [one for n, one in enumerate(tokens) if text_at(tokens, n - 1) in ("the", "a", "an", "'s")], harmless
    )
    # "Who entered the office?" is about presence; "Who cleaned the office?" is not.
    verbs = [
        verb
        for verb, room in pairwise(tokens)
        if room.text in ("ROOM", "HOME") and text[room.start : room.end].lower().startswith(("the ", "my ", "our "))
    ]
    found += _content(verbs, harmless | word_set("about_rooms"))
    if query.form != "where":  # "Who went from the hall to the den?"
        found += [token for token in tokens if token.text == "ROOM"][1:]
    if any(ref.kind == "named" for ref in query.subjects):  # "Was the stranger Ben?"
        found += [token for token in tokens if table("kinds_of_people").get([token.text]) == "unknown"]
    asks_for_company = query.form == "who" and len(query.subjects) == 1 and not query.subjects[0].is_group
    if asks_for_company and "with" not in query.cues:  # "Who is looking at Ben?"
        found += _content(tokens, harmless | word_set("about_rooms") | word_set("about_company"))
    return found


def in_plans(query: Query, tokens: Sequence[Token]) -> list[Token]:
    """That the match is in the calendar does not say who won it."""
    found = unrecorded("calendar", tokens)
    if query.form not in ("who", "whether"):  # "What is after the match?" is not the match
        return found + [token for token in tokens if token.text in ("before", "after") and query.form != "distance"]
    return found + _content(tokens, word_set("about_plans") | set(query.keywords) - set(query.strange_words))


def in_possessives(tokens: Sequence[Token]) -> list[Token]:
    """In "my barber" and "the stranger's mother", the person meant is not the one that was found."""
    facts = word_set("fact_nouns") | table("attributes").words() - word_set("function")
    found = []
    for index, token in enumerate(tokens):
        if token.text != "'s" or not index:
            continue
        owned = tokens[index + 1 : index + 4]
        if not refs_in(tokens[index - 1]):
            found += [tokens[index - 1]] * (tokens[index - 1].text not in ("anyone", "someone", "VALUE"))
        elif owned and not any(word.text in facts or word.text in ("KIN", "SIDE", "HOME") for word in owned):
            found += owned[:1]
    return found


def in_conditions(query: Query, tokens: Sequence[Token], used: set[int]) -> list[Token]:
    """In a question that picks people: every part joined by "and" or "who" must have become a condition."""
    harmless = word_set("about_identity") | word_set("about_birthdays" if query.attribute == "birthday" else "articles")
    if query.form == "rank" or (query.form == "whether" and query.cues & {"older", "younger"}):
        harmless |= word_set("about_ages")
    if query.form == "count" and query.attribute == "language":
        return []
    parts: list[list[int]] = [[]]
    for index, token in enumerate(tokens):
        if token.text in ("and", "but") and index:
            parts.append([])
        parts[-1].append(index)
    unused = ([tokens[index] for index in part] for part in parts if not used.intersection(part))
    left = [*unrecorded("fitting", tokens), *(token for part in unused for token in _content(part, harmless))]
    if text_at(tokens, 0) == "who" and text_at(tokens, 2) == "PERSON" and 2 not in used and used:
        left += _content(tokens[1:2], harmless)  # "Who taught Anna French?"
    for index, token in enumerate(tokens):
        is_a_time = token.text == "TIME" and index not in used and query.attribute != "birthday"
        is_a_length = index not in used and number_at(tokens, index) and text_at(tokens, index + 1) == "years"
        is_owned = token.text == "JOB" and text_at(tokens, index - 1) == "'s"  # "my dentist"
        is_a_call = token.text == "called" and text_at(tokens, index - 1) == "who"
        left += [token] * bool(is_a_time or is_a_length or is_owned or is_a_call)
        if token.text == "JOB" and text_at(tokens, index - 1) in ("a", "an") and index - 2 not in used:
            left += _content(tokens[index - 2 : index - 1], harmless | word_set("before_jobs"))  # "Who sued a lawyer?"
    return left
