"""The question encoder and the answer decoder: two BERTs with cross-attention, mostly in 4 bits."""

from collections.abc import Callable, Mapping

import numpy as np
import onnx

from models.blip.shape import HEAD_WIDTH, HEADS, LAYERS, LONGEST_PROMPT, MOST_TOKENS
from models.network import FUSED, Network, Shape, ints
from models.weights import Array

ENCODER, DECODER, HEAD = "text_encoder", "text_decoder.bert", "text_decoder.cls.predictions"
EPSILON = 1e-12
COMMON_TOKENS = 6144  # the vocabulary is in order of frequency; these get 8 bits in the output layer


def question_encoder(weights: Mapping[str, Array]) -> onnx.ModelProto:
    bert = _Bert(weights, ENCODER)
    net = bert.net
    x = bert.embed(LONGEST_PROMPT)
    rows = net.op("Concat", ints(1), net.op("Shape", "ids"), ints(1), axis=0)
    bias = net.op("Expand", net.input("bias", np.float32, [1, 1, 1, "seen"]), rows)
    for n in range(LAYERS):
        query, key, value = bert.projections(n, x)
        x = bert.finish_layer(n, x, net.attention(query, key, value, HEADS), bias)
    return net.outputs(keys_and_values(net, weights, DECODER, lambda *pair: bert.linear(x, *pair)))


def answer_decoder(weights: Mapping[str, Array]) -> onnx.ModelProto:
    bert = _Bert(weights, DECODER)
    net = bert.net
    mask = net.input("mask", np.float32, [1, 1, "tokens", "all"])
    x = bert.embed(MOST_TOKENS)
    cache = {}
    for n in range(LAYERS):
        past = [net.input(f"past_{kind}{n}", np.float32, [1, HEADS, "past", HEAD_WIDTH]) for kind in ("key", "value")]
        seen, cache[f"all_key{n}"], cache[f"all_value{n}"] = net.ops(
            "MultiHeadAttention", 3, *bert.projections(n, x), "", "", mask, *past, num_heads=HEADS, domain=FUSED
        )
        x = bert.finish_layer(n, x, seen)
    x = net.op("Gelu", net.float_linear(x, *_pair(weights, f"{HEAD}.transform.dense")))
    x = net.op("LayerNormalization", x, *_pair(weights, f"{HEAD}.transform.LayerNorm"), epsilon=EPSILON)
    bias = weights[f"{HEAD}.bias"]
    common = net.linear(x, bert.words[:COMMON_TOKENS], bias[:COMMON_TOKENS])
    rare = net.slice(net.linear4(x, bert.table, bias), 2, COMMON_TOKENS)  # the embedding table is the output layer
    return net.outputs({"probabilities": net.op("Softmax", net.op("Concat", common, rare, axis=2)), **cache})


def keys_and_values(
    net: Network, weights: Mapping[str, Array], bert: str, project: Callable[[Array, Array], str]
) -> dict[str, str]:
    """What a BERT's cross-attention reads, named as its inputs. They are computed once, by the network before it."""
    found = {}
    for n in range(LAYERS):
        for kind in ("key", "value"):
            flat = project(*_pair(weights, f"{bert}.encoder.layer.{n}.crossattention.self.{kind}"))
            heads = net.reshape(flat, 1, -1, HEADS, HEAD_WIDTH)
            found[f"{bert}.{kind}{n}"] = net.op("Transpose", heads, perm=[0, 2, 1, 3])
    return found


class _Bert:
    def __init__(self, weights: Mapping[str, Array], name: str) -> None:
        self.net = Network()
        self._weights, self._name = weights, name
        # All words share a large offset. It would waste precision, and a softmax over them ignores it.
        words = weights[f"{name}.embeddings.word_embeddings.weight"]
        self._offset = words.mean(axis=0)
        self.words = words - self._offset
        self.table = self.net.matrix4(self.words)

    def embed(self, longest: int) -> str:
        net = self.net
        ids, positions = (net.input(name, np.int64, [1, "tokens"]) for name in ("ids", "positions"))
        places = self._weights[f"{self._name}.embeddings.position_embeddings.weight"][:longest] + self._offset
        parts = net.rows4(self.table, ids), net.op("Gather", places, positions)
        return net.add_and_normalise(*parts, *self._pair("embeddings.LayerNorm"), EPSILON)

    def projections(self, n: int, x: str) -> list[str]:
        parts = [self._pair(f"encoder.layer.{n}.attention.self.{kind}") for kind in ("query", "key", "value")]
        joined = self.linear(x, *map(np.concatenate, zip(*parts, strict=True)))
        return self.net.ops("Split", 3, joined, axis=2, num_outputs=3)

    def finish_layer(self, n: int, x: str, seen: str, cross_bias: str = "") -> str:
        """The rest of a layer, given what its self-attention has seen."""
        net, layer = self.net, f"encoder.layer.{n}"
        x = self._output(f"{layer}.attention.output", x, seen)
        shape: Shape = [1, HEADS, "seen", HEAD_WIDTH]
        key, value = (net.input(f"{self._name}.{kind}{n}", np.float32, shape) for kind in ("key", "value"))
        query = self.linear(x, *self._pair(f"{layer}.crossattention.self.query"))
        x = self._output(f"{layer}.crossattention.output", x, net.attention(query, key, value, HEADS, cross_bias))
        inner = net.op("Gelu", self.linear(x, *self._pair(f"{layer}.intermediate.dense")))
        return self._output(f"{layer}.output", x, inner)

    def linear(self, x: str, weight: Array, bias: Array) -> str:
        return self.net.linear4(x, self.net.matrix4(weight), bias)

    def _output(self, name: str, x: str, inner: str) -> str:
        change = self.linear(inner, *self._pair(f"{name}.dense"))
        return self.net.add_and_normalise(change, x, *self._pair(f"{name}.LayerNorm"), EPSILON)

    def _pair(self, name: str) -> tuple[Array, Array]:
        return _pair(self._weights, f"{self._name}.{name}")


def _pair(weights: Mapping[str, Array], name: str) -> tuple[Array, Array]:
    return weights[f"{name}.weight"], weights[f"{name}.bias"]
