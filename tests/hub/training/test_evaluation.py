import json
import subprocess
from pathlib import Path

import pytest

from bench.rig import KINSIGHT
from hub.training.evaluation import evaluate
from hub.training.examples import Example


@pytest.fixture
def photo(tmp_path, stage):
    (tmp_path / "cat.jpg").write_bytes(stage.frame("living room"))
    return tmp_path / "cat.jpg"


@pytest.mark.parametrize(("agreeing", "accuracy"), [(0, 0), (1, 0.3), (2, 0.6), (3, 0.9), (4, 1), (10, 1)])
def test_soft_accuracy_is_the_official_one(agreeing, accuracy):
    example = Example(Path("a.jpg"), "?", ("two dogs",) * agreeing + ("cat",) * (10 - agreeing))
    assert example.accuracy("2 Dog.") == pytest.approx(accuracy)


def test_a_single_answer_is_right_or_wrong():
    assert [Example(Path("a.jpg"), "?", ("Oslo",)).accuracy(answer) for answer in ("oslo", "lima")] == [1, 0]


def test_the_report_counts_places_and_kinds(photo):
    expected = [("yes",), ("3",), ("red",) * 8 + ("yes",) * 2, ("lost",)]
    examples = [Example(photo, "?", answers) for answers in expected]
    report = evaluate(lambda image, example: ["yes", "no", "three", "blue", "red"], examples)
    assert (report.soft.accuracy, report.top) == (40, {1: 25, 3: 50, 5: 75})
    assert {kind: score.accuracy for kind, score in report.kinds.items()} == {"number": 0, "other": 30, "yes/no": 100}


def test_the_stock_model_is_evaluated_on_own_questions_without_pytorch(photo):
    rows = [("What animal is this?", "cat"), ("Is this a car?", "yes")]
    data = photo.with_name("mine.jsonl")
    data.write_text("\n".join(json.dumps({"image": photo.name, "question": q, "answer": a}) for q, a in rows))
    command = [KINSIGHT[0], "-X", "importtime", *KINSIGHT[1:], "evaluate", data, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    report = json.loads(done.stdout)
    assert (report["soft"]["accuracy"], report["top"]["3"]) == (50, 100)
    assert 100 < report["size_mb"] <= 220 and report["new_image_ms"] > 0
    assert " torch\n" not in done.stderr
