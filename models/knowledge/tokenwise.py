"""Builds int8 models whose activations are rotated, and quantised token by token. Used only while building.

A few activations of Llama, T5 and SigLIP are a thousand times larger than the rest. With one scale for a whole
tensor they leave the others no precision, and make each answer's score depend on the answers scored beside it.
The rotation spreads a large channel over its block; the weights are rotated alike, so the product is unchanged.
"""

import shutil
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cache, reduce
from pathlib import Path

import numpy as np
from onnx import ModelProto, TensorProto, numpy_helper

from models.assemble import fill, load_graph, save
from models.network import FUSED, Network, floats, ints
from models.weights import Checkpoint, quantise_rows

BLOCK = 64
HADAMARD = reduce(np.kron, [floats(1, 1, 1, -1).reshape(2, 2)] * 6) / np.float32(BLOCK**0.5)
MOST_AT_ONCE = 1 << 22  # weights held as floats, to spare a small board's memory
STEP, ZERO = np.array(1 / 127, np.float32), np.array(128, np.uint8)


def build_graphs(graphs: Sequence[str], sources: Mapping[str, Path], folder: Path) -> None:
    shutil.copyfile(sources["tokenizer"], folder / "tokenizer.json")
    for graph in graphs:
        save_tokenwise(fill(load_graph(graph), Checkpoint(sources["weights"])), folder / f"{graph}.onnx")


def save_tokenwise(model: ModelProto, target: Path) -> None:
    net, graph = Network(model), model.graph
    tensors, nodes = {tensor.name: tensor for tensor in graph.initializer}, [copy(node) for node in graph.node]
    del graph.node[:]

    @cache  # queries, keys and values share their input
    def quantised(value: str) -> tuple[str, str]:
        rotated = net.op("Reshape", net.op("MatMul", net.reshape(value, -1, BLOCK), HADAMARD), net.op("Shape", value))
        highest, lowest = (net.op(kind, rotated, ints(-1)) for kind in ("ReduceMax", "ReduceMin"))
        peaks = net.op("Max", highest, net.op("Neg", lowest), floats(1e-20))
        return net.op("QuantizeLinear", net.op("Div", rotated, peaks), STEP, ZERO), peaks

    for node in nodes:
        if node.op_type != "DynamicQuantizeMatMul":
            graph.node.append(node)
            continue
        value, matrix, scales = node.input[:3]
        _rotate(tensors[matrix], tensors[scales])
        whole, peaks = quantised(value)
        result = net.op("Mul", net.op("MatMulIntegerToFloat", whole, matrix, STEP, scales, ZERO, domain=FUSED), peaks)
        for bias in node.input[4:]:
            net.op("Add", result, bias)
        graph.node[-1].output[:] = node.output
    save(model, target)


def _rotate(matrix: TensorProto, scales: TensorProto) -> None:
    rows = numpy_helper.to_array(matrix).T
    parts = np.array_split(rows, rows.size // MOST_AT_ONCE + 1)
    rotated = (quantise_rows((part.reshape(-1, BLOCK) @ HADAMARD).reshape(part.shape)) for part in parts)
    values, steps = map(np.concatenate, zip(*rotated, strict=True))
    matrix.raw_data = values.T.tobytes()
    scales.raw_data = (steps * numpy_helper.to_array(scales)).tobytes()
