"""Turns a weightless graph and a checkpoint into an int8 model. Used only while building.

A weightless graph takes its weights as inputs, named by their checkpoint keys. Each is quantised as it is read,
so the float model is never in memory as a whole.
"""

import gzip
from collections.abc import Callable, Mapping
from compression import zstd
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from models.weights import Array, quantise_rows

GRAPHS = Path(__file__).parent / "graphs"
SMALLEST_QUANTISED = 16_384  # elements
SMALLEST_EXTERNAL = 4096  # bytes; also the alignment that lets ONNX Runtime map a tensor into memory


def assemble(
    graph: str, weights: Mapping[str, Array], target: Path, *, int8: Callable[[str], bool] = lambda key: True
) -> None:
    """Writes models/graphs/<graph> with its weights to `target`. `int8` picks the keys that may be quantised."""
    save(fill(load_graph(graph), weights, int8=int8), target)


def load_graph(name: str) -> onnx.ModelProto:
    return onnx.load_from_string(gzip.decompress((GRAPHS / f"{name}.onnx.gz").read_bytes()))


def fill(
    model: onnx.ModelProto, weights: Mapping[str, Array], *, int8: Callable[[str], bool] = lambda key: True
) -> onnx.ModelProto:
    """Gives the model its weights, in place. Linear layers and embedding tables become int8, per channel."""
    graph = model.graph
    sizes = {
        value.name: [dim.dim_value for dim in value.type.tensor_type.shape.dim]
        for value in graph.input
        if value.name in weights
    }
    matrices = {key for key, size in sizes.items() if len(size) == 2 and np.prod(size) >= SMALLEST_QUANTISED}
    quantiser = _Quantiser(graph, weights, set(filter(int8, matrices)))
    nodes = [new for node in graph.node for new in quantiser.rewrite(node)]
    needed = {value.name for value in graph.output}
    kept = []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(onnx.NodeProto.FromString(node.SerializeToString()))
    inputs = [value for value in graph.input if value.name not in sizes]
    del graph.node[:], graph.input[:]
    graph.node.extend(reversed(kept))
    graph.input.extend(inputs)
    graph.initializer.extend(numpy_helper.from_array(weights[key], key) for key in sizes if key in needed)
    if all(opset.domain != "com.microsoft" for opset in model.opset_import):
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model


def save(model: onnx.ModelProto, target: Path, *, compressed: bool = False) -> None:
    """Moves the weights to <target>.data, which ONNX Runtime maps into memory instead of copying.

    Compressed, they are in <target>.data.zst, and `open_session` unpacks them.
    """
    data_path = target.with_name(f"{target.name}.data")
    with data_path.open("wb") as data:
        for tensor in model.graph.initializer:
            raw = tensor.raw_data
            if len(raw) >= SMALLEST_EXTERNAL:
                data.write(bytes(-data.tell() % SMALLEST_EXTERNAL))
                onnx.external_data_helper.set_external_data(tensor, data_path.name, data.tell(), len(raw))
                data.write(raw)
                tensor.ClearField("raw_data")
    target.write_bytes(model.SerializeToString())
    if compressed:
        data_path.with_name(f"{data_path.name}.zst").write_bytes(zstd.compress(data_path.read_bytes(), level=1))
        data_path.unlink()


class _Quantiser:
    """Rewrites the nodes that read one of the chosen matrices."""

    def __init__(self, graph: onnx.GraphProto, weights: Mapping[str, Array], chosen: set[str]) -> None:
        self._graph, self._weights, self._chosen = graph, weights, chosen
        self._stored: set[str] = set()
        self._transposes = {
            node.output[0]: node.input[0]
            for node in graph.node
            if node.op_type == "Transpose" and node.input[0] in chosen
        }

    def rewrite(self, node: onnx.NodeProto) -> list[onnx.NodeProto]:
        settings = {item.name: helper.get_attribute_value(item) for item in node.attribute}
        if node.op_type == "Gather" and node.input[0] in self._chosen and not settings.get("axis"):
            return self._lookup(node)
        plain = not settings.get("transA") and settings.get("alpha", 1) == settings.get("beta", 1) == 1
        if node.op_type in ("MatMul", "Gemm") and plain:
            key = self._transposes.get(node.input[1], node.input[1])
            if key in self._chosen:
                return self._linear(node, key, (key != node.input[1]) != bool(settings.get("transB")))
        return [node]

    def _linear(self, node: onnx.NodeProto, key: str, outputs_first: bool) -> list[onnx.NodeProto]:
        name = f"{key}.{'linear' if outputs_first else 'matrix'}"
        if name not in self._stored:
            values, scales = quantise_rows(self._weights[key] if outputs_first else self._weights[key].T)
            self._store(name, values.T, scales)
        inputs = [node.input[0], name, f"{name}.scale", "", *node.input[2:]]
        return [helper.make_node("DynamicQuantizeMatMul", inputs, node.output, domain="com.microsoft")]

    def _lookup(self, node: onnx.NodeProto) -> list[onnx.NodeProto]:
        (key, indices), out = node.input, node.output[0]
        name = f"{key}.table"
        if name not in self._stored:
            values, scales = quantise_rows(self._weights[key])
            self._store(name, values, scales[:, None])
        return [
            helper.make_node("Gather", [name, indices], [f"{out}.int8"]),
            helper.make_node("Gather", [f"{name}.scale", indices], [f"{out}.scale"]),
            helper.make_node("Cast", [f"{out}.int8"], [f"{out}.float"], to=onnx.TensorProto.FLOAT),
            helper.make_node("Mul", [f"{out}.float", f"{out}.scale"], [out]),
        ]

    def _store(self, name: str, values: Array, scales: Array) -> None:
        self._stored.add(name)
        self._graph.initializer.extend(
            [numpy_helper.from_array(values, name), numpy_helper.from_array(scales, f"{name}.scale")]
        )
