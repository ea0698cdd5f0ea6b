"""One member of the reader in PyTorch: Flan-T5's decoder with LoRA, and a visual encoder.

The text encoder stays frozen, so a passage is encoded once for all steps and seeds, and the members share it.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from transformers import T5Config, T5EncoderModel, T5ForConditionalGeneration

from models.knowledge.matcher import DIMENSIONS
from models.knowledge.reader import END, START, Reading
from models.weights import Array

RANK = 16
ADAPTED = r"decoder\..*\.(q|o|wo)"  # no keys or values, which the members share
VISUAL_LAYERS = 2
QUIET = 0.05  # the visual encoder's first gain, under the text encoder's, so that it begins by disturbing little
NO_LABEL = -100


class VisualEncoder(nn.Module):  # type: ignore[misc]
    """The paper's equation 6. Relative positions tell the layers which box belongs to which vector."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.vectors, self.boxes = nn.Linear(DIMENSIONS, width), nn.Linear(4, width)
        nn.init.normal_(self.vectors.weight)  # the vectors have unit length
        shape = {"d_model": width, "d_ff": width // 2, "num_heads": 4, "num_layers": VISUAL_LAYERS}
        self.encoder = T5EncoderModel(T5Config(vocab_size=2, feed_forward_proj="gated-gelu", **shape)).encoder
        del self.encoder.embed_tokens
        nn.init.constant_(self.encoder.final_layer_norm.weight, QUIET)

    def forward(self, vectors: Any, boxes: Any, mask: Any) -> Any:
        in_turn = torch.stack([self.vectors(vectors), self.boxes(boxes)], dim=2).flatten(1, 2)
        return self.encoder(inputs_embeds=in_turn, attention_mask=mask).last_hidden_state


class CrossAttention(nn.Module):  # type: ignore[misc]
    """T5's, twice as fast: the key and value matrices act on an answer's few tokens, not on the passages' many."""

    def __init__(self, original: Any) -> None:
        super().__init__()
        self.q, self.k, self.v, self.o, self._heads = original.q, original.k, original.v, original.o, original.n_heads

    def forward(self, states: Any, mask: Any, key_value_states: Any, **_: Any) -> tuple[Any, None, None]:
        keys, values = (layer.weight.unflatten(0, (self._heads, -1)) for layer in (self.k, self.v))
        queries = torch.einsum("bthe,hed->bhtd", self.q(states).unflatten(2, (self._heads, -1)), keys)
        scores = torch.einsum("bhtd,bnd->bhtn", queries, key_value_states).float()
        mixed = torch.einsum("bhtn,bnd->bhtd", (scores if mask is None else scores + mask).softmax(3), key_value_states)
        return self.o(torch.einsum("bhtd,hed->bthe", mixed, values).flatten(2)), None, None


class Member(nn.Module):  # type: ignore[misc]
    def __init__(self, checkpoint: Path, bf16: bool) -> None:
        super().__init__()
        dtype = torch.bfloat16 if bf16 else torch.float32
        whole = T5ForConditionalGeneration.from_pretrained(checkpoint, dtype=dtype, attn_implementation="eager")
        self.decoder, self.lm_head = whole.decoder.to(dtype), whole.lm_head
        for block in self.decoder.block:
            block.layer[1].EncDecAttention = CrossAttention(block.layer[1].EncDecAttention)
        self.regions = VisualEncoder(whole.config.d_model)

    def forward(
        self, passages: Any, passage_mask: Any, vectors: Any, boxes: Any, region_mask: Any, labels: Any
    ) -> dict[str, Any]:
        memory = torch.cat([passages, self.regions(vectors, boxes, region_mask)], dim=1).to(self.lm_head.weight.dtype)
        states = self.decoder(
            input_ids=nn.functional.pad(labels[:, :-1].clamp(min=0), (1, 0), value=START),
            encoder_hidden_states=memory,
            encoder_attention_mask=torch.cat([passage_mask, region_mask], dim=1),
            use_cache=False,
        ).last_hidden_state
        labelled = labels != NO_LABEL
        return {"loss": nn.functional.cross_entropy(self.lm_head(states[labelled]).float(), labels[labelled])}


def new_member(checkpoint: Path, bf16: bool = False) -> Any:
    # With alpha equal to the rank, an adapter is the plain product of its two factors.
    adapters = LoraConfig(r=RANK, lora_alpha=RANK, target_modules=ADAPTED, modules_to_save=["regions"])
    return get_peft_model(Member(checkpoint, bf16), adapters)


def learnt(member: Any) -> dict[str, Array]:
    """As `write_reader` takes it."""
    weights = {}
    for name, tensor in get_peft_model_state_dict(member).items():
        name = name.removeprefix("base_model.model.")
        weights[name.removesuffix(".weight") if "lora_" in name else name] = tensor.float().numpy()
    return weights


def batch_of(readings: Sequence[Reading], answers: Sequence[Sequence[int]]) -> dict[str, Any]:
    def padded(rows: Any, value: int = 0) -> Any:
        return pad_sequence([torch.as_tensor(row) for row in rows], batch_first=True, padding_value=value)

    passages, vectors, boxes = zip(*readings, strict=True)
    return {
        "passages": padded(passages),
        "passage_mask": padded([True] * len(states) for states in passages),
        "vectors": padded(vectors),
        "boxes": padded(boxes),
        "region_mask": padded([True] * 2 * len(regions) for regions in vectors),
        "labels": padded(([*answer, END] for answer in answers), NO_LABEL),
    }
