"""Questions that need eyes, with the real face and vision models."""

import itertools
import json
import re

import cv2
import numpy as np
import pytest

from bench.wording.household import card
from devices.events import Frame, Question
from hub.config import Config
from hub.core import Hub
from hub.importing import Importing
from hub.perception.images import decode_image, encode_jpeg
from hub.questions.service import Questions
from kg_store.graph import Graph
from models.library import Library
from models.vqa import Candidate, VisualAnswerer
from tests.hub.perception.pictures import clip
from tests.kg_store.household import load, picture, regions
from tests.support import shared_data

START = 1_800_000_000.0
NOW = START + 4
HER, HIM = "Uma Roy", "Karl Weiss"


@pytest.fixture(scope="module")
def hub(tmp_path_factory, library):
    """A woman stands to the left of a man in a blue shirt."""
    folder = tmp_path_factory.mktemp("pictures")
    cameras = [{"name": "lounge", "room": "lounge"}, {"name": "hall", "room": "hall"}]
    config = Config.model_validate({"data_dir": folder, "timezone": "UTC", "owner": HER, "cameras": cameras})
    with Graph.open(folder) as graph:
        hub = Hub(config, graph, library)
        hub.take_over()
        cards = card(HER, "F 19920101 Pune|Vet||en") + card(HIM, "M 19800101 Graz|Baker||de")
        Importing(graph, library, config.faces).upload("contacts.vcf", cards.encode())
        for name, source in ((HER, "f1"), (HIM, "g1")):
            hub.perception.enrol(name, [(str(n), photo) for n, photo in enumerate(clip(source)[::2])])
        for n, image in enumerate(itertools.islice(itertools.cycle(clip("fg")), 8)):
            hub.see(Frame(camera="lounge", image=image, at=START + n / 2))
        hub.perception.on_device_change("lounge", NOW)
        yield hub


def ask(hub, text, questions=None, **fields):
    questions = questions or hub.questions
    question = Question(text=text, **{"at": NOW, "conversation": text} | fields)
    return questions.answer(questions.understand(question))


def test_a_name_becomes_that_persons_region(hub):
    assert [ask(hub, f"Does {name} have long hair?").value for name in ("Uma", "Karl")] == ["yes", "no"]
    shirt = ask(hub, "What colour is Karl's shirt?")
    assert shirt.value in ("blue", "navy", "dark blue") and not shirt.people
    assert [item.person for item in shirt.evidence if item.box] == [HIM]
    scores = [item.score for item in shirt.evidence if item.kind == "model"]
    assert scores == sorted(scores, reverse=True) and len(scores) == len(shirt.alternatives) + 1


def test_clothes_come_with_their_colour_and_nothing_is_put_in_empty_hands(hub):
    assert {"blue", "shirt"} <= set(ask(hub, "What is Karl wearing?").value.split())
    assert ask(hub, "What is Karl holding?").value in (None, "nothing")


def test_who_is_scored_for_each_person(hub):
    answer = ask(hub, "Who has long hair?", room="lounge")
    assert (answer.people, answer.alternatives) == ([HER], [HIM])
    assert ask(hub, "Who is wearing a helmet?", room="lounge").people == []
    assert ask(hub, "Where was the person in the blue shirt born?", room="lounge").value == "Graz"


def test_who_lacks_something_is_not_who_has_it(hub):
    assert ask(hub, "Who doesn't have long hair?", room="lounge").people == [HIM]
    assert ask(hub, "Who besides Uma has long hair?", room="lounge").people == []


def test_the_people_in_an_attached_photo(hub):
    photo = clip("fg")[3]
    before = hub.graph.history.presence.during()
    assert ask(hub, "Who is in this picture?", image=photo).people == [HER, HIM]
    assert ask(hub, "Who is to the right of Uma?", image=photo).people == [HIM]
    assert ask(hub, "What does the man do for a living?", image=photo, conversation="photo").value == "Baker"
    assert ask(hub, "And the woman?", conversation="photo", at=NOW + 200).value == "Vet"
    assert hub.graph.history.presence.during() == before


