"""Builds int8 models whose activations are quantised in small blocks. Used only while building.

A few activations of Llama, T5 and SigLIP are a thousand times larger than the rest. With one scale for a whole
tensor they leave the others no precision, and make each answer's score depend on the answers scored beside it.
"""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from models.assemble import fill, load_graph, save
from models.network import FUSED, INT8_ARITHMETIC
from models.weights import Checkpoint

BLOCK = 64


def build_graphs(graphs: Sequence[str], sources: Mapping[str, Path], folder: Path) -> None:
    shutil.copyfile(sources["tokenizer"], folder / "tokenizer.json")
    for graph in graphs:
        save_in_blocks(fill(load_graph(graph), Checkpoint(sources["weights"])), folder / f"{graph}.onnx")


def save_in_blocks(model: ModelProto, target: Path) -> None:
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "DynamicQuantizeMatMul":
            _to_blocks(node, tensors[node.input[1]], tensors[node.input[2]])
    save(model, target)


def _to_blocks(node: NodeProto, matrix: TensorProto, scales: TensorProto) -> None:
    inputs, outputs = matrix.dims
    unsigned = numpy_helper.to_array(matrix).T.view(np.uint8) ^ 128
    matrix.CopyFrom(numpy_helper.from_array(unsigned.reshape(outputs, -1, BLOCK), matrix.name))
    scales.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(scales).repeat(inputs // BLOCK), scales.name))
    node.CopyFrom(
        helper.make_node(
            "MatMulNBits",
            [*node.input[:3], "", "", *node.input[4:]],
            node.output,
            domain=FUSED,
            K=inputs,
            N=outputs,
            bits=8,
            block_size=BLOCK,
            accuracy_level=INT8_ARITHMETIC,
        )
    )
