"""The question encoder and the answer decoder: two BERTs with cross-attention, quantised in blocks."""

from collections.abc import Callable, Mapping

import numpy as np
import onnx

from models.blip.shape import DECODER, ENCODER, HEAD, HEAD_WIDTH, LAYERS, LONGEST_PROMPT, MOST_TOKENS
from models.network import FUSED, Network, Shape, ints
from models.weights import Array, Bits

EPSILON = 1e-12
COMMON_TOKENS = 6144  # the vocabulary is in order of frequency; these always get 8 bits in the output layer


def question_encoder(weights: Mapping[str, Array], bits: Bits) -> onnx.ModelProto:
    bert = _Bert(weights, ENCODER, bits)
    net = bert.net
    x = bert.embed(LONGEST_PROMPT)
    rows = net.op("Concat", ints(1), net.op("Shape", "ids"), ints(1), axis=0)
    bias = net.op("Expand", net.input("bias", np.float32, [1, 1, 1, "seen"]), rows)
    for n in range(LAYERS):
        seen = ""
        if heads := bert.heads(n, "attention"):
            query, key, value = bert.projections(n, x)
            seen = net.attention(query, key, value, heads)
        x = bert.finish_layer(n, x, seen, bias)
    return net.outputs(keys_and_values(net, weights, DECODER, lambda *pair: bert.linear(x, *pair)))


def answer_decoder(weights: Mapping[str, Array], bits: Bits) -> onnx.ModelProto:
    bert = _Bert(weights, DECODER, bits)
    net = bert.net
    mask = net.input("mask", np.float32, [1, 1, "tokens", "all"])
    x = bert.embed(MOST_TOKENS)
    cache = {}
    for n in range(LAYERS):
        seen = ""
        if heads := bert.heads(n, "attention"):
            shape: Shape = [1, heads, "past", HEAD_WIDTH]
            past = [net.input(f"past_{kind}{n}", np.float32, shape) for kind in ("key", "value")]
            seen, cache[f"all_key{n}"], cache[f"all_value{n}"] = net.ops(
                "MultiHeadAttention", 3, *bert.projections(n, x), "", "", mask, *past, num_heads=heads, domain=FUSED
            )
        x = bert.finish_layer(n, x, seen)
    x = net.op("Gelu", net.float_linear(x, *_pair(weights, f"{HEAD}.transform.dense")))
    x = net.op("LayerNormalization", x, *_pair(weights, f"{HEAD}.transform.LayerNorm"), epsilon=EPSILON)
    bias = weights[f"{HEAD}.bias"]
    logits = net.block_linear(x, bert.table, bias)  # the embedding table is the output layer
    if bits < 8:
        common = net.linear(x, bert.words[:COMMON_TOKENS], bias[:COMMON_TOKENS])
        logits = net.op("Concat", common, net.slice(logits, 2, COMMON_TOKENS), axis=2)
    return net.outputs({"probabilities": net.op("Softmax", logits), **cache})


def keys_and_values(
    net: Network, weights: Mapping[str, Array], bert: str, project: Callable[[Array, Array], str]
) -> dict[str, str]:
    """What a BERT's cross-attention reads, named as its inputs. They are computed once, by the network before it."""
    found = {}
    for n in range(LAYERS):
        for kind in ("key", "value"):
            weight, bias = _pair(weights, f"{bert}.encoder.layer.{n}.crossattention.self.{kind}")
            if heads := len(bias) // HEAD_WIDTH:
                by_head = net.reshape(project(weight, bias), 1, -1, heads, HEAD_WIDTH)
                found[f"{bert}.{kind}{n}"] = net.op("Transpose", by_head, perm=[0, 2, 1, 3])
    return found


class _Bert:
    """A sublayer that was pruned away entirely leaves its bias and its layer norm."""

    def __init__(self, weights: Mapping[str, Array], name: str, bits: Bits) -> None:
        self.net = Network()
        self._weights, self._name, self._bits = weights, name, bits
        # All words share a large offset. It would waste precision, and a softmax over them ignores it.
        words = weights[f"{name}.embeddings.word_embeddings.weight"]
        self._offset = words.mean(axis=0)
        self.words = words - self._offset
        self.table = self.net.block_matrix(self.words, bits)

    def embed(self, longest: int) -> str:
        net = self.net
        ids, positions = (net.input(name, np.int64, [1, "tokens"]) for name in ("ids", "positions"))
        places = self._weights[f"{self._name}.embeddings.position_embeddings.weight"][:longest] + self._offset
        return self._add_and_normalise(
            "embeddings", net.block_rows(self.table, ids), net.op("Gather", places, positions)
        )

    def heads(self, n: int, attention: str) -> int:
        return len(self._weights[f"{self._name}.encoder.layer.{n}.{attention}.self.query.bias"]) // HEAD_WIDTH

    def projections(self, n: int, x: str) -> list[str]:
        parts = [self._pair(f"encoder.layer.{n}.attention.self.{kind}") for kind in ("query", "key", "value")]
        joined = self.linear(x, *map(np.concatenate, zip(*parts, strict=True)))
        return self.net.ops("Split", 3, joined, axis=2, num_outputs=3)

    def finish_layer(self, n: int, x: str, seen: str, cross_bias: str = "") -> str:
        """The rest of a layer, given what its self-attention has seen."""
        layer = f"encoder.layer.{n}"
        x = self._output(f"{layer}.attention.output", x, seen)
        x = self._output(f"{layer}.crossattention.output", x, self._cross_attention(n, x, cross_bias))
        weight, bias = self._pair(f"{layer}.intermediate.dense")
        inner = self.net.op("Gelu", self.linear(x, weight, bias)) if len(bias) else ""
        return self._output(f"{layer}.output", x, inner)

    def linear(self, x: str, weight: Array, bias: Array) -> str:
        return self.net.block_linear(x, self.net.block_matrix(weight, self._bits), bias)

    def _cross_attention(self, n: int, x: str, bias: str) -> str:
        if not (heads := self.heads(n, "crossattention")):
            return ""
        shape: Shape = [1, heads, "seen", HEAD_WIDTH]
        key, value = (self.net.input(f"{self._name}.{kind}{n}", np.float32, shape) for kind in ("key", "value"))
        query = self.linear(x, *self._pair(f"encoder.layer.{n}.crossattention.self.query"))
        return self.net.attention(query, key, value, heads, bias)

    def _output(self, name: str, x: str, inner: str) -> str:
        weight, bias = self._pair(f"{name}.dense")
        return self._add_and_normalise(name, x, self.linear(inner, weight, bias) if inner else bias)

    def _add_and_normalise(self, name: str, x: str, change: str | Array) -> str:
        # An Add would be fused into SkipLayerNormalization, which takes three times as long on a few tokens.
        total = self.net.op("Sum", x, change)
        return self.net.op("LayerNormalization", total, *self._pair(f"{name}.LayerNorm"), epsilon=EPSILON)

    def _pair(self, name: str) -> tuple[Array, Array]:
        return _pair(self._weights, f"{self._name}.{name}")


def _pair(weights: Mapping[str, Array], name: str) -> tuple[Array, Array]:
    return weights[f"{name}.weight"], weights[f"{name}.bias"]
