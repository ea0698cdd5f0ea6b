import numpy as np
import pytest

from hub.errors import HubError
from hub.knowledge.service import Knowledge
from hub.knowledge.settings import KnowledgeSettings
from hub.knowledge.store import KnowledgeBase, Thing
from hub.knowledge.things import teach
from hub.perception.images import decode_image
from models.knowledge.matcher import DIMENSIONS
from tests.coco import photo, photo_path
from tests.support import Daemon, free_port, shared_data


@pytest.fixture
def tabby(library, base):
    """Teaches the cat, and returns another view of it."""
    teach(library, base, "Blue", [photo("tabby")], "cat", "Fed at six.")
    return np.ascontiguousarray(photo("tabby")[:, ::-1] // 5 * 4)


def test_a_pet_is_answered_by_its_name(ask, tabby):
    for question in "Who is that cat?", "what's the cat's name", "What is this?":
        answer = ask(tabby, question)
        assert (answer.evidence[0].source, answer.candidates[0].text) == ("taught", "Blue")
    assert answer.evidence[0].detail == "Blue is a cat. Fed at six."
    assert ask(tabby, "What animal is this?") is None


def test_another_cat_never_gets_the_name(ask, tabby):
    other = photo("another cat")
    assert ask(other, "What is this?") is None
    assert ask(other, "What is the cat's name?").candidates == []
    assert ask(other, "What is Blue doing?").candidates == []


def test_questions_may_use_the_name_but_the_same_word_stays_a_word(ask, tabby):
    assert ask(tabby, "is blue lying down?").candidates[0].text == "yes"
    assert ask(tabby, "Is the blanket blue?") is None


def test_a_pet_is_spotted_by_name_only_where_it_is(library, tmp_path, tabby):
    knowledge = Knowledge(library, tmp_path, KnowledgeSettings())
    assert knowledge.spot(tabby, "blue").source == "taught"
    assert knowledge.spot(photo("another cat"), "Blue") is None


def test_two_things_that_look_the_same_are_not_named(ask, library, base, tabby):
    teach(library, base, "Twin", [photo("tabby")], "cat")
    assert ask(tabby, "Who is that cat?").candidates == []


def test_a_thing_that_the_detector_does_not_know(ask, library, base):
    blanket = photo("tabby")[130:]
    assert teach(library, base, "Gran's throw", [blanket], "blanket").label is None
    assert ask(blanket[:, 10:], "Which blanket is this?").candidates[0].text == "Gran's throw"
    assert ask(photo("giraffe"), "Which blanket is this?").candidates[0].text != "Gran's throw"


def test_people_crowds_and_blank_names_are_refused(library, base):
    person = decode_image(shared_data("clips", "a1", "03.jpg").read_bytes())
    face = decode_image(min(shared_data("faces").rglob("*.jpg")).read_bytes())
    for name, image, kind, advice in [
        ("Sam", face, "", "enroll"),
        ("Sam", person, "young woman", "enroll"),
        ("Work", photo("laptops on a bed"), "laptop", "more than one"),
        (" ? ", photo("tabby"), "cat", "name"),
    ]:
        with pytest.raises(HubError, match=advice):
            teach(library, base, name, [image], kind)
    assert base.things() == []


def test_the_commands_teach_list_and_forget(tmp_path):
    kinsight = Daemon(tmp_path, free_port(), "")
    assert "Zoë (cat)" in kinsight.run("knowledge", "teach", "Zoë", str(photo_path("tabby"))).stdout
    assert "Zoë (cat): 1 photo" in kinsight.run("knowledge", "list").stdout
    kinsight.run("knowledge", "forget", "ZOË")
    assert "Zoë".encode() not in next(tmp_path.rglob("knowledge.db")).read_bytes()


def test_forgetting_a_pet_of_the_graph_erases_what_was_taught(tmp_path):
    kinsight = Daemon(tmp_path, free_port(), "")
    (tmp_path / "pets.toml").write_text('[[pets]]\nname = "Max"')
    kinsight.run("import", str(tmp_path / "pets.toml"))
    base = KnowledgeBase(next(tmp_path.rglob("facts*")).parent)
    base.add_thing(Thing("Max", "dog", "dog"), np.ones((1, DIMENSIONS), np.float32))
    kinsight.run("forget", "Max", "--yes")
    assert base.things() == []
