"""MTCNN's three networks as ONNX graphs, filled from facenet-pytorch's checkpoints without PyTorch."""

import io
import pickle
from collections import OrderedDict
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from models.faces.pixels import pixel_input
from models.network import Network

Weights = dict[str, NDArray[np.float32]]

# The pooling window after each convolution; 0 for none.
POOLS = {"pnet": (2, 0, 0), "rnet": (3, 3, 0), "onet": (3, 3, 2, 0)}
HEADS = {"pnet": ("score", "offsets"), "rnet": ("score", "offsets"), "onet": ("score", "offsets", "points")}
SIDES = {"rnet": 24, "onet": 48}


class _Checkpoint(pickle.Unpickler):
    """Unpickles tensors as (storage key, offset, shape, strides) and can call nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        known = {"OrderedDict": OrderedDict, "FloatStorage": None, "_rebuild_tensor_v2": lambda *parts: parts[:4]}
        return known[name]

    def persistent_load(self, pid: Any) -> Any:
        return pid[2]


def read_checkpoint(data: bytes) -> Weights:
    """Reads torch.save's old format: three header pickles, the tensors, the storage keys, then the raw storages."""
    stream = io.BytesIO(data)
    *_, tensors, keys = (_Checkpoint(stream).load() for _ in range(5))
    storages = {key: np.frombuffer(stream.read(4 * int.from_bytes(stream.read(8), "little")), "<f4") for key in keys}
    return {
        name: np.lib.stride_tricks.as_strided(storages[key][offset:], shape, [4 * step for step in strides]).copy()
        for name, (key, offset, shape, strides) in tensors.items()
    }


def network(name: str, weights: Weights) -> onnx.ModelProto:
    """Takes BGR bytes as (batch, height, width, 3)."""
    net = Network()
    x = pixel_input(net, SIDES.get(name), mean=(127.5,) * 3, scale=128)
    for n, pool in enumerate(POOLS[name], 1):
        kernel = weights[f"conv{n}.weight"]
        x = net.op("Conv", x, kernel[:, ::-1] if n == 1 else kernel, weights[f"conv{n}.bias"])
        slopes = weights[f"prelu{n}.weight"][:, None, None]
        # A PReLU, spelt without branches: ONNX Runtime's own takes longer than the convolutions.
        x = net.op("Add", net.op("Mul", net.op("Relu", x), 1 - slopes), net.op("Mul", x, slopes))
        if pool:
            x = net.op("MaxPool", x, kernel_shape=[pool, pool], strides=[2, 2], ceil_mode=1)
    n += 1
    if name == "pnet":
        heads = [net.op("Conv", x, weights[f"conv{n}_{h}.weight"], weights[f"conv{n}_{h}.bias"]) for h in (1, 2)]
    else:
        x = net.op("Flatten", net.op("Transpose", x, perm=[0, 3, 2, 1]))
        x = net.op("Gemm", x, weights[f"dense{n}.weight"], weights[f"dense{n}.bias"], transB=1)
        x = net.op("PRelu", x, weights[f"prelu{n}.weight"])
        heads = [
            net.op("Gemm", x, weights[f"dense{n + 1}_{h}.weight"], weights[f"dense{n + 1}_{h}.bias"], transB=1)
            for h, _ in enumerate(HEADS[name], 1)
        ]
    heads[0] = net.op("Softmax", heads[0], axis=1)
    return net.outputs(dict(zip(HEADS[name], heads, strict=True)))
