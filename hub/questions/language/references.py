"""Builds references to people out of names, pronouns, relations and descriptions.

A PERSON token holds one Ref; a GROUP token holds a tuple of them.
"""

from dataclasses import replace
from functools import cache
from typing import Literal

from hub.questions.language.lexicon import table, word_set
from hub.questions.language.sides import mark_sides, side_of, take_stranded
from hub.questions.language.tokens import Phrases, Token, merge, positions, slots, text_at, words_of
from hub.questions.query import Kin, Ref, Side
from kg_store.kinship import SPECIES, WORDS

ME = Ref("me", "you")
_SPOKEN_OF_WITHOUT_MY = {"mum", "mom", "mummy", "mommy", "dad", "daddy", "grandma", "grandpa", "granny", "grandad"}
_AGES: dict[str, Literal["older", "younger"]] = {
    **dict.fromkeys(("older", "elder", "oldest", "eldest"), "older"),
    **dict.fromkeys(("younger", "youngest"), "younger"),
}
_DESCRIBING = ("wearing", "holding", "carrying", "with", "in")


@cache
def _kin_phrases() -> Phrases[Kin]:
    phrases: Phrases[Kin] = Phrases()
    for words, word in table("kin").items():
        phrases.setdefault(words, Kin(word, word.endswith("s")))
    for word in WORDS.keys() - word_set("not_kin") - {"married to"}:
        phrases.setdefault(words_of(word), Kin(word, word.endswith("children") or word == "parents-in-law"))
        phrases.setdefault(
            words_of(word.replace("-in-law", "s-in-law") if "-in-" in word else f"{word}s"), Kin(word, True)
        )
    return phrases


def kin_words() -> set[str]:
    return _kin_phrases().words()


def refs_in(token: Token) -> tuple[Ref, ...]:
    refs: tuple[Ref, ...] = {"PERSON": (token.value,), "GROUP": token.value}.get(token.text, ())
    return refs


def _put(tokens: list[Token], start: int, end: int, ref: Ref) -> None:
    merge(tokens, start, end, *(("GROUP", (ref,)) if ref.is_group else ("PERSON", ref)))


def _gender(traits: list[str]) -> str | None:
    return next((trait for trait in traits if trait in ("male", "female")), None)


def mark_figures(tokens: list[Token], text: str) -> None:
    """The woman, both people, the younger one."""
    for start, end, key in reversed(list(table("figures").scan(tokens))):
        traits, before = key.split(), text_at(tokens, start - 1)
        asks_who = text_at(tokens, start - 2) in ("who", "which", "one") and before in ("is", "was")
        # "Who is the one in red?" and "Was Anna the one who..." describe the answer, not somebody known.
        is_complement = start > 1 and tokens[0].text in ("is", "was") and text_at(tokens, end) in ("who", "that", "to")
        is_adverb = tokens[end - 1].text == "both" and (
            before not in {*word_set("auxiliaries"), "", "by", "to", "of", "between"}
            or text_at(tokens, end) in ("a", "an", "PERSON")
        )
        if (
            before == "PERSON"
            or is_complement
            or is_adverb
            or (asks_who and traits[0] in ("singular", "older", "younger") and end < len(tokens))
        ):
            continue
        ref = Ref("figure", text[tokens[start].start : tokens[end - 1].end], gender=_gender(traits))
        if traits[-1] in ("left", "right", "middle"):
            ref = replace(ref, side=Side(traits[-1]))  # type: ignore[arg-type]
        if traits[0] in ("older", "younger"):
            if asks_who or text_at(tokens, end) == "of":
                continue
            ref = replace(ref, age=_AGES[traits[0]])
        _put(tokens, start, end, replace(ref, plural="plural" in traits))


def mark_kin(tokens: list[Token]) -> None:
    _kin_phrases().mark(tokens, "KIN")


def mark_pronouns(tokens: list[Token]) -> None:
    for start, end, key in reversed(list(table("pronouns").scan(tokens))):
        traits, word = key.split(), tokens[start].text
        after = tokens[end] if end < len(tokens) else Token("")
        names_a_thing = after.text in ("KIN", "EVENT") or (after.is_word and after.text not in word_set("function"))
        plural = "plural" in traits or traits[0] == "we"
        word = "hers" if word == "her" and names_a_thing else word
        ref = Ref(traits[0], word, gender=_gender(traits), plural=plural)  # type: ignore[arg-type]
        _put(tokens, start, end, ME if ref.kind == "me" else ref)
        if "owning" in traits or (word == "hers" and names_a_thing):
            tokens.insert(start + 1, Token("'s", tokens[start].start + 1, tokens[start].end))


