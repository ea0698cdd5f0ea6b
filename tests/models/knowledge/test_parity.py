"""The int8 models against their originals in transformers."""

import numpy as np
import pytest

from models.knowledge import describer, matcher, reader
from models.knowledge.common import siglip_pixels
from tests.coco import photo

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

ANSWERS = ["leaves", "leaves and twigs", "meat"]


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


def original(kind, module):
    source = {"pretrained_model_name_or_path": module.CHECKPOINT.repo, "revision": module.CHECKPOINT.revision}
    return kind.from_pretrained(**source, dtype=torch.float32), transformers.AutoTokenizer.from_pretrained(**source)


def test_the_describer_scores_answers_as_smolvlm_does(library):
    model, tokenizer = original(transformers.AutoModelForImageTextToText, describer)
    image, ours = photo("giraffe"), library.get(describer.Describer)
    prompt = tokenizer.encode(
        f"<|im_start|>User:<fake_token_around_image><global-img>{'<image>' * 64}<fake_token_around_image>"
        "What does it eat?\nGive a very brief answer.<end_of_utterance>\nAssistant:"
    )
    answer = tokenizer.encode(" Leaves and twigs.")
    pixels = torch.tensor(siglip_pixels(image, describer.SIDE))[None]
    logits = model(torch.tensor([prompt + answer]), pixel_values=pixels).logits[0, len(prompt) - 1 : -1]
    expected = logits.log_softmax(-1)[range(len(answer)), answer].sum().item()
    seen = ours.look(image)
    together = ours.answer(seen, "What does it eat?", ANSWERS, 2)
    assert np.log(together[ANSWERS[1]]) == pytest.approx(expected, abs=0.7)
    alone = ours.answer(seen, "What does it eat?", ["meat"], 0)
    assert np.log(alone["meat"]) == pytest.approx(np.log(together["meat"]), abs=0.3)


def test_the_matcher_embeds_as_siglip_does(library):
    source = matcher.CHECKPOINT
    model = transformers.SiglipModel.from_pretrained(source.repo, revision=source.revision)
    ours, image = library.get(matcher.Matcher), photo("giraffe")
    a_photo = [262, 266, 1304] + [1] * 61
    expected = model(torch.tensor([a_photo]), torch.tensor(siglip_pixels(image, matcher.SIDE)))
    assert ours.embed_image(image) @ expected.image_embeds[0].numpy() > 0.99
    assert ours.embed_text("A photo.") @ expected.text_embeds[0].numpy() > 0.99


def test_the_reader_fuses_passages_as_t5_does(library):
    model, tokenizer = original(transformers.T5ForConditionalGeneration, reader)
    passages = ["question: What does it eat? context: a giraffe", "Giraffes browse on leaves and twigs."]
    states = torch.cat([model.encoder(**tokenizer(text, return_tensors="pt"))[0] for text in passages], 1)
    labels = [tokenizer(answer, return_tensors="pt").input_ids for answer in ANSWERS]
    expected = [-model(encoder_outputs=(states,), labels=ids).loss.item() * ids.numel() for ids in labels]
    ours = library.get(reader.Reader)
    assert np.log(ours.score(ours.encode(passages), ANSWERS)) == pytest.approx(expected, abs=0.3)
