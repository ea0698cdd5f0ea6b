"""Prunes the text networks. A unit matters as much as it moves the model's own answers to our questions."""

import random
import tempfile
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from hub.knowledge.index import VectorIndex
from hub.training.pruning import cheapest, common_tokens, measure
from hub.training.stock import stock_checkpoint
from models.blip.export import write_model
from models.blip.shape import ENCODER, END, START_OF_ANSWER
from models.vqa import VisualAnswerer
from models.weights import Checkpoint

QUESTIONS = Path(__file__).with_name("questions.txt").read_text().splitlines()
ROUNDS, QUESTIONS_A_ROUND = 2, 16
# Cuts in the other layers, or in the decoder, cost right answers.
LAYERS, NEURON_SHARE = [f"{ENCODER}.encoder.layer.{n}.output.dense" for n in (10, 11)], 0.6
TOKEN_SHARE = 0.07  # unused placeholders and other scripts; no English word
STOCK = stock_checkpoint(VisualAnswerer.recipe.sources["weights"])


def asked_about(vqa, photo, nouns, chance):
    """Questions, each with an answer that is drawn from the model's beliefs, flattened so that rare ones come up."""
    seen = vqa.encode(photo)
    things = [one.text for one in vqa.answer(seen, "What is in the picture?", 3)]
    for wording in chance.sample(QUESTIONS, QUESTIONS_A_ROUND):
        question = wording.format(thing=chance.choice(things), other=chance.choice(nouns))
        answers = vqa.answer(seen, question, 5)
        yield question, chance.choices(answers, [np.sqrt(one.score) for one in answers])[0].text


def loss_of(blip, photo, questions, answers):
    model, tokenizer = blip.model, blip.processor.tokenizer
    prompts = tokenizer(list(questions), padding=True, return_tensors="pt")
    spelt = tokenizer(list(answers), add_special_tokens=False).input_ids
    said = pad_sequence([torch.tensor([START_OF_ANSWER, *tokens, END]) for tokens in spelt], batch_first=True)
    seen = model.vision_model(blip.inputs(photo, "").pixel_values)[0]
    asked = model.text_encoder(prompts.input_ids, prompts.attention_mask, encoder_hidden_states=seen)[0]
    context = {"encoder_hidden_states": asked, "encoder_attention_mask": prompts.attention_mask, "use_cache": False}
    logits = model.text_decoder(said[:, :-1], **context).logits
    return torch.nn.functional.cross_entropy(logits.transpose(1, 2), said[:, 1:], ignore_index=0, reduction="sum")


def importance(blip, photos):
    chance = random.Random(0)
    nouns = [entry.name for entry in VectorIndex.from_wordnet("tags").entries]
    with tempfile.TemporaryDirectory() as folder:
        write_model(Checkpoint(STOCK / "model.safetensors"), STOCK / "tokenizer.json", Path(folder), text_bits=8)
        whole = VisualAnswerer(Path(folder))
    rounds = tqdm(photos * ROUNDS)
    losses = (loss_of(blip, photo, *zip(*asked_about(whole, photo, nouns, chance), strict=True)) for photo in rounds)
    return measure(blip.model, losses)


def cuts(measured):
    return cheapest({name: measured[name] for name in LAYERS}, NEURON_SHARE)


def tokens():
    return common_tokens(STOCK / "tokenizer.json", TOKEN_SHARE)
