"""A hub whose configuration names a trained model."""

import pytest

from hub.config import Config
from hub.core import Hub
from hub.doctor import examine
from hub.workers.sharing import sharing_work
from kg_store.graph import Graph
from models.card import Card
from models.library import Library
from models.manifest import seal
from models.vqa import VisualAnswerer
from tests.support import free_port


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("KINSIGHT_MODELS", str(tmp_path / "stock"))
    (folder := tmp_path / "model").mkdir()
    Card(model="vqa").write(folder)
    (folder / "weights").write_text("trained")
    seal(folder)
    mqtt = {"port": free_port(), "username": "hub"}
    return Config(data_dir=tmp_path / "data", mqtt=mqtt, workers={"enabled": True}, models={"vqa": folder})


def test_it_answers_visual_questions_itself_since_workers_have_the_stock_model(config, monkeypatch):
    monkeypatch.setattr(VisualAnswerer, "__init__", lambda self, folder: setattr(self, "loaded_from", folder))
    with Graph.open(config.data_dir) as graph, sharing_work(hub := Hub(config, graph, Library())):
        assert hub.library.get(VisualAnswerer).loaded_from == config.models.vqa


def test_doctor_checks_that_folder_and_not_the_stock_model(config):
    def verdicts():
        findings = [finding for area, finding in examine(config, 0) if area == "models"]
        return [verdict for verdict, text in findings if "vqa" in text or str(config.models.vqa) in text]

    assert verdicts() == ["ok"]
    (config.models.vqa / "weights").write_text("cut")
    assert verdicts() == ["problem"]
    (config.models.vqa / "card.json").unlink()
    assert verdicts() == ["problem"]
