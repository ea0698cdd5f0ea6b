"""The image encoder, which ends with the keys and values that every question on the image attends to.

Its states are held in a rotated basis (as in QuaRot, Ashkboos et al., 2024). That changes no result, but spreads
the few very large channels over all of them, which int8 needs. The layer norms' gains move into the weights.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx

from models.blip.merging import Tokens, attend, attention_bias, merge, with_spare_channel
from models.blip.shape import ENCODER, HEAD_WIDTH, PATCH, SIDE, VISION, WIDTH
from models.blip.text import keys_and_values
from models.network import FUSED, Network, floats, ints
from models.weights import Array, quantise_rows

MEAN = floats(0.48145466, 0.4578275, 0.40821073)
DEVIATION = floats(0.26862954, 0.26130258, 0.27577711)
PATCHES = (SIDE // PATCH) ** 2
MERGES = (48, 48, 48, 48, 48, 48, 48, 32, 32, 32, 0, 0)  # tokens that each layer removes
LEVELS = 63  # 7 bits: the eighth would add 12 MB and change hardly an answer

MIDDLE = 128
NORMAL_STEP = 4.2 / 127
GELU_LOWEST = -0.17
GELU_ZERO = 32  # the uint8 value that stands for 0


def image_encoder(weights: Mapping[str, Array], merges: Sequence[int] = MERGES) -> onnx.ModelProto:
    vit = _RotatedViT(weights)
    net, tokens = vit.net, _layers(vit, merges)
    final = vit.normalise(tokens.states)
    found = keys_and_values(net, weights, ENCODER, lambda *pair: vit.read(final, "post_layernorm", *pair))
    return net.outputs({**found, "bias": attention_bias(net, tokens)})


def state_encoder(weights: Mapping[str, Array]) -> onnx.ModelProto:
    """The same encoder, ending with the states that the `transformers` text networks read. For training."""
    vit = _RotatedViT(weights)
    tokens = _layers(vit, MERGES)
    unchanged = np.eye(WIDTH, dtype=np.float32), np.zeros(WIDTH, np.float32)
    states = vit.read(vit.normalise(tokens.states), "post_layernorm", *unchanged)
    return vit.net.outputs({"states": states, "bias": attention_bias(vit.net, tokens)})


def _layers(vit: _RotatedViT, merges: Sequence[int]) -> Tokens:
    net = vit.net
    tokens = Tokens(vit.embed(), net.constant(np.ones((PATCHES + 1, 1), np.float32)), PATCHES + 1)
    for n, fewer in enumerate(merges):
        layer = f"encoder.layers.{n}"
        normalised = vit.normalise(tokens.states)
        query, key, value = zip(*(np.split(part, 3) for part in vit.pair(f"{layer}.self_attn.qkv")), strict=True)
        thirds = with_spare_channel(HEAD_WIDTH**0.5, *query), with_spare_channel(0, *key), value
        queries, keys, values = (vit.read(normalised, f"{layer}.layer_norm1", *pair) for pair in thirds)
        seen = attend(net, tokens, queries, keys, values, len(value[1]) // HEAD_WIDTH)
        change = net.linear(seen, *vit.writing(*vit.pair(f"{layer}.self_attn.projection")), LEVELS)
        tokens = tokens._replace(states=net.op("Add", tokens.states, change))
        if fewer:
            tokens = merge(net, tokens, queries, keys, fewer)
        tokens = tokens._replace(states=net.op("Add", tokens.states, vit.feed_forward(layer, tokens)))
    return tokens


class _RotatedViT:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.net = Network()
        self._weights = weights
        self._rotation = np.linalg.qr(np.random.RandomState(0).standard_normal((WIDTH, WIDTH)))[0].astype(np.float32)
        # Whatever is added to the states is centred too, which leaves a layer norm only its division.
        self._centre_and_rotate = self._rotation - self._rotation.mean(axis=1, keepdims=True)

    def pair(self, name: str) -> tuple[Array, Array]:
        return self._weights[f"{VISION}.{name}.weight"], self._weights[f"{VISION}.{name}.bias"]

    def embed(self) -> str:
        """From BGR bytes, which go into the first product as they are."""
        net = self.net
        patches = net.input("patches", np.uint8, [1, PATCHES, 3 * PATCH * PATCH])
        kernel, bias = self.pair("embeddings.patch_embedding")
        kernel = kernel.transpose(0, 2, 3, 1) / DEVIATION
        bias = bias - (kernel * (MEAN - MIDDLE / 255)).sum(axis=(1, 2, 3))
        kernel, bias = self.writing(kernel[..., ::-1].reshape(WIDTH, -1) / 255, bias)
        first, places = (
            self._weights[f"{VISION}.embeddings.{kind}_embedding"] @ self._centre_and_rotate.T
            for kind in ("class", "position")
        )
        states = net.op("Concat", first, self._product(patches, MIDDLE, kernel, bias, levels=127), axis=1)
        return net.op("Add", states, places)

    def normalise(self, states: str) -> str:
        """To bytes, on a fixed scale: after the rotation every channel is close to a standard normal."""
        normalised = self.net.op("SimplifiedLayerNormalization", states, np.ones(WIDTH, np.float32))
        return self.net.op("QuantizeLinear", normalised, np.array(NORMAL_STEP, np.float32), np.array(MIDDLE, np.uint8))

    def read(self, normalised: str, norm: str, weight: Array, bias: Array) -> str:
        gain, shift = self.pair(norm)
        return self._product(
            normalised, MIDDLE, (weight * gain * NORMAL_STEP) @ self._rotation.T, bias + weight @ shift
        )

    def writing(self, weight: Array, bias: Array) -> tuple[Array, Array]:
        return self._centre_and_rotate @ weight, self._centre_and_rotate @ bias

    def feed_forward(self, layer: str, tokens: Tokens) -> str:
        """Quantises the GELU's output token by token: a few tokens are thirty times larger than the others."""
        net = self.net
        inner = self.read(self.normalise(tokens.states), f"{layer}.layer_norm2", *self.pair(f"{layer}.mlp.fc1"))
        inner = net.op("Gelu", inner)
        steps = net.op("Div", net.op("ReduceMax", inner, ints(2)), floats(255 - GELU_ZERO))
        steps = net.op("Max", steps, floats(-GELU_LOWEST / GELU_ZERO))
        zeros = np.full(tokens.length, GELU_ZERO, np.uint8)
        whole = net.op("QuantizeLinear", inner, net.reshape(steps, tokens.length), zeros, axis=1)
        weight, bias = self.writing(*self.pair(f"{layer}.mlp.fc2"))
        return net.op("Add", net.op("Mul", self._product(whole, GELU_ZERO, weight), steps), bias)

    def _product(self, whole: str, zero: int, weight: Array, bias: Array | str = "", levels: int = LEVELS) -> str:
        """A linear layer on bytes, in which `zero` stands for 0."""
        values, scales = quantise_rows(weight, levels=levels)
        operands = whole, values.T, floats(1), scales, np.array(zero, np.uint8), "", bias
        return self.net.op("MatMulIntegerToFloat", *operands, domain=FUSED)