def test_strangers_in_a_photo_get_no_name_age_or_trait(hub):
    photo = clip("e1")[3]
    assert ask(hub, "Who is this?", image=photo).value == "stranger"
    for text in ("How old is this person?", "What is Karl wearing?", "Is this person Jewish?", "Does she look ill?"):
        assert ask(hub, text, image=photo).certainty == "unknown", text


def test_a_stale_frame_is_not_used_but_the_kept_one_answers_about_the_past(hub):
    assert "no recent picture" in ask(hub, "What colour is the wall in the lounge?", at=NOW + 200).text
    assert ask(hub, "What colour is the wall in the hall?").certainty == "unknown"
    past = ask(hub, "Did Uma have long hair five minutes ago?", at=NOW + 300)
    assert past.value == "yes" and "picture taken" in past.text


@pytest.mark.parametrize("text", ["Is the TV on?", "Is the computer switched off?", "Is the cupboard locked?"])
def test_a_state_never_comes_from_a_camera(hub, text):
    reading = hub.questions.understand(Question(text=text, at=NOW, room="lounge"))
    assert not reading.slow and hub.questions.answer(reading).certainty == "unknown"


def test_text_in_view(hub):
    pytest.importorskip("rapidocr")
    sign = np.full((240, 640, 3), 255, np.uint8)
    cv2.putText(sign, "BACK AT SIX", (40, 140), cv2.FONT_HERSHEY_DUPLEX, 2.4, (0, 0, 0), 4)
    answer = ask(hub, "What does the note say?", image=encode_jpeg(sign, 90))
    assert answer.value.replace(" ", "") == "BACKATSIX" and answer.evidence[0].box


def test_the_gallery_knows_where_and_when_a_photo_was_taken(hub):
    photo = next(shared_data("imports", "photos").rglob("DSCN0010.jpg")).read_bytes()
    Importing(hub.graph, hub.library, hub.config.faces).upload("trip.jpg", photo)
    assert ask(hub, "Where was this taken?", image=photo).value == "Arezzo"
    assert ask(hub, "When was this photo taken?", image=photo).value.startswith("2008-10-2")
    assert ask(hub, "Whose birthday was this?", image=photo).certainty == "unknown"


def test_a_photo_taken_during_a_birthday_party(own_home):
    photo = picture("2026:11:02 20:00:00")
    own_home.importing.upload("dinner.jpg", photo)
    assert own_home.ask("Whose birthday was this?", image=photo).people == ["Mark Adeyemi"]
    assert own_home.ask("What was the occasion?", image=photo).value == "Mark's birthday dinner"
    assert own_home.ask("Where was this taken?", image=photo).value == "Luigi's"


def test_a_photos_own_tags_name_people_without_a_matchable_face(hub):
    photo = picture("2025:01:01 12:00:00")
    load(hub.graph, "a.jpg", photo, regions((HIM, 0.5, 0.5, 0.2, 0.2)))
    assert ask(hub, "Who is in this photo?", image=photo).people == [HIM]
    assert ask(hub, "Where was this taken?", image=photo).certainty == "unknown"


class Recorder:
    """Takes the vision model's place, to show what reaches it."""

    facts = None

    def __init__(self, reply):
        self.reply, self.questions = reply, []

    def encode(self, image):
        return image

    def answer(self, encoding, question, top_k, least):
        self.questions.append(question)
        return [Candidate(self.reply, 0.1)]


def recording(hub, reply):
    library, recorder = Library(packaged_weights=True), Recorder(reply)
    library.substitute(VisualAnswerer, recorder)
    return Questions(hub.graph, library, hub.perception, hub.household), recorder


