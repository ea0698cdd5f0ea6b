"""The POP-VQA recipe, with the real checkpoint."""

import base64
import json
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from bench.rig import KINSIGHT
from hub.demo.household import GRACE
from hub.questions.metadata import Subject
from hub.training.examples import Example
from models.card import Card
from models.errors import ModelError
from models.library import Library
from models.manifest import seal, size_on_disk
from models.vqa import VisualAnswerer
from tests.support import Daemon, Probe

QUESTION = "What is on the left?"


def test_the_mix_is_sixty_to_forty_and_seeded():
    mix = pytest.importorskip("hub.training.popvqa.batches").mix
    examples = [Example(Path(f"{n}.jpg"), "?", ("a", "b"), people=(Subject(),) * (n < 6)) for n in range(100)]
    drawn = mix(examples, 50, seed=1)
    assert sorted(Counter(one.image for one in drawn).values()) == [1] * 20 + [5] * 6
    assert {one.answers for one in drawn} == {("a",), ("b",)}
    assert drawn == mix(examples, 50, seed=1) != mix(examples, 50, seed=2)
    assert len(mix(examples[6:], 50, seed=1)) == len(mix(examples[:6], 50, seed=1)) == 50


def test_a_model_learns_from_metadata_and_answers_over_mqtt(tmp_path, stage, mosquitto):
    """The picture and the question stay the same, so only the metadata can change the answer."""
    pytest.importorskip("peft")
    frame = stage.frame("kitchen", GRACE)
    (tmp_path / "frame.jpg").write_bytes(frame)
    (tmp_path / "portrait.jpg").write_bytes(stage.portrait(GRACE))
    row, data = {"image": "frame.jpg", "question": QUESTION}, tmp_path / "mine.jsonl"
    rows = row | {"answer": "teapot", "people": [{"name": GRACE}]}, row | {"answer": "violin"}
    data.write_text("\n".join(map(json.dumps, rows)))

    train = [*KINSIGHT, "train", "vqa", data, "--out", tmp_path / "run", "--steps", "16", "--batch", "3"]
    pruning = ["--prune-heads", "0.05", "--prune-ffn", "0.1", "--prune-vocabulary", "0.8"]
    settings = subprocess.check_output([*train, "--learning-rate", "0.001", *pruning], text=True)
    assert size_on_disk(tmp_path / "run" / "model") < 290e6  # 334 MB without pruning
    with Probe(mosquitto.port) as probe, Daemon(tmp_path, mosquitto.port, settings) as hub:
        assert json.loads(hub.run("evaluate", data, "--json").stdout)["soft"]["accuracy"] == 100
        probe.wait_for_status("online")
        assert probe.ask(QUESTION, image=base64.b64encode(frame).decode())["value"] == "violin"
        hub.run("enroll", GRACE, tmp_path / "portrait.jpg")
        assert probe.ask(QUESTION, image=base64.b64encode(frame).decode())["value"] == "teapot"


def test_a_wrong_or_damaged_folder_is_named_and_never_rebuilt(tmp_path):
    library = Library(tmp_path / "models")
    with pytest.raises(ModelError, match="Name the folder `model`"):
        library.use(VisualAnswerer, tmp_path)
    Card(model="reader").write(tmp_path)
    with pytest.raises(ModelError, match="holds a reader model"):
        library.use(VisualAnswerer, tmp_path)
    Card(model="vqa").write(tmp_path)
    (tmp_path / "image.onnx").write_text("a")
    seal(tmp_path)
    (tmp_path / "image.onnx").write_text("b")
    library.use(VisualAnswerer, tmp_path)
    with pytest.raises(ModelError, match=r"image\.onnx does not match"):
        library.get(VisualAnswerer)
