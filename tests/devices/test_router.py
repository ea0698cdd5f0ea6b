import base64
import json
import tracemalloc

import pytest

from devices import replies, topics
from devices.answer import Answer, Evidence
from devices.events import CameraPause, Frame, HomeAssistantStarted, Malformed, Question, Reply
from devices.filters import FilterTable
from devices.limits import MIB
from tests.devices.wire import Wire

ANSWER = Answer(text="Yes.", value="yes", certainty="certain", evidence=[Evidence(kind="change", device="lamp")])


@pytest.fixture
def wire():
    cameras = [{"name": "den", "room": "sitting room"}, {"name": "yard", "room": "yard", "topic": "cams/2"}]
    return Wire(cameras=cameras, hermes={"audio": True, "sites": {"pi": "yard"}})


def test_a_plain_question(wire):
    assert wire(topics.ASK, "\ufeff Is it\non? ") == [Question(text="Is it on?", at=100)]


def test_a_question_may_begin_with_a_quotation(wire):
    assert wire.one(topics.ASK, '"Den" is where?').text == '"Den" is where?'


def test_a_question_in_json(wire):
    image = "data:image/png;base64," + base64.encodebytes(b"\x89" * 100).decode()
    asked = wire.one(
        topics.ASK, {"text": "Who?", "id": 7, "room": "Sitting_Room", "speaker": "", "image": image, "app": 1}
    )
    assert (asked.id, asked.room, asked.speaker, asked.image) == ("7", "sitting room", None, b"\x89" * 100)


@pytest.mark.parametrize(
    ("payload", "problem"),
    [
        ("", "empty"),
        (b"\xff\xfe", "UTF-8"),
        ("{", "not valid JSON"),
        ("[]", "JSON object"),
        ({"text": 5}, "text: Input should be a valid string"),
        ({"question": "Who?"}, "text: Field required"),
        ({"text": "Who?", "image": "!!"}, "base64"),
        ({"text": "Who?", "speeker": "A"}, '"speaker"'),
        ("why " * 300, "1000 characters"),
    ],
)
def test_a_malformed_question_is_told_why(wire, payload, problem):
    refusal = wire.one(topics.ASK, payload)
    assert refusal.is_question
    assert problem in refusal.problem


def test_a_refusal_keeps_the_id_and_the_reply_topic(wire):
    refusal = wire.one(topics.ASK, {"id": "q", "text": None}, response_topic="kinsight/reply/a", correlation=b"\0")
    assert (refusal.id, refusal.reply) == ("q", Reply(topic="kinsight/reply/a", correlation=b"\0"))


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda: b"x" * 25 * MIB, "larger than 24 MiB"),
        (lambda: b'{"text":' + b"[" * 900_000, "nested too deeply"),
        (lambda: b"[" + b"[]," * 3_000_000 + b"0]", "more than 1,000,000 values"),
        (lambda: b'{"text":' + b"9" * MIB + b"}", "not valid JSON"),
    ],
)
def test_bombs_are_refused_in_little_memory(wire, make, problem):
    payload = make()
    tracemalloc.start()
    refusal = wire.one(topics.ASK, payload)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert problem in refusal.problem
    assert peak < 32 * MIB


@pytest.mark.parametrize("topic", [topics.ASK, "kinsight/ask/audio/den", "kinsight/camera/den/frame", "cams/2"])
def test_retained_questions_and_frames_are_ignored(wire, topic):
    assert wire(topic, "Who?", retain=True) == []


@pytest.mark.parametrize(
    "target", ["lock/set", "kinsight/ask", "kinsight/replyx", "kinsight/reply/#", "kinsight/reply/\0"]
)
def test_an_answer_stays_under_the_reply_prefix(wire, target):
    warning, question = wire(topics.ASK, "Who?", response_topic=target)
    assert topics.REPLY_PREFIX in warning.problem
    assert [message.topic for message in replies.answer_messages(ANSWER, question.reply)] == [topics.ANSWER]


