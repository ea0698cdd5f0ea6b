"""Writes a Flan-T5 checkpoint as a Fusion-in-Decoder reader's int8 graphs. Used only while building.

Trained members share all of the checkpoint's weights. Each adds a visual encoder, and low-rank changes to the decoder.
"""

import shutil
from collections.abc import Mapping, Sequence
from itertools import count, takewhile
from pathlib import Path

import numpy as np
from onnx import ModelProto

from models.knowledge.tokenwise import save_tokenwise
from models.network import FUSED, Network, ints
from models.weights import Array, quantise_rows

Weights = Mapping[str, Array]

REACH = 128  # T5 treats all greater distances between tokens alike
EPSILON = 1e-6


def write_reader(weights: Weights, tokenizer: Path, folder: Path, members: Sequence[Weights] = ()) -> None:
    """A member holds its visual encoder under `regions`, and `lora_A` and `lora_B` for each layer that it changes."""
    shutil.copyfile(tokenizer, folder / "tokenizer.json")
    save_tokenwise(_encoder(weights), folder / "encoder.onnx")
    save_tokenwise(_memory(weights), folder / "memory.onnx")
    save_tokenwise(_decoder(weights, members), folder / "decoder.onnx")
    if members:
        save_tokenwise(_regions(members), folder / "regions.onnx")


class _Stack:
    """The layers of one T5 encoder or decoder. Values are batches of one."""

    def __init__(self, net: Network, weights: Weights, name: str, members: Sequence[Weights] = ()) -> None:
        self._net, self._weights, self._name, self._members = net, weights, name, members
        layers = (f"{name}.block.{number}.layer" for number in count())
        self.blocks = list(takewhile(lambda block: f"{block}.0.layer_norm.weight" in weights, layers))
        self._relative = weights[f"{self.blocks[0]}.0.SelfAttention.relative_attention_bias.weight"]

    def embed(self, tokens: str) -> str:
        net, (values, scales) = self._net, quantise_rows(self._weights["shared.weight"])
        rows = net.cast(net.op("Gather", values, tokens), np.float32)
        return net.op("Unsqueeze", net.op("Mul", rows, net.op("Gather", scales[:, None], tokens)), ints(0))

    def linear(self, value: str, layer: str) -> str:
        net, result = self._net, _multiply(self._net, value, self._weights[f"{layer}.weight"])
        if not self._members or f"{layer}.lora_A" not in self._members[0]:
            return result
        for factor in "lora_A", "lora_B":
            factors = np.stack([member[f"{layer}.{factor}"].T for member in self._members])
            value = net.op("MatMul", value, net.op("Gather", factors, "member"))
        return net.op("Add", result, value)

    def normalise(self, value: str, layer: str) -> str:
        return self._net.op("SimplifiedLayerNormalization", value, self._weights[f"{layer}.weight"], epsilon=EPSILON)

    def position_bias(self, asking: str, seen: str, both_ways: bool) -> str:
        net = self._net
        distances = net.op("Sub", seen, net.op("Unsqueeze", asking, ints(1)))
        places = net.op("Add", net.op("Clip", distances, np.array(-REACH), np.array(REACH)), ints(REACH))
        return net.op("Gather", self._relative[_buckets(len(self._relative), both_ways)].T[None], places, axis=2)

    def project(self, states: str, layer: str, attention: str, parts: Sequence[str]) -> list[str]:
        normal = self.normalise(states, f"{layer}.layer_norm")
        return [self.linear(normal, f"{layer}.{attention}.{part}") for part in parts]

    def attend(self, states: str, attention: str, parts: Sequence[str], bias: str = "") -> str:
        """`parts` are the queries, keys and values."""
        heads = self._relative.shape[1]
        mixed = self._net.op("MultiHeadAttention", *parts, "", "", bias, num_heads=heads, scale=1.0, domain=FUSED)
        return self._net.op("Add", states, self.linear(mixed, f"{attention}.o"))

    def feed_forward(self, states: str, layer: str) -> str:
        net, (gate, inner) = self._net, self.project(states, layer, "DenseReluDense", ["wi_0", "wi_1"])
        gated = net.op("Mul", net.op("Gelu", gate, approximate="tanh"), inner)
        return net.op("Add", states, self.linear(gated, f"{layer}.DenseReluDense.wo"))

    def encode(self, states: str) -> str:
        net = self._net
        length = net.op("Gather", net.op("Shape", states), np.array(1))
        positions = net.op("Range", np.array(0), length, np.array(1))
        bias = self.position_bias(positions, positions, both_ways=True)
        for block in self.blocks:
            parts = self.project(states, f"{block}.0", "SelfAttention", "qkv")
            states = self.feed_forward(self.attend(states, f"{block}.0.SelfAttention", parts, bias), f"{block}.1")
        return net.op("Squeeze", self.normalise(states, f"{self._name}.final_layer_norm"), ints(0))


