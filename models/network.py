"""Writes an ONNX graph layer by layer, in ONNX Runtime's fused operators. Used only while building."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from models.weights import Array, Bits, quantise_blocks, quantise_rows

Shape = Sequence[int | str]
FUSED = "com.microsoft"
INT8_ARITHMETIC = 4  # MatMulNBits' accuracy_level


class BlockMatrix(NamedTuple):
    """The constants of a matrix whose rows are quantised in blocks."""

    packed: str
    scales: str
    rows: int
    columns: int
    bits: Bits
    block: int


class Network:
    """Values are known by name. An array given as an operator's input becomes a constant."""

    def __init__(self, model: onnx.ModelProto | None = None) -> None:
        """Starts a model, or adds to the one given."""
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(FUSED, 1)]
        self.model = model or helper.make_model(onnx.GraphProto(name="network"), opset_imports=opsets, ir_version=10)
        self._graph = self.model.graph
        self._numbers = count(len(self._graph.node))

    def input(self, name: str, dtype: type[np.generic], shape: Shape) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def outputs(self, values: Mapping[str, str]) -> onnx.ModelProto:
        """Names the float results, and returns the finished model."""
        names = {value: name for name, value in values.items()}
        for node in self._graph.node:
            node.input[:] = [names.get(value, value) for value in node.input]
            node.output[:] = [names.get(value, value) for value in node.output]
        self._graph.output.extend(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in values)
        return self.model

    def constant(self, array: Array) -> str:
        name = f"c{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, results: int, *inputs: str | Array, **attributes: Any) -> list[str]:
        """An operator with several results."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        number = next(self._numbers)
        outputs = [f"v{number}.{n}" for n in range(results)]
        self._graph.node.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs

    def reshape(self, value: str, *shape: int) -> str:
        return self.op("Reshape", value, ints(*shape))

    def cast(self, value: str, dtype: type[np.generic]) -> str:
        return self.op("Cast", value, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def slice(self, value: str, axis: int, start: int, stop: int = 2**31, step: int = 1) -> str:
        return self.op("Slice", value, ints(start), ints(stop), ints(axis), ints(step))

    def linear(self, value: str, weight: Array, bias: Array, levels: int = 127) -> str:
        """int8 weights, one scale for each output; the input is quantised as a whole at run time."""
        values, scales = quantise_rows(weight, levels=levels)
        return self.op("DynamicQuantizeMatMul", value, values.T, scales, "", bias, domain=FUSED)

    def block_linear(self, value: str, matrix: BlockMatrix, bias: Array) -> str:
        """For a few tokens at a time, where reading the weights is the cost. Inputs are quantised block by block."""
        layout = {"N": matrix.rows, "K": matrix.columns, "bits": matrix.bits, "block_size": matrix.block}
        operands = value, matrix.packed, matrix.scales, "", "", bias
        return self.op("MatMulNBits", *operands, accuracy_level=INT8_ARITHMETIC, domain=FUSED, **layout)

    def block_matrix(self, weight: Array, bits: Bits) -> BlockMatrix:
        packed, scales = quantise_blocks(weight, bits)
        rows, columns = weight.shape
        block = columns // scales.shape[1]
        return BlockMatrix(self.constant(packed), self.constant(scales), rows, columns, bits, block)

    def block_rows(self, matrix: BlockMatrix, ids: str) -> str:
        """Looks up a batch of one in an embedding table."""
        levels = 2**matrix.bits
        in_byte = (np.arange(256)[:, None] >> np.arange(0, 8, matrix.bits)) % levels - levels // 2
        packed = self.cast(self.op("Gather", matrix.packed, ids), np.int32)
        values = self.reshape(self.op("Gather", in_byte.astype(np.float32), packed), -1, matrix.block)
        scales = self.reshape(self.op("Gather", matrix.scales, ids), -1, 1)
        return self.reshape(self.op("Mul", values, scales), 1, -1, matrix.columns)

    def float_linear(self, value: str, weight: Array, bias: Array) -> str:
        return self.op("Add", self.op("MatMul", value, weight.T), bias)

    def add_and_normalise(self, value: str, skip: str, gain: Array, shift: Array, epsilon: float) -> str:
        return self.op("SkipLayerNormalization", value, skip, gain, shift, epsilon=epsilon, domain=FUSED)

    def attention(self, query: str, key: str, value: str, heads: int, bias: str = "") -> str:
        return self.op("MultiHeadAttention", query, key, value, "", "", bias, num_heads=heads, domain=FUSED)


def ints(*values: int) -> Array:
    return np.array(values, np.int64)


def floats(*values: float) -> Array:
    return np.array(values, np.float32)
