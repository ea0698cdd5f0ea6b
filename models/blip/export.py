"""Writes the folder that `VisualAnswerer` loads, for the stock weights or trained ones."""

from collections.abc import Mapping
from pathlib import Path

from models.assemble import save
from models.blip.pruning import Pruning
from models.blip.text import answer_decoder, question_encoder
from models.blip.vision import image_encoder
from models.weights import Array, Bits

UNPRUNED = Pruning()


def write_model(
    weights: Mapping[str, Array], tokenizer: Path, folder: Path, *, pruning: Pruning = UNPRUNED, text_bits: Bits = 4
) -> None:
    """`weights` are float32, named as in `transformers`. The image encoder is always int8."""
    weights = pruning.weights(weights)
    folder.mkdir(parents=True, exist_ok=True)
    save(image_encoder(weights), folder / "image.onnx", compressed=True)
    save(question_encoder(weights, text_bits), folder / "question.onnx", compressed=True)
    save(answer_decoder(weights, text_bits), folder / "answer.onnx", compressed=True)
    (folder / "tokenizer.json").write_text(pruning.tokenizer(tokenizer))
