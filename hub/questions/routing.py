"""Rules that hold whatever the classifier thinks."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from devices.events import Question
from hub.questions.language.entities import Marked
from hub.questions.language.grammar import fitted_to_opening
from hub.questions.language.lexicon import table, word_set
from hub.questions.language.meaning import Meaning, sketch_of
from hub.questions.language.tokens import first_value, text_at, words_of
from hub.questions.query import Form, HasValue, Query

# Below this, the best reading is hardly better than the others, and "I can't answer that" is the honest one.
LEAST_CONFIDENCE = 0.25
PHOTO_CONFIDENCE = 0.7
_KINDS_OF_PEOPLE = {"men", "women", "JOB", "LANGUAGE"}
_FACTS = {"JOB", "LANGUAGE", "VALUE", "KIN", "born", "older", "younger", "oldest", "youngest", "NUMBER"}
_WHEREABOUTS = {"ROOM", "HOME", "HERE", "TIME", "with", "there", "around", "been", "see", "seen"}
_DEVICE_TALK = {"DEVICE", "it", "the", "anything", "something", "on", "off"}
_OCCASIONS = {"birthday", "EVENT", "celebrated", "celebrating", "hero"}
_SENSED = ("on", "off", "locked", "unlocked", "safe", "running")


def meaning_for(marked: Marked, meanings: list[Meaning], attached: bool) -> Meaning:
    best = meanings[0]
    if best.topic == "people" and _asks_about_looks(marked):
        best = replace(next(one for one in meanings if one.topic == "visual"), confidence=best.confidence)
    if attached:
        return best
    return fitted_to_opening(_about_the_home(marked, best, meanings), [token.text for token in marked.tokens])


def _about_the_home(marked: Marked, best: Meaning, meanings: list[Meaning]) -> Meaning:
    by_topic = {meaning.topic: meaning for meaning in meanings}
    if [token.text for token in marked.tokens] in (["DEVICE", "on"], ["DEVICE", "off"]):
        return replace(by_topic["device"], form="whether") if "?" in marked.text else by_topic["command"]
    texts = set(sketch_of([token.text for token in marked.tokens]))
    if _only_places_people(marked):
        return replace(by_topic["presence"], form="who" if "which" in texts else "whether")
    if best.topic == "presence" and _has_been_at_a_device(marked):
        return replace(by_topic["device"], form="did" if best.form == "whether" else best.form)
    if best.topic == "presence" and texts & {"open", "opened", "closed"} and "DEVICE" not in texts:
        return replace(by_topic["device"], form=best.form)  # "How long was the garage open?"
    if best.topic == "presence" and "TIME" not in texts and texts & _KINDS_OF_PEOPLE:
        return replace(by_topic["people"], form=best.form, attribute=None)  # "How many women are in the hall?"
    if best.topic == "visual" and best.form == "who" and texts & _FACTS and not _asks_about_looks(marked):
        return replace(by_topic["people"], form="who", attribute=None)
    if best.topic == "presence" and best.form == "who" and "GROUP" in texts and not texts & _WHEREABOUTS:
        return replace(by_topic["people"], form="who", attribute=None)  # "Name my children"
    if best.topic == "device" and "PERSON" in texts and meanings[1].topic == "presence" and not texts & _DEVICE_TALK:
        return meanings[1] if best.form in ("did", "when", "times") else best  # "Did Ben stop by?"
    if best.topic == "visual" and texts & {"switched", "turned"} and texts & {"on", "off"} and best.form == "what":
        return replace(by_topic["device"], form="events")
    if best.topic in ("visual", "text") and not texts & word_set("pointing"):  # "What is photosynthesis?"
        return by_topic["other"]
    if best.topic == "visual" and _cannot_be_seen(marked):  # "What size shoes does Ben wear?"
        return replace(by_topic["people"], form="what", attribute="unrecorded")
    if best.topic == "visual" and best.form == "whether" and _asks_for_a_state(marked):
        return replace(by_topic["device"], form="whether")
    return best if best.confidence >= LEAST_CONFIDENCE else by_topic["other"]


def _only_places_people(marked: Marked) -> bool:
    """As "Is Ben with Ada?", "Is Ben or Ada in the hall?", "Which child is at home?" and "Is Ben upstairs?" do."""
    texts = [token.text for token in marked.tokens]
    if texts[0] == "which" and len(texts) > 3 and (texts[1] == "KIN" or table("kinds_of_people").get(texts[1:2])):
        texts = texts[2:]
    places = word_set("elsewhere") | {"with", "ROOM", "HOME"}
    glue = {"PERSON", "anyone", "either", "or", "TIME"}
    is_placed = places & set(texts) and texts.count("ROOM") < 2  # "Is Ben in the hall or the den?" asks where
    return texts[0] in ("is", "are", "was", "were") and bool(is_placed) and set(texts[1:]) <= places | glue


def _has_been_at_a_device(marked: Marked) -> bool:
    """Whoever has been at the kettle has used it. Whoever has been at the door stood there."""
    if "been at DEVICE" not in " ".join(token.text for token in marked.tokens):
        return False
    return not word_set("doorways").intersection(words_of(first_value(marked.tokens, "DEVICE").words))


def _asks_about_looks(marked: Marked) -> bool:
    return any(token.text in word_set("garments") | word_set("seen_doing") for token in marked.tokens)


def _cannot_be_seen(marked: Marked) -> bool:
    texts = [token.text for token in marked.tokens]
    owned = {word for before, word in pairwise(texts) if before == "'s" and texts[0] != "where"}
    return bool(word_set("never_seen").intersection(texts) or owned & word_set("not_on_a_person"))


def _asks_for_a_state(marked: Marked) -> bool:
    """Whether something is on, off, locked or safe is for a sensor to say."""
    tokens = [token for token in marked.tokens if token.text not in ("ROOM", "HERE", "VIEW", "TIME", "still")]
    texts = [token.text for token in tokens]
    is_worn = any(word in texts for word in ("have", "has", "got", "wearing")) or (
        "'s" in texts and "DEVICE" not in texts
    )
    if "DEVICE" in texts and (
        text_at(tokens, texts.index("DEVICE") + 1) in ("open", "closed", "shut")
        or table("states").get(texts[texts.index("DEVICE") + 1 :])
    ):
        return True
    return (texts[-1] in _SENSED and not is_worn) or "safe" in texts


def about_a_photo(query: Query, marked: Marked, confidence: float) -> Meaning | None:
    """With a photo attached, a question is about the photo unless it is plainly about this household.

    Returns the meaning to read it with instead, or None if it stands.
    """
    texts, form = {token.text for token in marked.tokens}, query.form
    is_plain = confidence >= PHOTO_CONFIDENCE and not query.strange_words
    asks_a_name = texts & {"who", "whose", "identify", "recognise"} or (query.subjects and texts & {"name", "called"})
    asks_who = form == "who" and bool(asks_a_name)
    if query.topic == "presence" and (query.names_somebody or (asks_who and is_plain)):
        seen = form if form in ("who", "where") else "whether"
        return Meaning("people", seen, "side" if form == "where" else None, confidence)
    acts = texts & (word_set("reported_actions") | word_set("switching"))
    is_history = form in ("who", "when", "times") and acts and texts & word_set("asking")
    stands = {
        "visual": True,
        "device": query.devices and query.devices.names and is_history,
        "calendar": query.names_somebody,
        "text": is_plain and "reading" in query.cues,
        "photo": is_plain and (form != "who" or texts & _OCCASIONS),
        "people": query.names_somebody
        or (query.attribute == "age" and query.subjects and "old" in texts)
        or (is_plain and query.attribute != "unrecorded" and (asks_who or _needs_the_graph(query))),
    }
    return None if stands.get(query.topic) else Meaning("visual", "who" if asks_who else "what", None, confidence)


def about_a_taught_thing(query: Query, question: Question, names: Iterable[str]) -> Query:
    """A pet or thing that is known by sight is looked for. Its facts and plans are still the graph's."""
    taught = set(map(words_of, names))
    refs = tuple(ref for ref in query.subjects if words_of(ref.words) in taught)
    is_seen_in_it = query.attribute in (None, "breed", "unrecorded") and not any(ref.candidates for ref in refs)
    is_placed = (
        query.topic == "presence" or query.attribute == "side" or (query.topic, query.form) == ("visual", "where")
    )
    if not refs or not (is_placed or query.topic == "visual" or (query.topic == "people" and is_seen_in_it)):
        return query
    if question.image:
        return Query("visual", "what", plain_wording=question.text)
    form: Form = "what" if not is_placed else "whether" if query.form == "whether" else "where"
    cues = query.cues & {"past", "here"}
    return Query(
        "taught", form, subjects=refs, room=query.room, when=query.when, cues=cues, plain_wording=question.text
    )


def _needs_the_graph(query: Query) -> bool:
    """Counting people, or telling men from women, is the vision model's job."""
    if query.form not in ("count", "whether"):
        return bool(query.everyone_named) or query.form == "rank"
    has_facts = any(not isinstance(one, HasValue) or one.attribute != "gender" for one in query.conditions)
    return has_facts and (bool(query.everyone_named) or query.form == "count")
