"""What a question's shape says about its answer: yes or no, a person, or a time."""

from dataclasses import replace

from hub.questions.language.lexicon import word_set
from hub.questions.language.meaning import Meaning
from hub.questions.language.tokens import Token, text_at

_TELLING_FORMS = ("who", "what", "where", "when", "rank", "relation")
_DATES = ("birthday", "anniversary", "death_date")
_CONTACT_DETAILS = ("phone", "email", "address")
_SUBJECTS = ("PERSON", "GROUP", "DEVICE", "ROOM", "it", "there")


def make_affirmative(tokens: list[Token]) -> None:
    """English answers "it isn't on, is it?" and "is it not on?" with the same yes or no as "is it on?"."""
    auxiliaries = word_set("auxiliaries")
    tag = len(tokens) - 2 - (text_at(tokens, len(tokens) - 2) == "not")
    has_a_tag = tag > 2 and tokens[tag].text in auxiliaries and tokens[-1].text in _SUBJECTS
    if has_a_tag and tokens[0].text in _SUBJECTS and (tokens[1].text in auxiliaries or tokens[2].text == "not"):
        tokens[:] = [tokens[tag], tokens[0], *tokens[2:tag]]
    if text_at(tokens, 0) in auxiliaries and text_at(tokens, 1) in _SUBJECTS and text_at(tokens, 2) == "not":
        del tokens[2]


def fitted_to_opening(meaning: Meaning, texts: list[str]) -> Meaning:
    """The classifier goes by all the words, so a "who" or "where" inside a question can outweigh how it opens."""
    texts = texts[texts[0] in ("and", "but") :]
    if meaning.topic == "people" and _asks_for_an_unrecorded_time(meaning, texts):
        return replace(meaning, form="when", attribute="unrecorded")
    if meaning.topic not in ("device", "presence", "people") or meaning.form not in _TELLING_FORMS:
        return meaning
    attribute = meaning.attribute if meaning.attribute in ("unrecorded", "birthday") else None
    is_request = meaning.attribute in _CONTACT_DETAILS and {"have", "there"} & set(texts)  # "Do we have Anna's number?"
    if _takes_yes_or_no(texts) and not is_request:
        form = "did" if (meaning.topic, meaning.form) == ("device", "who") else "whether"
        return replace(meaning, form=form, attribute=attribute)
    tells_a_fact = meaning.topic == "people" and meaning.form in ("what", "where", "when")
    if texts[:1] == ["who"] and tells_a_fact and not (meaning.attribute == "employer" and _asks_for_an_employer(texts)):
        return replace(meaning, form="who", attribute=attribute)
    return meaning


def _takes_yes_or_no(texts: list[str]) -> bool:
    """Not "Is it on or off?", "Can you name them?" or "Does anyone know who opened it?"."""
    if len(texts) < 2 or texts[0] not in word_set("auxiliaries") | {"might", "may"}:
        return False
    inner = next((index for index, text in enumerate(texts) if text in word_set("asking")), 0)
    return not (texts[1] == "you" or {"or", "EITHER"} & set(texts) or word_set("reporting") & set(texts[:inner]))


def _asks_for_an_unrecorded_time(meaning: Meaning, texts: list[str]) -> bool:
    """The graph knows where Anna works, but not since when."""
    asks_for_a_time = texts[:1] == ["when"] or texts[:2] in (["since", "when"], ["how", "long"])
    return asks_for_a_time and meaning.attribute not in _DATES and meaning.form != "gap"


def _asks_for_an_employer(texts: list[str]) -> bool:
    plain = word_set("function") - {"where"} | word_set("about_employers")
    has_an_employee = bool({"PERSON", "GROUP"} & set(texts))
    return has_an_employee and all(text in plain or text.isupper() or text == "'s" for text in texts)
