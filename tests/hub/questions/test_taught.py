"""A pet that is known by sight, with the real matcher."""

import pytest

from devices.events import Frame, Question
from hub.config import Config
from hub.core import Hub
from hub.knowledge.store import KnowledgeBase
from hub.knowledge.things import teach
from kg_store.graph import Graph
from tests.coco import photo, photo_path

NOW = 1_800_000_000.0


@pytest.fixture(scope="module")
def ask(tmp_path_factory, library):
    """Mitzi is in the study, and another cat in the hall."""
    folder, shown = tmp_path_factory.mktemp("taught"), {"hall": "another cat", "study": "tabby"}
    cameras = [{"name": room, "room": room} for room in shown]
    teach(library, KnowledgeBase(folder), "Mitzi", [photo("tabby")], "cat")
    with Graph.open(folder) as graph:
        hub = Hub(Config.model_validate({"data_dir": folder, "timezone": "UTC", "cameras": cameras}), graph, library)
        for room, name in shown.items():
            hub.see(Frame(camera=room, image=photo_path(name).read_bytes(), at=NOW))

        def ask(text, at=NOW + 1):
            return hub.questions.answer(hub.questions.understand(Question(text=text, at=at, conversation=text)))

        yield ask


def test_every_camera_is_searched(ask):
    answer = ask("Where is Mitzi?")
    assert (answer.value, answer.text, answer.people) == ("study", "I can see Mitzi in the study.", [])
    assert ask("Is Mitzi in the hall?").value == "no"


@pytest.mark.parametrize("text", ["Where was Mitzi yesterday?", "When did you last see Mitzi?", "How old is Mitzi?"])
def test_the_present_picture_answers_only_what_it_shows(ask, text):
    assert ask(text).value is None


def test_a_pet_that_no_camera_shows_is_not_placed(ask):
    assert ask("Where is Mitzi?", at=NOW + 600).text == "I can't see Mitzi."
