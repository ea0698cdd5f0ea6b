"""REVIVE's recipe from end to end, with Flan-T5 small and a few steps."""

import base64
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from hub.errors import HubError
from hub.knowledge.reading import decide
from hub.knowledge.service import Knowledge
from hub.knowledge.settings import KnowledgeSettings
from hub.training.answerers import open_model
from hub.training.datasets import read_examples
from hub.training.examples import Example
from hub.training.revive.gathering import Case, gather
from hub.training.revive.scores import compare
from hub.training.stock import stock_checkpoint
from models.errors import ModelError
from models.knowledge.reader import Reader
from models.library import Library
from tests.support import Daemon, Probe

torch = pytest.importorskip("torch")
pytest.importorskip("peft")

from hub.cli.training import app  # noqa: E402
from hub.training.revive import model, recipe  # noqa: E402
from hub.training.runs import Run, fit  # noqa: E402

# No model would propose the first answer, so only a reader that has learnt can give it.
TAUGHT = "purple rockets"
QUESTIONS = [
    ("living room", "What does this animal usually hunt?", TAUGHT),
    ("kitchen", "Which country does this drink come from?", "italy"),
    ("kitchen", "Is there a spoon?", "yes"),
]
STEPS, BATCH, RATE = 10, 2, 0.005


def train(folder, *more):
    settings = "--small", "--seeds", 2, "--steps", STEPS, "--batch", BATCH, "--learning-rate", RATE
    arguments = "reader", folder / "questions.jsonl", "--out", folder / "run", *settings, *more
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def home(tmp_path_factory, stage):
    """A run that was interrupted halfway through its second member, and then resumed."""
    folder = tmp_path_factory.mktemp("revive")
    for room, _, _ in QUESTIONS:
        (folder / f"{room}.jpg").write_bytes(stage.frame(room))
    rows = ({"image": f"{room}.jpg", "question": text, "answers": [answer]} for room, text, answer in QUESTIONS)
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    batches, batch_of = [], recipe.batch_of

    def interrupting(*parts):
        batches.append(parts)
        if len(batches) == STEPS + STEPS // 2:
            raise InterruptedError
        return batch_of(*parts)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recipe, "batch_of", interrupting)
        patch.setattr("hub.training.runs.CHECKPOINTS", 3)
        with pytest.raises(InterruptedError):
            train(folder)
        patch.setattr(Library, "get", None)  # all is gathered, so resuming loads no vision model
        assert f'reader = "{folder}/run/model"' in train(folder)
    assert 2 * STEPS <= len(batches) < 2.5 * STEPS
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def cases(home, library):
    return gather(read_examples(home / "questions.jsonl"), home / "run/cache", library, None)


def test_only_the_questions_that_the_hub_would_ask_the_reader_are_taught(cases):
    assert [bool(case.answers) for case in cases] == [True, True, False]
    assert cases[2].by_sight == cases[2].by_default == "yes"
    boxes = cases[0].reading().boxes
    assert len(boxes) > 1 and boxes[0].tolist() == [0, 0, 1, 1]


def test_the_int8_members_score_as_the_trained_ones_do(home, cases):
    reader, reading = Reader(home / "run/model"), cases[0].reading()
    answers = [TAUGHT, "italy", "small birds"]
    moved = reading._replace(boxes=reading.boxes[::-1].copy())
    opinions, others = (reader.deliberate(one, answers, lambda _: False) for one in (reading, moved))
    assert opinions[0] != opinions[1] != others[1]
    member = model.new_member(stock_checkpoint(recipe.SMALL))
    fit(member, [], None, Run(home / "run/seed-1", 1, STEPS, BATCH, RATE))  # finished, so it only loads
    for answer in answers:
        tokens = reader.spell(answer)
        expected = -member(**model.batch_of([reading], [tokens]))["loss"].item() * (len(tokens) + 1)
        assert np.log(opinions[1][answer]) == pytest.approx(expected, abs=0.2, rel=0.05)


