"""Exports SmolVLM and SigLIP: python -m script.export.knowledge [describer|matcher]...

The language model takes positions and an attention mask as inputs, so that one pass can score a tree of answers.
"""

import sys

import torch
from torch import Tensor, nn
from torch.export import Dim
from transformers import AutoModelForImageTextToText, SiglipModel

from models.knowledge import describer, matcher
from models.knowledge.describer import HEAD_SIZE
from script.export.weightless import checkpoint_of, export_graph

ANY = Dim.DYNAMIC


def split_heads(states: Tensor) -> Tensor:
    return states.unflatten(-1, (-1, HEAD_SIZE)).transpose(0, 1)


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    return (queries @ keys.transpose(-1, -2) + bias).softmax(-1) @ values


def join_heads(states: Tensor) -> Tensor:
    return states.transpose(0, 1).flatten(1)


def siglip_layers(layers: nn.ModuleList, states: Tensor) -> Tensor:
    for layer in layers:
        attention, normed = layer.self_attn, layer.layer_norm1(states)
        mixed = torch.onnx.ops.symbolic(  # the fused operator never holds all the scores in memory
            "com.microsoft::MultiHeadAttention",
            [project(normed)[None] for project in (attention.q_proj, attention.k_proj, attention.v_proj)],
            {"num_heads": attention.num_heads},
            dtype=states.dtype,
            shape=(1, *states.shape),
            version=1,
        )
        states = states + attention.out_proj(mixed[0])
        states = states + layer.mlp(layer.layer_norm2(states))
    return states


def siglip_patches(tower: nn.Module, pixels: Tensor) -> Tensor:
    patches = tower.embeddings.patch_embedding(pixels)[0].flatten(1).T + tower.embeddings.position_embedding.weight
    return tower.post_layernorm(siglip_layers(tower.encoder.layers, patches))


class Part(nn.Module):
    def __init__(self, whole: nn.Module) -> None:
        super().__init__()
        self.whole = whole


class DescriberImage(Part):
    def forward(self, pixels: Tensor) -> Tensor:
        return self.whole.model.connector(siglip_patches(self.whole.model.vision_model, pixels)[None])[0]


class DescriberText(Part):
    def forward(
        self, picture: Tensor, tokens: Tensor, positions: Tensor, bias: Tensor, rows: Tensor, past: Tensor
    ) -> tuple[Tensor, Tensor]:
        """A negative token stands for that row of `picture`, counted from the end."""
        text = self.whole.model.text_model
        states = torch.where(tokens[:, None] < 0, picture[tokens.clamp(max=0)], text.embed_tokens(tokens.clamp(min=0)))
        angles = (positions[:, None].float() * text.rotary_emb.inv_freq).repeat(1, 2)
        cos, sin = angles.cos(), angles.sin()

        def rotate(heads: Tensor) -> Tensor:
            first, second = heads.chunk(2, -1)
            return heads * cos + torch.cat([-second, first], -1) * sin

        present = []
        for number, layer in enumerate(text.layers):
            attention, normed = layer.self_attn, layer.input_layernorm(states)
            new = torch.stack([rotate(split_heads(attention.k_proj(normed))), split_heads(attention.v_proj(normed))])
            present.append(new)
            keys, values = torch.cat([past[number], new], 2)[:, :, None]
            queries = rotate(split_heads(attention.q_proj(normed))) * HEAD_SIZE**-0.5
            mixed = attend(queries.unflatten(0, (keys.shape[0], -1)), keys, values, bias)
            states = states + attention.o_proj(join_heads(mixed.flatten(0, 1)))
            states = states + layer.mlp(layer.post_attention_layernorm(states))
        return self.whole.lm_head(text.norm(states[rows])).softmax(-1), torch.stack(present)


class MatcherImage(Part):
    def forward(self, pixels: Tensor) -> Tensor:
        tower = self.whole.vision_model
        return tower.head(siglip_patches(tower, pixels)[None])[0]


class MatcherText(Part):
    def forward(self, tokens: Tensor) -> Tensor:
        tower = self.whole.text_model
        states = tower.embeddings.token_embedding(tokens) + tower.embeddings.position_embedding.weight
        return tower.head(tower.final_layer_norm(siglip_layers(tower.encoder.layers, states)[-1:]))[0]


def load(kind, source):
    return kind.from_pretrained(source.repo, revision=source.revision, dtype=torch.float32), checkpoint_of(source)


def export_describer() -> None:
    model, weights = load(AutoModelForImageTextToText, describer.CHECKPOINT)
    pixels = {"pixels": torch.zeros(1, 3, describer.SIDE, describer.SIDE)}
    export_graph("describer-image", DescriberImage(model), pixels, ["picture"], weights)
    inputs = {
        "picture": torch.zeros(describer.PICTURE_SHAPE),
        "tokens": torch.arange(7),
        "positions": torch.arange(7),
        "bias": torch.zeros(7, 4 + 7),
        "rows": torch.arange(3),
        "past": torch.zeros(*describer.PAST_HEADS, 4, HEAD_SIZE),
    }
    shapes = (None, {0: ANY}, {0: ANY}, {0: ANY, 1: ANY}, {0: ANY}, {3: ANY})
    export_graph("describer-text", DescriberText(model), inputs, ["probabilities", "present"], weights, shapes)


def export_matcher() -> None:
    model, weights = load(SiglipModel, matcher.CHECKPOINT)
    pixels = {"pixels": torch.zeros(1, 3, matcher.SIDE, matcher.SIDE)}
    export_graph("matcher-image", MatcherImage(model), pixels, ["vector"], weights)
    export_graph("matcher-text", MatcherText(model), {"tokens": torch.arange(matcher.TEXT_LENGTH)}, ["vector"], weights)


EXPORTS = {"describer": export_describer, "matcher": export_matcher}

if __name__ == "__main__":
    for name in sys.argv[1:] or EXPORTS:
        EXPORTS[name]()