def _look_end(tokens: list[Token], start: int) -> int | None:
    """Where a description such as "in a blue shirt" or "holding the cup" ends."""
    if text_at(tokens, start) not in _DESCRIBING:
        return None
    end = adjectives = start + 1 + (text_at(tokens, start + 1) in word_set("articles"))
    while text_at(tokens, end) in word_set("colours") | word_set("looks"):
        end += 1
    if text_at(tokens, end) in word_set("garments") | {"hair"}:
        return end + 1
    if end > adjectives:
        return end
    is_noun = end < len(tokens) and tokens[end].is_word and tokens[end].text not in word_set("function")
    return end + 1 if is_noun and tokens[start].text != "in" else None


def _describe(tokens: list[Token], index: int, text: str) -> bool:
    """Adds to a figure what follows it, unless that is the very thing asked: "Is the man in the kitchen?"."""
    ref: Ref = refs_in(tokens[index])[0]
    start = (
        index + 1 + 2 * (text_at(tokens, index + 1) in ("who", "that") and text_at(tokens, index + 2) in ("is", "are"))
    )
    start += text_at(tokens, start) in ("standing", "sitting", "seen", "shown")
    word = text_at(tokens, start)
    if (side := table("sides").match(tokens, start)) and not ref.side:
        end, described = side[0], replace(ref, side=side_of(tokens, start, *side))
    elif word in ("ROOM", "VIEW", "HERE"):
        end, described = start + 1, replace(ref, room=tokens[start].value if word == "ROOM" else ref.room)
    elif (look_end := _look_end(tokens, start)) and not ref.look:
        look = text[tokens[start].start : tokens[look_end - 1].end]
        end, described = look_end, replace(ref, look=look)
    else:
        return False
    rest = [token.text for token in tokens[end:] if token.text not in ("TIME", "ROOM", "VIEW", "HERE")]
    opening = [token.text for token in tokens[:index]]
    if not rest and (opening[-1:] in (["is"], ["are"], ["was"], ["were"])) and opening[:-1] in ([], ["why"], ["when"]):
        return False
    _put(tokens, index, end, replace(described, words=text[tokens[index].start : tokens[end - 1].end]))
    return True


def _mark_actors(tokens: list[Token], text: str) -> None:
    """The person who opened the door."""
    for index in positions(tokens, lambda token: token.text in ("PERSON", "whoever")):
        clause = [token.text for token in tokens[index + 1 : index + 7]]
        is_figure = tokens[index].text == "PERSON" and tokens[index].value.kind == "figure"
        if "DEVICE" not in clause or not (
            tokens[index].text == "whoever" or (is_figure and clause[0] in ("who", "that"))
        ):
            continue
        device = index + 1 + clause.index("DEVICE")
        end = device + 1 + (text_at(tokens, device + 1) in ("on", "off", "open"))
        states = [state for *_, state in table("states").scan(tokens[index:end])]
        words = text[tokens[index].start : tokens[end - 1].end]
        _put(tokens, index, end, Ref("actor", words, device=tokens[device].value, state=states[-1] if states else None))


def _follow_relations(tokens: list[Token], about_a_photo: bool) -> None:
    if text_at(tokens, len(tokens) - 1) in _AGES and text_at(tokens, len(tokens) - 2) == "'s":  # "my eldest"
        tokens.append(Token("KIN", tokens[-1].end, tokens[-1].end, value=Kin("child")))
    for index in slots(tokens, "KIN"):
        kin: Kin = tokens[index].value
        start = index - (text_at(tokens, index - 1) in ("little", "big", "baby", "own", "only", "dear"))
        age = _AGES.get(text_at(tokens, start - 1)) if text_at(tokens, start - 2) == "'s" else None
        start -= bool(age)
        before = text_at(tokens, start - 1)
        if before == "'s" and start > 1 and len(owners := refs_in(tokens[start - 2])) == 1:
            owner = ME if owners[0].kind == "we" else owners[0]
            _put(tokens, start - 2, index + 1, replace(owner, hops=(*owner.hops, replace(kin, age=age))))
        elif not about_a_photo and (
            (kin.word in _SPOKEN_OF_WITHOUT_MY and before not in word_set("determiners"))
            or (
                before == "the"
                and kin.plural
                and kin.word in ("kid", "children", "relatives")
                and text_at(tokens, index + 1) != "of"
            )
        ):
            _put(tokens, start - (before == "the"), index + 1, replace(ME, hops=(kin,)))
    for index in reversed([n for n, token in enumerate(tokens) if token.text == "KIN"]):
        kin = tokens[index].value
        if text_at(tokens, index + 1) == "of" and index + 2 < len(tokens) and refs_in(tokens[index + 2]):
            owner = refs_in(tokens[index + 2])[0]
            rest = [token.text for token in tokens[index + 3 :]]
            if rest == ["and", "PERSON"] and "between" not in (token.text for token in tokens):
                del tokens[index + 3 :]  # "the mother of Ben and Ada" is one person
            end = index + 3 + (text_at(tokens, index + 3) == "'s" and index + 4 == len(tokens))
            start = index - (text_at(tokens, index - 1) in word_set("articles"))
            _put(tokens, start, end, replace(owner, hops=(*owner.hops, kin)))
        elif kin.word in SPECIES and not {"have", "has", "got", "own"} & {token.text for token in tokens[:index]}:
            tokens[index] = replace(tokens[index], text=kin.word + "s" * kin.plural, value=None)