def test_padding_does_not_change_the_loss(cases):
    member, whole = model.new_member(stock_checkpoint(recipe.SMALL)).eval(), cases[0].reading()
    short = whole._replace(passages=whole.passages[:40], vectors=whole.vectors[:1], boxes=whole.boxes[:1])

    def loss(readings, answers):
        return member(**model.batch_of(readings, answers))["loss"].item()

    apart = (4 * loss([whole], [[5, 6, 7]]) + 2 * loss([short], [[8]])) / 6
    assert loss([whole, short], [[5, 6, 7], [8]]) == pytest.approx(apart, rel=1e-4)


def test_the_hub_answers_with_it_over_mqtt(home, tmp_path, mosquitto):
    household = f'timezone = "UTC"\n[models]\nreader = "{home}/run/model"'
    with Probe(mosquitto.port) as probe, Daemon(tmp_path, mosquitto.port, household):
        probe.wait_for_status("online")
        answer = probe.ask(
            QUESTIONS[0][1], 400, image=base64.b64encode((home / "living room.jpg").read_bytes()).decode()
        )
    assert answer["value"] == TAUGHT
    assert {"region", "entry", "explanation"} < {item["kind"] for item in answer["evidence"]}
    assert {"trained reader 1", "trained reader 2"} < {item.get("source") for item in answer["evidence"]}


def test_it_never_writes_a_name_that_it_has_learnt(home, cases):
    reader, case = Reader(home / "run/model"), cases[0]
    assert decide(reader, case.reading(), case.answers)[0][0].text == TAUGHT
    ranked, votes = decide(reader, case.reading(), case.answers, names=["Rocket Raccoon"])
    assert not any("rocket" in one.text for one in (*ranked, *votes))


def test_a_fold_is_answered_by_members_that_never_saw_its_picture(home, cases, library):
    folds = next(count for count in range(2, 9) if cases[0].example.fold(count) != cases[1].example.fold(count))
    report = train(home, "--folds", folds, "--seeds", 1, "--out", shutil.copytree(home / "run", home / "folded"))
    assert "3 questions, of which 2 reach the reader" in report
    assert "Default fusion" in report
    given = [json.loads(path.read_text()) for path in (home / "folded").glob("fold-*.json")]
    assert len(given) == 2
    assert (
        TAUGHT
        not in json.loads(next((home / "folded").glob(f"fold-{cases[0].example.fold(folds) + 1}-*")).read_text())[0]
    )


def test_a_damaged_folder_is_reported_before_any_question(home, tmp_path, caplog):
    folder = shutil.copytree(home / "run/model", tmp_path / "model", ignore=shutil.ignore_patterns("*.data"))
    with pytest.raises(ModelError, match=r"damaged.*export it again"):
        open_model(library := Library(), folder)
    Knowledge(library, tmp_path, KnowledgeSettings()).prepare()
    assert f"{folder} is damaged" in caplog.text


def test_questions_that_need_no_knowledge_are_refused(home, cases, library, tmp_path):
    with pytest.raises(HubError, match="none of these questions"):
        recipe.train([cases[2].example], Run(tmp_path, 0, 1, 1, RATE), library, small=True)


def test_the_target_is_the_best_answer_as_the_pipeline_spelt_it(tmp_path):
    example = Example(tmp_path, "?", ("type",) * 6 + ("learn",) * 2 + ("card",) * 2)
    case = Case(example, "games", "games", ["games", "learning", "typing"], tmp_path)
    assert recipe.target(case) == "typing"
    assert recipe.target(replace(case, answers=["games", "learning"])) == "type"


def test_the_scores_are_paired_question_by_question(tmp_path):
    read, plain = (Example(tmp_path, question, ("yes",)) for question in "ab")
    cases = [Case(read, "no", "no", ["no"], tmp_path), Case(plain, "yes", "yes", [], tmp_path)]
    scores = compare(cases, {read: ["yes", "yes", "no"]})
    assert [score.accuracy for score in scores.scores.values()] == [50, 50, 100, 75]
    assert (str(scores.changes["BLIP alone"]), str(scores.changes["Trained reader"])) == ("0.0 ± 0.0", "50.0 ± 50.0")
