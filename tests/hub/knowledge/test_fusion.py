import math

import numpy as np
import pytest

from hub.knowledge import places, signals
from hub.knowledge.findings import shortlist
from hub.knowledge.ranker import Ranker, vote
from hub.knowledge.regions import Region
from models.objects import Detection
from models.vqa import Candidate


def test_forms_of_one_answer_pool_their_probability():
    opinion = {"swimming": 0.3, "surfing": 0.25, "surf": 0.2, "?": 0.25}
    answers, scores = shortlist({"vqa": opinion})
    assert answers == ["surfing", "swimming"]
    assert math.exp(scores["vqa"][0]) == pytest.approx(0.45, abs=1e-3)


def test_the_majority_beats_one_very_sure_member():
    ranker = Ranker([{"a": 0.1}, {"a": 0.1}, {"b": 50}])
    assert [guess.text for guess in ranker.rank(["x", "y"], {"a": [1, 0], "b": [0, 1]})] == ["x", "y"]


@pytest.mark.parametrize("path", ["default", "full"])
def test_the_shipped_rankers_pass_over_evasions_and_echoes(path):
    answers = ["not sure", "kettle", "boiling"]
    numbers = {"vqa": [-1, -1, -1.5], "describer": [-1, -1, -1.5]} | signals.wording("What is a kettle for?", answers)
    assert Ranker.for_path(path).rank(answers, numbers)[0].text == "boiling"


def test_a_server_outvotes_only_an_unsure_hub():
    assert vote([Candidate("sun", 0.4)], ["moon", "wind", "tide"])[0].text == "moon"
    assert vote([Candidate("sun", 0.9)], ["moon", "wind", "tide"])[0].text == "sun"
    assert vote([Candidate("waves", 0.5)], ["wave"]) == [Candidate("waves", 0.75)]


def test_boxes_steer_the_choice_to_the_side_that_is_asked_about():
    nothing, apple, pear = np.eye(3, dtype=np.float32)
    boxes = (0, 0, 100, 50), (0, 0, 40, 50), (60, 0, 100, 50)
    regions = [Region("fruit", box, vector) for box, vector in zip(boxes, (nothing, apple, pear), strict=True)]
    assert np.argmax(signals.likeness_in_focus([apple, pear], regions, "What grows on the left?")) == 0
    assert np.argmax(signals.likeness_in_focus([apple, pear], regions, "What grows on the right?")) == 1


def test_an_object_is_placed_only_on_one_unambiguous_surface():
    phone, couch = Detection("cell phone", 0.9, (40, 40, 50, 50)), Detection("couch", 0.9, (0, 30, 100, 90))
    assert places.locate(places.sought("Where's my phone?"), [couch, phone]) == (phone, couch)
    assert places.locate("phone", [couch, Detection("dining table", 0.9, (20, 35, 80, 70)), phone]) is None
    assert places.locate("phone", [Detection("couch", 0.9, (60, 30, 100, 90)), phone]) is None
    assert places.locate("remote", [couch, phone]) is None
