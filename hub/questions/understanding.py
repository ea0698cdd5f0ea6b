"""Reads a question in the light of the household and of the conversation so far."""

import threading
import unicodedata
from dataclasses import dataclass, replace
from functools import partial

from devices.events import Question
from hub.household import Household
from hub.questions.conversation import Turn, continued, is_fragment, picked, stepping, with_parts, with_pronouns
from hub.questions.language.directory import Directory
from hub.questions.language.entities import Entities, Marked
from hub.questions.language.lexicon import word_set
from hub.questions.language.meaning import Classifier, Meaning, sketch_of
from hub.questions.language.parser import build_query
from hub.questions.language.things import Things
from hub.questions.language.tokens import words_of
from hub.questions.query import Query
from hub.questions.reading import Reading
from hub.questions.routing import about_a_photo, meaning_for
from kg_store.graph import Graph
from models.library import Library

MOST_WORDS = 100


@dataclass(frozen=True)
class Index:
    revisions: tuple[int, int, int]
    directory: Directory
    things: Things
    entities: Entities


class Understanding:
    def __init__(self, graph: Graph, library: Library, household: Household) -> None:
        self._graph = graph
        self._library = library
        self._household = household
        self._classifier = Classifier(library)
        self._index: Index | None = None
        self._lock = threading.Lock()

    @property
    def index(self) -> Index:
        """Built again when people, faces or devices have changed."""
        graph, home = self._graph, self._household
        with self._lock:
            revisions, old = (graph.people.revision, graph.faces.revision, home.revision), self._index
            if old and old.revisions == revisions:
                return old
            directory = old.directory if old and old.revisions[:2] == revisions[:2] else Directory(graph)
            things = Things(home.rooms, home.cameras, home.devices)
            entities = Entities(self._library, self._classifier.vocabulary, directory, things)
            self._index = Index(revisions, directory, things, entities)
            return self._index

    def read(self, question: Question, turn: Turn | None) -> Reading:
        text = unicodedata.normalize("NFC", question.text)
        if len(words_of(text)) > MOST_WORDS:
            return Reading(question, Query("too_long", "what"))
        if turn and question.image and question.image != turn.reading.question.image:
            turn = None
        if turn and turn.choices and (choice := picked(text, turn.choices)):
            preferred = (turn.reading.preferred - turn.choices.keys()) | {choice}
            return Reading(_carried(question, turn), turn.reading.query, preferred=preferred)
        now = self._household.moment(question.at)
        marked = self.index.entities.mark(text, now, about_a_photo=bool(question.image), spoken=question.spoken)
        if not marked.tokens:
            return Reading(question, Query("visual" if question.image else "other", "what"))
        if turn is None:
            return Reading(question, self._query(marked, question))
        if turn.asked_who and (speaker := self._introduced(marked)):
            return Reading(_carried(question, turn).model_copy(update={"speaker": speaker}), turn.reading.query)
        return self._following(marked, question, turn)

    def _query(self, marked: Marked, question: Question, meaning: Meaning | None = None) -> Query:
        index, attached = self.index, bool(question.image)
        build = partial(build_query, marked, entities=index.entities, things=index.things, attached=attached)
        if meaning:
            return build(meaning)
        meanings = self._classifier.meanings(sketch_of([token.text for token in marked.tokens]))
        meaning = meaning_for(marked, meanings, attached)
        query = build(meaning)
        instead = about_a_photo(query, marked, meaning.confidence) if attached else None
        return build(instead) if instead else query

    def _introduced(self, marked: Marked) -> str | None:
        """The name in a reply to "who is asking?"."""
        names = [token.value for token in marked.tokens if token.text == "PERSON" and token.value.kind == "named"]
        rest = {token.text for token in marked.tokens} - {"PERSON", "it", "this", "is", "am", "HERE", "speaking"}
        if len(names) != 1 or rest:
            return None
        ids = names[0].candidates
        return self._graph.people.name_of(ids[0]) if len(ids) == 1 else str(names[0].words)

    def _following(self, marked: Marked, question: Question, turn: Turn) -> Reading:
        last = turn.reading
        devices = turn.devices.names if turn.devices and len(turn.devices.names) == 1 else ()
        preferred = frozenset({*(person.id for person in turn.people), *devices, *filter(None, [turn.room])})
        if (moment := stepping(marked, turn)) and last.query.topic == "device":
            rest = [
                token for token in marked.tokens[:-2] if token.text not in word_set("fragment_words") - {"on", "off"}
            ]
            query = self._following(replace(marked, tokens=rest), question, turn).query if rest else last.query
            query = replace(query, moment=moment, when=None, cues=query.cues - {"first", "last", "use"} | moment.cues)
            return Reading(_carried(question, turn), query, preferred=preferred)
        if is_fragment(marked) and last.for_us:
            parts = self._query(marked, question, Meaning("people", "whether", None, 1.0))
            query = with_parts(last.query, with_pronouns(parts, turn))
            return Reading(_carried(question, turn), query, preferred=last.preferred)
        query = self._query(marked, question.model_copy(update={"image": None}))
        if query.topic == "clock" and not {"is", "the", "it"} & {token.text for token in marked.tokens}:
            query = replace(query, topic="follow", form="when")  # "What time?"
        if [token.text for token in marked.tokens[-2:]] == ["anyone", "else"] and len(marked.tokens) < 4:
            query = replace(query, topic="follow", form="who")
        if query.topic == "follow" and last.for_us:
            return Reading(_carried(question, turn), continued(turn, with_pronouns(query, turn)), preferred=preferred)
        points_at_a_picture = (
            query.topic in ("visual", "text", "photo")
            or query.in_view
            or any(ref.kind == "figure" for ref in query.subjects)
        )
        if points_at_a_picture and not query.room and not question.camera and question.conversation:
            question = _carried(question, turn)
        if question.image:
            query = self._query(marked, question)
        return Reading(question, with_pronouns(query, turn), preferred=preferred)


def _carried(question: Question, turn: Turn) -> Question:
    last = turn.reading.question
    fields = ("image", "camera", "room", "speaker")
    return question.model_copy(update={name: getattr(question, name) or getattr(last, name) for name in fields})
