"""BLIP's two text networks, with the paper's loss and low-rank adapters."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import BlipForQuestionAnswering

from hub.training.popvqa.batches import PADDING

LABEL_SMOOTHING = 0.1
RANK = 16
# Every linear layer but the keys and values of the picture: the hub computes those in the image encoder.
_ADAPTED = r"(?!text_encoder\S*crossattention\.self\.(key|value))\S*\.layer\.\S*\.(query|key|value|dense)"


class TextNetworks(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, checkpoint: Path) -> None:
        super().__init__()
        blip = BlipForQuestionAnswering.from_pretrained(checkpoint)
        self.text_encoder, self.text_decoder = blip.text_encoder, blip.text_decoder

    def forward(self, groups: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        logits, targets = map(torch.cat, zip(*(self._predict(**group) for group in groups), strict=True))
        return {"loss": torch.nn.functional.cross_entropy(logits.float(), targets, label_smoothing=LABEL_SMOOTHING)}

    def _predict(self, prompt: Any, answer: Any, states: Any, bias: Any) -> tuple[Any, Any]:
        """The logits for each token of the answers, and those tokens."""
        read = prompt != PADDING
        # A mask of four dimensions is added as it is, so merged image tokens weigh as they do in the hub.
        asked = self.text_encoder(
            prompt, attention_mask=read, encoder_hidden_states=states.float(), encoder_attention_mask=bias
        )[0]
        said = self.text_decoder.bert(
            answer[:, :-1], encoder_hidden_states=asked, encoder_attention_mask=read, is_decoder=True, use_cache=False
        )[0]
        counted = answer[:, 1:] != PADDING
        return self.text_decoder.cls(said[counted]), answer[:, 1:][counted]


def with_adapters(networks: TextNetworks, bf16: bool = False) -> Any:
    """With `bf16`, the frozen layers are converted once, not at every step."""
    model = get_peft_model(networks, LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules=_ADAPTED))
    for layer in networks.modules():
        if bf16 and isinstance(layer, torch.nn.Linear) and not layer.weight.requires_grad:
            layer.weight = torch.nn.Parameter(layer.weight.bfloat16(), requires_grad=False)
    return model
