"""Converts dlib's face ResNet and five-point shape predictor without dlib.

Only two files, pinned by hash, are ever read, so this is no general parser of dlib's format.
"""

import re
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from models.faces.alignment import CHIP_SIDE
from models.faces.pixels import pixel_input
from models.network import Network

RGB_MEAN = (122.782, 117.001, 104.298)
# Each residual block's filters; a block that halves the picture is negative.
BLOCKS = (32, 32, 32, -64, 64, 64, 64, -128, 128, 128, -256, 256, 256, -256)
LAYER_TAG = re.compile(rb"\x01\x05con_4|\x01\x07affine_|\x01\x04fc_2")


class _Reader:
    """dlib writes an integer as a byte of sign and length, then its bytes; a float as mantissa and exponent."""

    def __init__(self, data: bytes, position: int = 0) -> None:
        self._data, self.position = data, position

    def integer(self) -> int:
        control = self._data[self.position]
        start, self.position = self.position + 1, self.position + 1 + (control & 15)
        value = int.from_bytes(self._data[start : self.position], "little")
        return -value if control & 128 else value

    def real(self) -> float:
        return self.integer() * 2.0 ** self.integer()

    def column(self) -> list[float]:
        return [self.real() for _ in range(self.integer() * self.integer())]

    def tensor(self) -> NDArray[np.float32]:
        _version, *shape = (self.integer() for _ in range(5))
        values = np.frombuffer(self._data, "<f4", int(np.prod(shape)), self.position)
        self.position += values.nbytes
        return values


def _layers(data: bytes) -> list[NDArray[np.float32]]:
    """The flat parameters of each layer that has any, from the input to the output."""
    layers, position = [], 0
    while tag := LAYER_TAG.search(data, position):
        reader = _Reader(data, tag.end())
        if tag.group().endswith(b"fc_2"):
            reader.integer(), reader.integer()
        layers.append(reader.tensor())
        position = reader.position
    return layers


def resnet(data: bytes) -> onnx.ModelProto:
    """Takes BGR chips as (batch, 150, 150, 3) bytes and gives 128 numbers for each."""
    net, layers = Network(), iter(_layers(data))

    def convolve(x: str, filters: int, size: int, stride: int) -> str:
        parameters, (gain, shift) = next(layers), next(layers).reshape(2, filters)
        kernel = parameters[:-filters].reshape(filters, -1, size, size) * gain[:, None, None, None]
        if kernel.shape[1] == 3:
            kernel = kernel[:, ::-1]
        pads = [size // 2 if stride == 1 else 0] * 4
        return net.op("Conv", x, kernel, parameters[-filters:] * gain + shift, strides=[stride] * 2, pads=pads)

    def pad(x: str, channels: int, rows: int) -> str:
        return net.op("Pad", x, np.array([0, 0, 0, 0, 0, channels, rows, rows])) if channels or rows else x

    x = net.op("Relu", convolve(pixel_input(net, CHIP_SIDE, RGB_MEAN[::-1], 256), 32, 7, 2))
    x, channels, side = net.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2]), 32, 35
    for block in BLOCKS:
        filters = abs(block)
        y = convolve(net.op("Relu", convolve(x, filters, 3, 2 if block < 0 else 1)), filters, 3, 1)
        if block < 0:  # dlib adds tensors of unequal size as if the smaller were padded with zeros
            x = pad(net.op("AveragePool", x, kernel_shape=[2, 2], strides=[2, 2]), filters - channels, 0)
            y = pad(y, 0, side // 2 - (side - 1) // 2)
            channels, side = filters, side // 2
        x = net.op("Relu", net.op("Add", y, x))
    x = net.op("Flatten", net.op("GlobalAveragePool", x))
    return net.outputs({"embedding": net.op("MatMul", x, next(layers).reshape(channels, -1))})


def shape_predictor(data: bytes) -> dict[str, NDArray[Any]]:
    """The regression trees as arrays, indexed by cascade and then by tree."""
    reader = _Reader(data)
    reader.integer()

    def several(read: Any) -> list[Any]:
        return [read() for _ in range(reader.integer())]

    def tree() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        splits = several(lambda: (reader.integer(), reader.integer(), reader.real()))
        return np.array(splits, np.float32), np.array(several(reader.column), np.float32)

    mean_shape = reader.column()
    forests = several(lambda: several(tree))
    anchors = several(lambda: several(reader.integer))
    offsets = several(lambda: several(lambda: (reader.real(), reader.real())))
    splits = np.array([[splits for splits, _ in forest] for forest in forests])
    return {
        "mean_shape": np.array(mean_shape, np.float32),
        "pixel_pairs": splits[..., :2].astype(np.int16),
        "thresholds": splits[..., 2],
        "leaves": np.array([[leaves for _, leaves in forest] for forest in forests]),
        "anchors": np.array(anchors, np.int16),
        "offsets": np.array(offsets, np.float32),
    }