def test_an_answer_is_never_retained_and_leaves_out_blank_evidence():
    messages = replies.answer_messages(ANSWER, Reply(topic="kinsight/reply/a", correlation=b"c"))
    assert [(one.topic, one.retain, one.correlation) for one in messages][1] == ("kinsight/reply/a", False, b"c")
    assert json.loads(messages[0].payload)["evidence"] == [{"kind": "change", "device": "lamp"}]


def test_a_spoken_question_is_answered_in_its_room(wire):
    spoken = wire.one("kinsight/ask/audio/sitting_room", b"RIFF")
    assert spoken.room == "sitting room"
    (sound,) = replies.spoken_messages(ANSWER, spoken.reply, b"WAV")
    assert (sound.topic, sound.payload) == ("kinsight/speaker/sitting_room", b"WAV")


def test_a_spoken_question_from_the_backlog_is_not_spoken_to(wire):
    refusal = wire.one("kinsight/ask/audio/den", b"RIFF", queued=True)
    assert refusal.is_question and not refusal.reply.wants_speech


def test_frames_and_pauses(wire):
    assert wire("kinsight/camera/den/frame", b"\xff") == [Frame(camera="den", image=b"\xff", at=100)]
    assert wire.one("cams/2", b"\xff").camera == "yard"
    assert wire("kinsight/camera/yard/pause", "ON", retain=True) == [CameraPause(camera="yard", paused=True, at=100)]
    assert isinstance(wire.one("kinsight/camera/yard/pause", "maybe"), Malformed)
    assert "den, yard" in wire.one("kinsight/camera/attic/frame", b"\xff").problem
    assert "cams/2" in wire.one("kinsight/camera/yard/frame", b"\xff").problem


def test_frames_come_at_qos_0_and_the_hub_does_not_hear_itself(wire):
    table = FilterTable(wire.router.subscriptions)
    assert set(table.matching("kinsight/camera/den/frame") + table.matching("cams/2")) == {0}
    for own in (topics.ANSWER, topics.STATUS, topics.ARRIVAL, "kinsight/reply/a", "kinsight/speaker/den"):
        assert table.matching(own) == []


def test_hermes_text_is_answered_with_say(wire):
    question = wire.one("hermes/asr/textCaptured", {"text": "who is here", "siteId": "pi", "sessionId": "s"})
    assert (question.room, question.spoken, question.reply.overheard) == ("yard", True, True)
    (say,) = replies.spoken_messages(ANSWER, question.reply, None)
    assert say.topic == "hermes/tts/say"
    assert {"text": "Yes.", "siteId": "pi", "sessionId": "s"}.items() <= json.loads(say.payload).items()
    assert wire("hermes/asr/textCaptured", {"text": " "}) == []
    assert not wire.one("hermes/asr/textCaptured", "{").is_question


def test_hermes_audio_is_answered_with_audio_or_else_text(wire):
    chunk = wire.one("hermes/audioServer/pi/audioFrame", b"RIFF")
    assert (chunk.site, chunk.room, chunk.reply.wants_speech) == ("pi", "yard", True)
    assert replies.spoken_messages(ANSWER, chunk.reply, b"WAV")[0].topic.startswith("hermes/audioServer/pi/playBytes/")
    assert replies.spoken_messages(ANSWER, chunk.reply, None)[0].topic == "hermes/tts/say"
    assert Wire()("hermes/audioServer/pi/audioFrame", b"RIFF") == []


def test_home_assistants_birth(wire):
    assert wire("homeassistant/status", "online") == [HomeAssistantStarted(at=100)]
    assert wire("homeassistant/status", "offline") == []


def test_an_old_retained_off_does_not_resume_a_camera(wire):
    assert wire("kinsight/camera/yard/pause", "OFF", retain=True) == []
    assert wire.one("kinsight/camera/yard/pause", "OFF").paused is False
