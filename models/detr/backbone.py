"""ResNet-50, in 8-bit integers from the pixels to its last block."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from models.network import FUSED, Network, floats
from models.weights import Array, quantise_rows

RANGES = Path(__file__).with_name("ranges.json")  # of each layer's output; script/export/detr.py measures them
BLOCKS = (3, 4, 6, 3)
PREFIX = "model.backbone.conv_encoder.model"
MEAN, DEVIATION = floats(0.485, 0.456, 0.406), floats(0.229, 0.224, 0.225)


class _Grid(NamedTuple):
    """How uint8 values stand for real ones."""

    scale: Array
    zero: Array

    @classmethod
    def spanning(cls, low: float, high: float) -> _Grid:
        scale = (high - low) / 255
        return cls(np.array(scale, np.float32), np.array(round(-low / scale), np.uint8))


def features(net: Network, weights: Mapping[str, Array], image: str) -> str:
    """Float feature maps, 2048 deep and 32 times smaller, for a batch of one uint8 BGR image."""
    ranges = json.loads(RANGES.read_bytes())

    def convolve(x: tuple[str, _Grid], conv: str, norm: str, stride: int = 1) -> tuple[str, _Grid]:
        gain = weights[f"{PREFIX}.{norm}.weight"] / np.sqrt(weights[f"{PREFIX}.{norm}.running_var"] + 1e-5)
        bias = weights[f"{PREFIX}.{norm}.bias"] - gain * weights[f"{PREFIX}.{norm}.running_mean"]
        kernel = weights[f"{PREFIX}.{conv}.weight"] * gain[:, None, None, None]
        if conv == "conv1":  # takes on the pixels' normalisation, but for the grey that its zero point removes
            kernel = kernel / DEVIATION[:, None, None]
            bias = bias - (kernel * (MEAN - x[1].zero / 255)[:, None, None]).sum(axis=(1, 2, 3))
            kernel = kernel[:, ::-1]
        rows = kernel.reshape(len(kernel), -1)
        values, scales = quantise_rows(rows, smallest=np.abs(bias) / x[1].scale / 2**30)  # the bias must fit in int32
        whole_bias = np.rint(bias / (scales * x[1].scale)).astype(np.int32)
        grid = _Grid.spanning(*ranges[norm])  # one that starts at 0 is also the ReLU
        operands = x[0], *x[1], values.reshape(kernel.shape), scales, np.zeros(len(kernel), np.int8), *grid, whole_bias
        return net.op("QLinearConv", *operands, strides=[stride] * 2, pads=[kernel.shape[-1] // 2] * 4), grid

    pixels = net.op("Transpose", image, perm=[0, 3, 1, 2]), _Grid.spanning(-MEAN.mean(), 1 - MEAN.mean())
    stem, grid = convolve(pixels, "conv1", "bn1", stride=2)
    x = net.op("MaxPool", stem, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4), grid
    for stage, count in enumerate(BLOCKS, 1):
        for n in range(count):
            block, stride = f"layer{stage}.{n}", 2 if n == 0 and stage > 1 else 1
            y = convolve(x, f"{block}.conv1", f"{block}.bn1")
            y = convolve(y, f"{block}.conv2", f"{block}.bn2", stride)
            y = convolve(y, f"{block}.conv3", f"{block}.bn3")
            if n == 0:
                x = convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
            grid = _Grid.spanning(*ranges[block])
            x = net.op("QLinearAdd", y[0], *y[1], x[0], *x[1], *grid, domain=FUSED), grid
    return net.op("DequantizeLinear", x[0], *x[1])
