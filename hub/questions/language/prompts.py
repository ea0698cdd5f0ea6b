"""Rewords a question for the vision model: in the present tense, without names, rooms or times."""

import re

from hub.questions.language.entities import Marked
from hub.questions.language.lexicon import word_set
from hub.questions.language.references import refs_in

PLACEHOLDER = "the person"
_PRESENT = {"was": "is", "did": "does", "wore": "is wearing", "wears": "is wearing", "had": "has", "colour": "color",
            "tshirt": "t-shirt", "jumper": "sweater", "trousers": "pants"}  # fmt: skip
_THIRD_PERSON = {"am": "is", "are": "is", "were": "is", "do": "does", "have": "has"}
_NEGATION = re.compile(r"\b((does|do) not|not|no)\b")
_BETWEEN_PEOPLE = {"taller", "tallest", "shorter", "shortest", "closer", "closest"}
_ASKING_WHO = {"who", "which", "what", "person", "one", "of", "people", "how", "many", "among", "else", "or", "and"}


def _words(marked: Marked) -> list[str]:
    words: list[str] = []
    for token in marked.tokens:
        if refs_in(token):
            words[-1:] = [_THIRD_PERSON.get(word, word) for word in words[-1:]]
            words.append(PLACEHOLDER)
        elif token.text == "SIDE" and token.value.anchors:
            words.append(f"{'next to' if token.value.place == 'beside' else token.value.place + ' of'} {PLACEHOLDER}")
        elif token.text not in ("ROOM", "HERE", "TIME", "VIEW", "if", "whether"):
            said = marked.text[token.start : token.end].lower()
            words.append(said if token.text.isupper() else _PRESENT.get(token.text, token.text))
    return words


def _sentence(words: list[str]) -> str:
    if words[-2:] in (["got", "on"], ["have", "on"]) and PLACEHOLDER in words and words[0] == "what":
        words = [*words[: words.index(PLACEHOLDER) - 1], "is", PLACEHOLDER, "wearing"]
    return " ".join(words).replace(" 's", "'s") + "?"


def for_the_frame(marked: Marked) -> str:
    words = _words(marked)
    if words[-1:] in (["is"], ["are"]):  # "What is in the hall?"
        words.append("in the room")
    return _sentence(words).replace(f"{PLACEHOLDER}'s", "the")


def is_negated(marked: Marked) -> bool:
    """Whether a question picks people by what they lack, as "who is not wearing a hat?" does."""
    texts = [token.text for token in marked.tokens]
    picks = texts[0] in ("who", "which") or bool({"anyone", "someone", "many"}.intersection(texts[1:2]))
    return picks and bool({"not", "no", "without"}.intersection(texts[2:]))


def for_one_person(marked: Marked) -> str:
    """A question about who, anyone or how many becomes one that can be asked of each person with yes or no.

    The model overlooks a negation, so it is asked without. One person's region says nothing about who is taller.
    """
    words = _words(marked)
    if _BETWEEN_PEOPLE.intersection(words) and "hair" not in words:
        return ""
    if is_negated(marked):
        words = _NEGATION.sub("", " ".join(words)).replace("without", "with").split()
    if words[:1] == ["whose"] and "is" in words:
        thing, quality = words[1 : words.index("is")], words[words.index("is") + 1 :]
        return _sentence(["is", PLACEHOLDER, "'s", *thing, *quality])
    if words[1:2] in (["anyone"], ["someone"]):
        return _sentence([words[0], PLACEHOLDER, *words[2:]])
    if words[:2] == ["is", PLACEHOLDER] and words[2:4] == ["or", PLACEHOLDER]:
        return _sentence(words[:2] + words[4:])
    asks_who = words[:1] in (["who"], ["which"]) or words[:3] in (["how", "many", "people"], ["how", "many", "of"])
    if not asks_who or words[1:2] == ["color"]:
        return _sentence(words) if PLACEHOLDER in " ".join(words) else ""
    rest = " ".join(
        words[next((n for n, word in enumerate(words) if word not in _ASKING_WHO | {PLACEHOLDER}), 0) :]
    ).split()
    if rest[1:3] in (["the", "one"], ["the", "person"]):
        rest = [rest[0], *rest[3:]]
    verb, rest = rest[0], [word for word in rest[1:] if word != "got"]
    if rest[-5:] == f"{PLACEHOLDER} or {PLACEHOLDER}".split():
        rest = rest[:-5]
    if verb in ("has", "have") or rest[:1] == ["with"]:
        return _sentence(["does", PLACEHOLDER, "have", *rest[rest[:1] == ["with"] :]])
    if verb in ("is", "are", "were") and rest:
        dressed = rest[0] == "in" and (word_set("colours") | word_set("garments")).intersection(rest)
        return _sentence(["is", PLACEHOLDER, *(["wearing", *rest[1:]] if dressed else rest)])
    return _sentence(["does", PLACEHOLDER, "look", *rest]) if verb in ("looks", "seems") else ""
