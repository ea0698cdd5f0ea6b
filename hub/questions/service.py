"""Questions in, answers out."""

from dataclasses import replace
from typing import TYPE_CHECKING

from devices.answer import Answer, Evidence
from devices.events import Question
from hub.household import Household
from hub.questions.answerers.facts import fact_evidence
from hub.questions.answerers.stays import needs_the_faceless
from hub.questions.answering import find
from hub.questions.conversation import Conversations, Turn
from hub.questions.finding import Ambiguous, Finding, Unanswerable
from hub.questions.language.tokens import words_of
from hub.questions.query import Devices, Query
from hub.questions.reading import Reading
from hub.questions.routing import about_a_taught_thing
from hub.questions.situation import Situation
from hub.questions.understanding import Understanding
from hub.questions.wording import Speaker
from kg_store.graph import Graph
from models.library import Library

if TYPE_CHECKING:
    from hub.knowledge.service import Knowledge
    from hub.perception.service import Perception

MOST_EVIDENCE = 40
_NOTHING_FOUND = (None, "no", "nobody", "nothing")


class Questions:
    def __init__(
        self,
        graph: Graph,
        library: Library,
        perception: Perception,
        household: Household,
        knowledge: Knowledge | None = None,
    ) -> None:
        self._graph = graph
        self._library = library
        self._perception = perception
        self._household = household
        self._knowledge = knowledge
        self._understanding = Understanding(graph, library, household)
        self._conversations = Conversations()

    def warm_up(self, now: float = 0.0) -> None:
        """Loads and indexes ahead of time, so that the first question is as quick as the rest."""
        self._understanding.read(Question(text="Who turned on the lamp yesterday?", at=now), None)
        if now:
            self._graph.calendar.occurrences(now, now + 366 * 86_400, self._household.zone)

    def vocabulary(self) -> list[str]:
        """Names for the speech recogniser to expect, the most important first."""
        directory = self._understanding.index.directory
        people = self._graph.people.several(directory.close | directory.familiar)
        people.sort(key=lambda person: (person.id not in directory.with_faces, person.id not in directory.close))
        names = [name for person in people for name in (person.name, *person.nicknames)]
        devices = [name for device in self._household.devices for name in (device.name, *device.aliases)]
        things = self._knowledge.things() if self._knowledge else []
        places = [value for person in people for field in ("birthplace", "employer") for value in person.values(field)]
        return list(dict.fromkeys([*names, *devices, *self._household.rooms, *things, *places]))

    def understand(self, question: Question) -> Reading:
        self._conversations.keep_only_if(self._understanding.index.revisions[0])
        reading = self._understanding.read(question, self._conversations.last(question))
        if self._knowledge and reading.query.subjects:
            query = about_a_taught_thing(reading.query, reading.question, self._knowledge.things())
            reading = replace(reading, query=query)
        return replace(reading, slow=self._needs_a_vision_model(reading.question, reading.query))

    def _needs_a_vision_model(self, question: Question, query: Query) -> bool:
        if question.image or query.topic in ("visual", "text", "taught"):
            return True
        figures = [ref for ref in query.everyone_named if ref.kind in ("figure", "pronoun")]
        if any(ref.look or ref.gender for ref in figures):
            return True
        counts_figures = (
            query.topic == "people" and query.form in ("count", "whether") and (query.room or query.in_view)
        )
        if counts_figures or (query.topic == "presence" and needs_the_faceless(question, query)):
            rooms = query.room.names if query.room else (None,)
            return any(self._perception.in_doubt(room, question.at) for room in rooms)
        return False

    def answer(self, reading: Reading) -> Answer:
        here, found, choices = self._attempt(reading)
        when = reading.query.when
        if when and when.other and found.value in _NOTHING_FOUND and reading.query.form != "whether":
            second = self._attempt(replace(reading, query=replace(reading.query, when=when.other)))
            here, found, choices = second if second[1].value not in _NOTHING_FOUND else (here, found, choices)
        self._remember(reading, here, found, choices)
        evidence = list(dict.fromkeys([*here.evidence, *found.evidence]))
        if found.value and not evidence:
            evidence = [item for person in here.mentioned or found.people for item in fact_evidence(person, "name")[:1]]
            evidence = evidence or [Evidence(kind="search", at=here.local(here.now), detail="no record fits")]
        return Answer(
            id=reading.question.id,
            question=reading.question.text,
            text=Speaker(here.local(here.now)).sentences([found.phrase, *here.notes]),
            value=found.value,
            people=[person.name for person in found.people] if found.value else [],
            certainty="unknown" if found.value is None else found.at_most(here.ceiling).certainty,
            evidence=evidence[:MOST_EVIDENCE],
            alternatives=list(found.alternatives),
        )

    def _attempt(self, reading: Reading) -> tuple[Situation, Finding, dict[str, str]]:
        index, question = self._understanding.index, reading.question
        rooms = index.things.rooms_called(words_of(question.room)) if question.room else ()
        here = Situation(
            self._graph,
            self._library,
            self._perception,
            self._knowledge,
            self._household,
            index.directory,
            question,
            reading.query,
            asker_room=rooms[0] if len(rooms) == 1 else None,
            preferred=reading.preferred,
        )
        try:
            return here, find(here), {}
        except Unanswerable as reason:
            return here, reason.finding, reason.choices if isinstance(reason, Ambiguous) else {}

    def _remember(self, reading: Reading, here: Situation, found: Finding, choices: dict[str, str]) -> None:
        query = reading.query
        last = self._conversations.last(reading.question)
        answer = list(found.people[:20])
        # "He" must not slip back to an earlier person when this answer was about someone who has no name.
        names_nobody = query.form == "who" or (query.subjects and not here.mentioned)
        earlier = last.people if last and not names_nobody else ()
        people = list({person.id: person for person in (*answer, *here.mentioned, *earlier)}.values())
        if len(here.mentioned) + len(answer) > 1:
            people = people[: len({person.id for person in (*answer, *here.mentioned)})]
        changed = tuple(dict.fromkeys(item.device for item in found.evidence if item.device))
        devices = (
            Devices(changed[0], changed) if len(changed) == 1 else query.devices or (last.devices if last else None)
        )
        room = here.scene.room if here.scene else next((item.room for item in found.evidence if item.room), None)
        asked_who = found.phrase.key == "asker.unknown"
        times = [item.at.timestamp() for item in found.evidence if item.kind == "change" and item.at]
        at = times[0] if len(times) == 1 else None
        self._conversations.remember(Turn(reading, people[:20], len(answer), devices, room, choices, asked_who, at))
