"""The commands that need no broker of the user's."""

import base64
import json
import re
from xml.etree import ElementTree

import pytest

from tests.support import Daemon, free_port

T = 1_800_000_000
HOUSEHOLD = """timezone = "Asia/Tokyo"
cameras = [{ name = "living", room = "living room" }]
devices = [{ name = "TV", room = "living room", topic = "home/tv" }]
"""


@pytest.fixture
def kinsight(tmp_path, stage):
    return Daemon(tmp_path, free_port(), HOUSEHOLD)


def write_recording(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in sorted(lines, key=lambda line: line["t"])))
    return path


def test_the_demo_gives_the_right_answers(kinsight):
    answers = dict(re.findall(r"^(.+\?)\n  (.+)$", kinsight.run("demo").stdout, re.MULTILINE))
    expected = {
        "Who turned on the TV?": "Grace",
        "Who put the kettle on?": "Eileen",
        "What does she do for a living?": "(?i)pilot",
        "Who turned on the lamp?": "automation|timer",
        "Who turned on the heater?": r"\[unknown",
        "Where is Eileen?": "kitchen",
        "What colour is Eileen's suit?": "(?i)orange",
        "What animal is in the living room?": "(?i)cat",
    }
    assert {ask: answers[ask] for ask, pattern in expected.items() if not re.search(pattern, answers[ask])} == {}


def test_bench_times_each_kind_of_work(kinsight):
    timed = re.findall(r"^(\S.+?) +\d+\.\d ms$", kinsight.run("bench").stdout, re.MULTILINE)
    assert {"Frame with a tracked face", "Question about the history", "Question on a new image"} <= set(timed)


def test_a_replay_is_repeatable_and_leaves_the_history_alone(kinsight, stage, tmp_path):
    (photo := tmp_path / "grace.jpg").write_bytes(stage.portrait("Grace Hopper"))
    kinsight.run("enroll", "Grace Hopper", photo)
    frames = [base64.b64encode(stage.frame("living room", "Grace Hopper", step)).decode() for step in range(8)]
    recording = write_recording(
        tmp_path / "evening.jsonl",
        [
            {"t": T - 5000, "topic": "home/tv", "payload": "OFF"},
            *(
                {"t": T + n / 2, "topic": "kinsight/camera/living/frame", "payload_b64": f}
                for n, f in enumerate(frames)
            ),
            {"t": T + 3.2, "topic": "home/tv", "payload": "ON"},
            {"t": T + 600, "topic": "kinsight/ask", "payload": "Who turned on the TV?"},
            {"t": T + 601, "topic": "kinsight/ask", "payload": "When?"},
        ],
    )

    def answers():
        lines = kinsight.run("replay", recording, "--json").stdout.splitlines()
        return [json.loads(line) | {"elapsed_ms": 0} for line in lines]

    first = answers()
    assert [answer["value"] for answer in first] == ["Grace Hopper", "2027-01-15T17:00:03+09:00"]
    assert answers() == first
    assert json.loads(kinsight.run("ask", "Is the TV on?", "--json").stdout)["certainty"] == "unknown"


def test_order_survives_a_clock_that_starts_in_1970_and_jumps(kinsight, tmp_path):
    def at(t, payload):
        return json.dumps({"t": t, "topic": "kinsight/ask" if "?" in payload else "home/tv", "payload": payload})

    lines = [at(T, "OFF"), at(T + 60, "ON"), at(5, "OFF"), at(6, "Is the TV on?"), at(T + 200, "ON")]
    lines += [at(T + 100, "OFF"), at(T + 300, "Is the TV on?"), at(T + 300, "How often was the TV turned on today?")]
    (recording := tmp_path / "reboot.jsonl").write_text("\n".join(lines))
    answers = map(json.loads, kinsight.run("replay", recording, "--json").stdout.splitlines())
    assert [answer["value"] for answer in answers] == ["no", "no", "2"]


def test_names_print_in_an_ascii_locale(kinsight, monkeypatch):
    kinsight.config.write_text(f'owner = "Zoë Ek"\n{kinsight.config.read_text()}', encoding="utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "Zoë" in kinsight.run("ask", "How old am I?").stdout


def test_an_unmet_expectation_fails_a_replay(kinsight, tmp_path):
    question = {"topic": "kinsight/ask", "payload": "Is the TV on?"}
    recording = write_recording(
        tmp_path / "test.jsonl",
        [
            {"t": T, "topic": "home/tv", "payload": "OFF"},
            {"t": T + 1, **question, "expect": {"value": "no"}},
            {"t": T + 2, **question, "expect": {"value": "yes"}},
        ],
    )
    run = kinsight.run("replay", recording, "--junit", tmp_path / "junit.xml", check=False)
    assert run.returncode == 1
    assert '- value: "yes"\n+ value: "no"' in run.stdout
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().attrib["failures"] == "1"


def test_a_question_about_a_picture_file(kinsight, stage, tmp_path):
    (picture := tmp_path / "room.jpg").write_bytes(stage.frame("living room"))
    assert (
        json.loads(kinsight.run("ask", "What animal is this?", "--image", picture, "--json").stdout)["value"] == "cat"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", "What is this?", "--image", "absent.jpg"], "absent.jpg: No such file"),
        (["ask"], "either a question or --audio"),
        (["replay", "absent.jsonl"], "absent.jsonl: No such file"),
        (["replay", "any.jsonl", "--speed", "2"], "only with --to-broker"),
        (["enroll", __file__, "b.jpg"], "The name comes first"),
        (["enroll", "Ada", "Quill", "a.jpg"], "quotes"),
        (["init", "--host", "127.0.0.1:1884"], "no scheme and no port"),
        (["backup", "never.zip"], "Nothing is stored in"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(kinsight, arguments, message):
    run = kinsight.run(*arguments, check=False)
    assert run.returncode != 0
    assert message in run.stderr
    assert "Traceback" not in run.stderr


def test_a_damaged_store_is_named_and_left_as_it_is(kinsight):
    kinsight.run("ask", "Is the TV on?")
    damaged = kinsight.data_dir / "history.sqlite"
    damaged.write_bytes(content := b"\xff" * 100 + damaged.read_bytes()[100:])
    run = kinsight.run("serve", check=False)
    assert (run.returncode, damaged.read_bytes()) == (1, content)
    assert "is damaged" in run.stderr
    assert "kinsight restore" in run.stderr


def test_a_replay_follows_announced_devices_and_says_when_nothing_was_asked(kinsight, tmp_path):
    plug = {"name": "Living room fan", "stat_t": "fan"}
    lines = [{"t": T, "topic": "homeassistant/switch/fan/config", "payload": plug}]
    lines += [{"t": T + 1, "topic": "fan", "payload": "OFF"}, {"t": T + 2, "topic": "fan", "payload": "ON"}]
    assert "holds no question" in kinsight.run("replay", write_recording(tmp_path / "a.jsonl", lines)).stderr
    lines.append({"t": T + 3, "topic": "kinsight/ask", "payload": "When was the living room fan turned on?"})
    answer = json.loads(kinsight.run("replay", write_recording(tmp_path / "a.jsonl", lines), "--json").stdout)
    assert answer["evidence"][0]["room"] == "living room"