def test_general_questions_about_a_photo_reach_the_model_unchanged(hub):
    questions, recorder = recording(hub, "thing")
    photo = encode_jpeg(np.zeros((64, 64, 3), np.uint8), 90)
    files = (shared_data("vqa", f"{name}.jsonl") for name in ("vqav2", "okvqa"))
    texts = [json.loads(line)["question"] for file in files for line in file.read_text().splitlines()]
    texts = [text for text in texts if not any(word in text.lower() for word in ("who", "how old", "nationality"))]
    for text in [*texts, "Is the TV on?", "What time is it?", "Turn left or right?", "Where can I buy this?"]:
        answer = ask(hub, text, questions, image=photo)
        assert (answer.value, answer.certainty, recorder.questions[-1]) == ("thing", "possible", text)


def test_the_model_sees_no_name_and_gives_none(hub):
    questions, recorder = recording(hub, "karl weiss")
    assert ask(hub, "What is Karl Weiss doing?", questions).certainty == "unknown"  # unsure, from a camera
    assert recorder.questions == ["what is the person doing?"]
    assert ask(hub, "What does the label show?", questions, image=clip("empty")[0]).value is None


def test_woman_in_an_answer_becomes_her_name(hub):
    questions, _ = recording(hub, "woman")
    assert ask(hub, "What is in front of the wall?", questions, image=clip("fg")[3]).people == [HER]
    assert ask(hub, "What is in front of the wall?", questions, image=clip("e1")[3]).value == "woman"


class Trained(Recorder):
    """A model with metadata, whose reply is a function of it."""

    facts = ("occupation", "birthday")

    def answer(self, encoding, question, top_k, least=0, metadata=()):
        self.questions.append((question, list(metadata)))
        return [Candidate(*self.reply(metadata))]


def trained(hub, reply):
    library, model = Library(packaged_weights=True), Trained(reply)
    library.substitute(VisualAnswerer, model)
    return Questions(hub.graph, library, hub.perception, hub.household), model


def the_vet(metadata):
    return next(part.split()[0] for part in metadata if "vet" in part), 0.9


@pytest.mark.parametrize("attached", [False, True])
def test_a_trained_models_placeholder_becomes_the_name_of_a_matched_face(hub, attached):
    questions, model = trained(hub, the_vet)
    answer = ask(hub, "Who made the cake?", questions, room="lounge", image=clip("fg")[3] if attached else None)
    assert (answer.people, answer.certainty) == ([HER], "possible")
    left, right = model.questions[0][1]
    assert re.fullmatch(r"person1 at( \d+){4}, birthday 1992, occupation vet;", left)
    assert re.fullmatch(r"person2 at( \d+){4}, birthday 1980, occupation baker;", right)


def test_a_trained_model_sees_no_name_and_needs_a_choice_of_others(hub):
    questions, model = trained(hub, the_vet)
    text, pair = "Who is holding Karl's hand?", clip("fg")[3]
    assert ask(hub, text, questions, image=pair).value is None
    assert model.questions[0][0] == "who is holding person2's hand?"
    both = decode_image(pair)
    third = cv2.resize(decode_image(clip("e1")[3]), (len(both) * 4 // 3, len(both)))
    three = encode_jpeg(np.hstack([both, third]), 90)
    assert ask(hub, text, questions, image=three).people == [HER]


@pytest.mark.parametrize(
    "reply",
    [
        lambda metadata: ("person1", 0.99),  # a habit, whoever that is
        lambda metadata: ("person3", 0.99),
        lambda metadata: ("person0", 0.99),
        lambda metadata: (the_vet(metadata)[0], 0.5),
        lambda metadata: ("uma roy", 0.99),
    ],
)
@pytest.mark.parametrize("text", ["Who made the cake?", "What is in front of the wall?"])
def test_a_trained_models_guess_names_nobody(hub, text, reply):
    answer = ask(hub, text, trained(hub, reply)[0], image=clip("fg")[3])
    assert (answer.value, answer.people) == (None, [])


@pytest.mark.parametrize("name", ["f1", "e1", "empty"])
def test_a_placeholder_without_a_choice_of_people_is_no_answer(hub, name):
    questions, _ = trained(hub, lambda metadata: ("person1", 0.99))
    assert ask(hub, "What is in front of the wall?", questions, image=clip(name)[3]).value is None
