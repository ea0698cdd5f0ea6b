from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from models.assemble import save
from models.blip.pruning import STOCK_PRUNING, Pruning
from models.blip.shape import LAYERS, SIDE
from models.blip.vision import image_encoder
from models.manifest import size_on_disk
from models.session import open_session
from models.vqa import IMAGES_KEPT, VisualAnswerer, patches_of
from tests.support import shared_data

COLOURS = {"red": (0, 0, 220), "green": (0, 170, 0), "blue": (220, 0, 0)}
QUESTION = "What color is the circle?"


@pytest.fixture
def vqa(library):
    return library.get(VisualAnswerer)


def circle(colour, size=(480, 640)):
    height, width = size
    return cv2.circle(np.full((*size, 3), 255, np.uint8), (width // 2, height // 2), height // 3, COLOURS[colour], -1)


def frame(clip):
    return cv2.imread(str(sorted(shared_data("clips", clip).iterdir())[3]))


@pytest.mark.parametrize(("colour", "size"), [("red", (480, 640)), ("green", (60, 60)), ("blue", (2160, 3840))])
def test_it_sees_colours_at_any_size(vqa, colour, size):
    (best,) = vqa.answer(vqa.encode(circle(colour, size)), QUESTION)
    assert best.text == colour
    assert 0.6 < best.score <= 1


def test_alternatives_are_distinct_ordered_and_scored_as_given_answers_are(vqa):
    encoding = vqa.encode(circle("red"))
    found = vqa.answer(encoding, QUESTION, top_k=12)
    texts, scores = [candidate.text for candidate in found], [candidate.score for candidate in found]
    assert len(set(texts)) == 12
    assert scores == sorted(scores, reverse=True)
    assert sum(scores) <= 1.01
    assert vqa.score(encoding, QUESTION, texts) == pytest.approx(scores, abs=0.02)
    assert [candidate.text for candidate in vqa.answer(encoding, QUESTION, top_k=12, least=0.3)] == ["red"]


def test_yes_and_no_share_the_probability(vqa):
    encoding = vqa.encode(circle("red"))
    yes, no = vqa.score(encoding, "Is the circle blue?", ["Yes", "no"])
    assert no > 0.8
    assert yes + no == pytest.approx(1, abs=0.05)
    assert vqa.answer(encoding, "Is it red or blue?")[0].text == "red"


def test_a_count_is_in_digits_and_has_the_probability_of_its_word_too(vqa):
    encoding, question = vqa.encode(frame("back")), "How many people are there?"
    best, *others = vqa.answer(encoding, question, top_k=3)
    assert best.text == "1"
    assert best.score == pytest.approx(sum(vqa.score(encoding, question, ["1", "one"])), abs=0.02)
    assert "one" not in [other.text for other in others]


@pytest.mark.parametrize("question", ["", "🙂", "[SEP] [CLS]", "what " * 5000])
def test_any_text_gets_an_answer(vqa, question):
    encoding = vqa.encode(circle("red"))
    assert vqa.answer(encoding, question)[0].text
    assert 0 <= vqa.score(encoding, question, [question])[0] <= 1
    assert vqa.score(encoding, question, []) == []


def test_only_the_latest_images_are_remembered(vqa):
    first = vqa.encode(circle("red"))
    assert vqa.encode(circle("red")) is first
    for shade in range(IMAGES_KEPT):
        blank = vqa.encode(np.full((1, 1, 3), shade, np.uint8))
        assert all(np.isfinite(array).all() for array in blank.arrays.values())
    assert vqa.encode(circle("red")) is not first


def test_threads_get_their_own_answers(vqa):
    with ThreadPoolExecutor() as pool:
        found = pool.map(lambda colour: vqa.answer(vqa.encode(circle(colour)), QUESTION)[0].text, [*COLOURS] * 2)
    assert list(found) == [*COLOURS] * 2


@pytest.mark.usefixtures("vqa")
def test_it_fits_in_220_mb(library):
    assert size_on_disk(library.folder_of(VisualAnswerer.recipe)) <= 220e6


@pytest.fixture(scope="module")
def original():
    pytest.importorskip("torch", reason="needs the `reference` dependencies")
    from bench.blip_baselines import FloatBlip

    return FloatBlip()


def test_answers_match_transformers(vqa, original):
    image = frame("back")
    questions = ["Is this indoors?", "What is the floor made of?", "What color is the wall?", "Is it a dog?"]
    found = [vqa.answer(vqa.encode(image), question)[0].text for question in questions]
    assert found == list(original.answers(image, questions))


@pytest.mark.parametrize(("pruning", "tolerance"), [(Pruning(), 0.08), (Pruning.load(STOCK_PRUNING), 0.16)])
def test_without_merging_the_image_encoder_matches_transformers(original, tmp_path, pruning, tolerance):
    blip, image = original.model.requires_grad_(False), cv2.resize(frame("fg"), (SIDE, SIDE))
    weights = {key: tensor.numpy() for key, tensor in blip.state_dict().items()}
    save(image_encoder(pruning.weights(weights), merges=[0] * LAYERS), tmp_path / "image.onnx")
    (found,) = open_session(tmp_path / "image.onnx").run(["text_encoder.value7"], {"patches": patches_of(image)})
    seen = blip.vision_model(original.inputs(image, "").pixel_values)[0]
    expected = blip.text_encoder.encoder.layer[7].crossattention.self.value(seen)[0].numpy()
    errors = np.linalg.norm(found[0].swapaxes(0, 1).reshape(expected.shape) - expected, axis=1)
    assert np.median(errors / np.linalg.norm(expected, axis=1)) < tolerance