def _encoder(weights: Weights) -> ModelProto:
    net = Network()
    stack = _Stack(net, weights, "encoder")
    return net.outputs({"states": stack.encode(stack.embed(net.input("tokens", np.int64, ["tokens"])))})


def _regions(members: Sequence[Weights]) -> ModelProto:
    """Each member's states for the regions: one for each vector, followed by one for its box."""
    net, encoded = Network(), []
    inputs = [net.input(name, np.float32, ["regions", f"{name} size"]) for name in ("vectors", "boxes")]
    for member in members:
        layers = [(member[f"regions.{name}.weight"], member[f"regions.{name}.bias"]) for name in inputs]
        tokens = [net.op("Gemm", name, *layer, transB=1) for name, layer in zip(inputs, layers, strict=True)]
        in_turn = net.reshape(net.op("Concat", *tokens, axis=1), 1, -1, len(layers[0][1]))
        encoded.append(net.op("Unsqueeze", _Stack(net, member, "regions.encoder").encode(in_turn), ints(0)))
    return net.outputs({"states": net.op("Concat", *encoded, axis=0)})


def _memory(weights: Weights) -> ModelProto:
    """The keys and values that the decoder's layers attend to, side by side. No member changes them."""
    net = Network()
    blocks = _Stack(net, weights, "decoder").blocks
    matrix = np.concatenate([weights[f"{block}.1.EncDecAttention.{part}.weight"] for block in blocks for part in "kv"])
    return net.outputs({"memory": _multiply(net, net.input("states", np.float32, ["tokens", matrix.shape[1]]), matrix)})


def _decoder(weights: Weights, members: Sequence[Weights]) -> ModelProto:
    """`past` has the keys and values of the tokens decoded before, laid out as `memory` is; `seen` their positions."""
    net = Network()
    stack = _Stack(net, weights, "decoder", members)
    net.input("member", np.int64, [])
    states = stack.embed(net.input("tokens", np.int64, ["new"]))
    positions, seen = net.input("positions", np.int64, ["new"]), net.input("seen", np.int64, ["all"])
    mask = net.input("bias", np.float32, ["new", "all"])
    bias = net.op("Add", stack.position_bias(positions, seen, both_ways=False), mask)

    def by_layer(name: str) -> list[str]:
        whole, parts = net.input(name, np.float32, [name, "width"]), 2 * len(stack.blocks)
        return net.ops("Split", parts, net.op("Unsqueeze", whole, ints(0)), axis=2, num_outputs=parts)

    past, memory, present = iter(by_layer("past")), iter(by_layer("memory")), []
    for block in stack.blocks:
        queries, *new = stack.project(states, f"{block}.0", "SelfAttention", "qkv")
        present += [net.op("Concat", next(past), part, axis=1) for part in new]
        states = stack.attend(states, f"{block}.0.SelfAttention", [queries, *present[-2:]], bias)
        parts = [*stack.project(states, f"{block}.1", "EncDecAttention", "q"), next(memory), next(memory)]
        states = stack.feed_forward(stack.attend(states, f"{block}.1.EncDecAttention", parts), f"{block}.2")
    scores = stack.linear(stack.normalise(states, "decoder.final_layer_norm"), "lm_head")
    results = {"probabilities": net.op("Softmax", scores), "present": net.op("Concat", *present, axis=2)}
    return net.outputs({name: net.op("Squeeze", value, ints(0)) for name, value in results.items()})


def _multiply(net: Network, value: str, matrix: Array) -> str:
    values, scales = quantise_rows(matrix)
    return net.op("DynamicQuantizeMatMul", value, values.T, scales, domain=FUSED)


def _buckets(buckets: int, both_ways: bool) -> Array:
    """The row of T5's position table for each distance within reach: exact when near, logarithmic beyond."""
    offsets = np.arange(-REACH, REACH + 1)
    each_way = buckets // 2 if both_ways else buckets
    distances, exact = abs(offsets) if both_ways else np.maximum(-offsets, 0), each_way // 2
    far = exact + (np.log2(np.maximum(distances / exact, 1)) / np.log2(REACH / exact) * exact).astype(np.int64)
    rows: Array = np.where(distances < exact, distances, np.minimum(far, each_way - 1))
    return rows + each_way * (offsets > 0) if both_ways else rows