def _share_owners(tokens: list[Token]) -> None:
    """In "my niece and nephew", both are mine."""
    for index in slots(tokens, "KIN"):
        if text_at(tokens, index - 1) == "and" and (refs := refs_in(tokens[index - 2])) and refs[0].hops:
            _put(tokens, index, index + 1, replace(refs[0], hops=(*refs[0].hops[:-1], tokens[index].value)))


def _drop_appositions(tokens: list[Token]) -> None:
    """In "my sister Anna" the name says it all, and in "Sam the baker" the job says which Sam.

    That is unless the question is whether they are one: "Is my sister Anna?".
    """
    for index in slots(tokens, "PERSON"):
        if text_at(tokens, index + 1) == "PERSON" and len(tokens) > 3:
            first, second = tokens[index].value, tokens[index + 1].value
            if first.hops and second.kind == "named" and not second.hops and text_at(tokens, index - 1) != "than":
                _put(tokens, index, index + 2, second)
            elif len(first.candidates) > 1 and second.job and not (first.hops or second.hops):
                _put(tokens, index, index + 2, replace(first, job=second.job))


def _pick_by_age(tokens: list[Token]) -> None:
    """The younger of the two men, unless that is the very question: "Who is the younger of the two?"."""
    for index in positions(tokens, lambda token: token.text in _AGES):
        group = index + 2 + (text_at(tokens, index + 1) == "one")
        is_asked = index < 4 and text_at(tokens, 0) in ("who", "which", "is") and group + 1 == len(tokens)
        if text_at(tokens, group - 1) != "of" or text_at(tokens, group) != "GROUP" or is_asked:
            continue
        ref, age = tokens[group].value[0], _AGES[tokens[index].text]
        hops = (*ref.hops[:-1], *(replace(kin, plural=False, age=age) for kin in ref.hops[-1:]))
        one = replace(ref, hops=hops) if hops else replace(ref, kind="figure", plural=False, age=age)
        _put(tokens, index - (text_at(tokens, index - 1) == "the"), group + 1, one)


def take_exceptions(tokens: list[Token]) -> tuple[Ref, ...]:
    """Removes "apart from Ben", and returns whom it names."""
    found = list(table("exceptions").scan(tokens))
    refs = tuple(ref for _, end, _ in found for ref in refs_in(tokens[end - 1]))
    for start, end, _ in reversed(found):
        del tokens[start:end]
    return refs


def mark_references(tokens: list[Token], text: str, about_a_photo: bool) -> None:
    for index in slots(tokens, "JOB"):
        if text_at(tokens, index - 1) == "the" and not about_a_photo:
            words = text[tokens[index - 1].start : tokens[index].end]
            _put(tokens, index - 1, index + 1, Ref("holder", words, job=tokens[index].value))
    _follow_relations(tokens, about_a_photo)
    _mark_actors(tokens, text)
    stranded = take_stranded(tokens)
    for index in reversed(range(len(tokens))):
        while index < len(tokens) and (refs := refs_in(tokens[index])) and refs[0].kind in ("figure", "holder"):
            if refs[0].hops or not _describe(tokens, index, text):
                break
    _follow_relations(tokens, about_a_photo)
    _share_owners(tokens)
    if text_at(tokens, 0) == "which" and text_at(tokens, 1) == "PERSON" and len(tokens[1].value.candidates) > 1:
        _put(tokens, 1, 2, replace(tokens[1].value, plural=True))  # "Which Sam ...?" is about every Sam
    _drop_appositions(tokens)
    _pick_by_age(tokens)
    mark_sides(tokens, stranded)
    for index in reversed(range(len(tokens) - 2)):
        if text_at(tokens, index + 1) == "and" and refs_in(tokens[index]) and refs_in(tokens[index + 2]):
            start = index - (text_at(tokens, index - 1) == "both")
            merge(tokens, start, index + 3, "GROUP", refs_in(tokens[index]) + refs_in(tokens[index + 2]))
