import numpy as np
import pytest
from onnx import parser
from safetensors.numpy import save_file

from models.assemble import GRAPHS, fill, load_graph, save
from models.errors import ModelError
from models.knowledge.tokenwise import save_tokenwise
from models.network import Network
from models.session import open_session, thread_count
from models.weights import Checkpoint

RANDOM = np.random.default_rng(0)
TABLE, WEIGHT, BIAS = (RANDOM.standard_normal(shape, np.float32) for shape in ((300, 128), (256, 128), 256))
IDS = np.array([3, 299, 0])
WEIGHTLESS = """
<ir_version: 10, opset_import: ["": 21]>
tiny (int64[n] ids, float[300, 128] table, float[256, 128] weight, float[256] bias) => (float[] a, float[] b) {
    rows = Gather(table, ids)
    a = Gemm<transB = 1>(rows, weight, bias)
    tied = Transpose(table)
    b = MatMul(rows, tied)
}
"""


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize(("int8", "compressed"), [(True, False), (True, True), (False, False)])
def test_a_filled_graph_computes_what_its_weights_say(tmp_path, int8, compressed):
    save_file({"table": TABLE, "weight": WEIGHT, "bias": BIAS}, tmp_path / "checkpoint")
    model = fill(parser.parse_model(WEIGHTLESS), Checkpoint(tmp_path / "checkpoint"), int8=lambda _: int8)
    assert any(node.op_type in ("Gemm", "MatMul") for node in model.graph.node) != int8
    save(model, tmp_path / "tiny.onnx", compressed=compressed)
    a, b = open_session(tmp_path / "tiny.onnx").run(None, {"ids": IDS})
    assert max(error(a, TABLE[IDS] @ WEIGHT.T + BIAS), error(b, TABLE[IDS] @ TABLE.T)) < (0.02 if int8 else 1e-5)


@pytest.mark.parametrize(("bits", "tolerance"), [(4, 0.11), (8, 0.01)])
def test_one_block_matrix_serves_as_table_and_as_layer(tmp_path, bits, tolerance):
    net = Network()
    matrix = net.block_matrix(np.vstack([WEIGHT[:-1], np.zeros((1, 128), np.float32)]), bits)
    rows = net.block_rows(matrix, net.input("ids", np.int64, [1, "n"]))
    save(net.outputs({"rows": rows, "product": net.block_linear(rows, matrix, BIAS)}), tmp_path / "tiny.onnx")
    (table,), (product,) = open_session(tmp_path / "tiny.onnx").run(None, {"ids": np.arange(256)[None]})
    assert error(table[:-1], WEIGHT[:-1]) < tolerance
    assert not table[-1].any()
    assert error(product, table @ table.T + BIAS) < 0.01


@pytest.mark.parametrize("name", sorted(path.name.removesuffix(".onnx.gz") for path in GRAPHS.glob("*.onnx.gz")))
def test_a_shipped_graph_holds_no_stack_traces(name):
    assert b".py" not in load_graph(name).SerializeToString()


def test_a_file_that_is_no_model_is_named(tmp_path):
    (tmp_path / "photo.onnx").write_bytes(b"not a model")
    with pytest.raises(ModelError, match=r"photo\.onnx"):
        open_session(tmp_path / "photo.onnx")


@pytest.mark.parametrize("setting", ["0", "-1", "two"])
def test_a_wrong_thread_count_is_explained(monkeypatch, setting):
    monkeypatch.setenv("KINSIGHT_THREADS", setting)
    with pytest.raises(ModelError, match="KINSIGHT_THREADS"):
        thread_count()


def test_the_largest_int8_products_do_not_saturate_on_this_processor(tmp_path):
    net = Network()
    product = net.linear(net.input("x", np.float32, [8, 128]), np.ones_like(WEIGHT), np.zeros_like(BIAS))
    save(net.outputs({"y": product}), tmp_path / "full.onnx")
    (found,) = open_session(tmp_path / "full.onnx").run(None, {"x": np.ones((8, 128), np.float32)})
    assert found == pytest.approx(128, rel=1e-4)


def test_a_huge_token_or_channel_leaves_the_others_their_precision(tmp_path):
    weight, rows = WEIGHT.copy(), TABLE[:4].copy()
    weight[:, 5] = 0
    rows[0] *= 1000
    rows[1, 5], rows[2] = 100, 0
    net = Network()
    save_tokenwise(net.outputs({"y": net.linear(net.input("x", np.float32, [4, 128]), weight, BIAS)}), tmp_path / "m")
    (found,) = open_session(tmp_path / "m").run(None, {"x": rows})
    assert max(map(error, found, rows @ weight.T + BIAS, strict=True)) < 0.08
