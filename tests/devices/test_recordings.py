import base64
import json
import signal
import subprocess
import sys
import time
import tracemalloc
from xml.etree import ElementTree

import pytest

from devices.answer import Answer
from devices.errors import InputError
from devices.recordings import lines
from devices.recordings.expectations import Checker, Expectation
from devices.recordings.player import broker_at, play
from devices.recordings.reader import read_recording
from devices.settings import PASSWORD_VARIABLE
from tests.devices.wire import message
from tests.support import Probe, wait_until

JPEG = b"\xff\xd8\xff\xe0\x00\x10JFIF" + bytes(range(256)) * 700
TEXTS = [("a/den lamp", b"open"), ("a/json", b'{"state": "ON",\n "who": "Zo\xc3\xab"}'), ("a/empty", b"")]
LINE = '{"t": 1.5, "topic": "a", "payload": "ON"}'


def pairs(messages):
    return [(one.topic, one.payload) for one in messages]


def recorded_by(command, mosquitto, file, traffic, stdout=None):
    """Runs a real recorder; a retained message shows when it has subscribed."""
    with Probe(mosquitto.port) as probe:
        probe.publish("a/first", "1", retain=True)
        with subprocess.Popen(command, stdout=stdout, stderr=subprocess.DEVNULL) as recorder:
            try:
                wait_until(lambda: file.exists() and b"a/first" in file.read_bytes())
                for topic, payload in [*traffic, ("a/last", b"2")]:
                    probe.publish(topic, payload)
                wait_until(lambda: b"a/last" in file.read_bytes())
            finally:
                recorder.send_signal(signal.SIGTERM)
    warnings = []
    first, *messages, _last = read_recording(file, warnings.append)
    assert first.retain and abs(first.at - time.time()) < 300
    return pairs(messages), warnings


def mosquitto_sub(mosquitto, tmp_path, form, traffic):
    command = ["mosquitto_sub", "-h", "127.0.0.1", "-p", str(mosquitto.port), "-t", "a/#", "-q", "1", "-F", form]
    with (file := tmp_path / "capture").open("wb") as output:
        return recorded_by(command, mosquitto, file, traffic, output)


def test_mosquitto_sub_in_hex(mosquitto, tmp_path):
    traffic = [*TEXTS, ("a/frame", JPEG)]
    assert mosquitto_sub(mosquitto, tmp_path, lines.HEX_FORMAT, traffic) == (traffic, [])


def test_mosquitto_sub_in_json_truncates_pictures_and_is_found_out(mosquitto, tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "EST5")
    read, warnings = mosquitto_sub(mosquitto, tmp_path, "%j", [("a/frame", JPEG), *TEXTS, ("a/frame", JPEG)])
    assert read == TEXTS
    assert f"truncated a binary payload on 'a/frame' to 4 of {len(JPEG)} bytes" in warnings[0]
    assert "2 truncated messages" in warnings[1]


def test_mosquitto_sub_with_embedded_json(mosquitto, tmp_path):
    [(_, payload)], warnings = mosquitto_sub(mosquitto, tmp_path, "%J", [("a/json", b'{"state":   "ON"}')])
    assert (json.loads(payload), warnings) == ({"state": "ON"}, [])


@pytest.mark.parametrize(
    ("options", "traffic"),
    [([], TEXTS), (["--encode_b64"], [*TEXTS, ("a/frame", JPEG)])],
    ids=["text", "base64"],
)
def test_mqtt_recorder(mosquitto, tmp_path, options, traffic):
    pytest.importorskip("mqtt_recorder")
    file = tmp_path / "capture.csv"
    address = ["--host", "127.0.0.1", "--port", str(mosquitto.port)]
    command = [sys.executable, "-m", "mqtt_recorder", *address, "--mode", "record", "--file", file, *options]
    assert recorded_by(command, mosquitto, file, traffic) == (traffic, [])


@pytest.fixture
def read(tmp_path):
    def from_text(text, encoding="utf-8"):
        (file := tmp_path / "recording").write_bytes(text.encode(encoding))
        return list(read_recording(file))

    return from_text


def test_words_that_happen_to_be_base64_stay_words(read):
    rows = "".join(f"a,{word},0,False,1.5,0\n" for word in ("open", "true", "1024"))
    assert [one.payload for one in read(rows)] == [b"open", b"true", b"1024"]


@pytest.mark.parametrize(
    "line", [LINE, "1.500000000 0 0 4F4e a", "a,ON,0,FALSE,1.5,0", "a;ON;0;False;1.5;0;", "a\tON\t0\t0\t1.5\t0"]
)
@pytest.mark.parametrize("shape", ["{0}\n{0}", "\ufeff{0}\r\n\r\n{0}\r\n", "# a note\n \n{0}\r{0}\r"])
def test_files_as_people_save_them(read, line, shape):
    assert read(shape.format(line)) == [message("a", "ON", at=1.5)] * 2


@pytest.mark.parametrize("tst", [3600, "1970-01-01T03:00:00.000000Z+0200", "1970-01-01T02:00:00.000000+0100"])
def test_each_of_mosquittos_timestamps(read, tst):
    assert read(json.dumps({"tst": tst, "topic": "a", "retain": 0, "payloadlen": 0, "payload": None}))[0].at == 3600


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('{"t": 1, "topic": "a", "payl', "not valid JSON.*recorder was killed"),
        ('{"topic": "a", "payload": ""}', "Unix time"),
        ('{"t": 1800000000000, "topic": "a", "payload": ""}', "Unix time in seconds"),
        ('{"t": 1, "topic": "a", "payload_b64": "!"}', "base64"),
        ('{"t": 1, "topic": "a", "Payload": "ON"}', "needs payload"),
        ('{"t": 1, "topic": "a", "payload": "", "expected": {}}', 'the key is "expect"'),
        ('{"expect": {"valeu": "on"}}', "expect.valeu"),
        ('{"expect": {"id": "q"}}', "at least one"),
        ('{"a":' * 100_000, "nested too deeply"),
    ],
    ids=range(9),
)
def test_a_bad_line_is_named(read, line, problem):
    with pytest.raises(InputError, match=f"line 2: .*{problem}"):
        read(f"{LINE}\n{line}")


def test_other_files_are_explained(read, tmp_path):
    with pytest.raises(InputError, match="not a recording"):
        read("a/lamp ON\n")
    with pytest.raises(InputError, match="UTF-16"):
        read(LINE, "utf-16")
    with pytest.raises(InputError, match="No such file"):
        next(read_recording(tmp_path / "absent"))


@pytest.mark.parametrize(
    "line", [lines.to_json(message("a", JPEG)), f"a,{base64.b64encode(JPEG).decode()},0,False,1,0"], ids=["json", "csv"]
)
def test_a_recording_is_streamed(tmp_path, line):
    (file := tmp_path / "long").write_text(f"{line}\n" * 100)
    tracemalloc.start()
    count = sum(one.payload == JPEG for one in read_recording(file))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 100
    assert peak < file.stat().st_size / 4


def test_expectations_give_a_diff_and_junit(read, tmp_path):
    asked = {"t": 1, "topic": "kinsight/ask", "payload": "Who?"}
    recording = [
        {"expect": {"id": "q", "text_contains": "probably"}},
        asked | {"expect": {"people": ["Bo", "Ada"], "certainty": ["likely", "possible"]}},
        {"expect": {"value": None}},
        {"t": 2, "topic": "lamp", "payload": "ON", "expect": {"value": "Ada, Bo"}},
        {"expect": {"id": "never", "value": 3}},
    ]
    answer = Answer(
        id="q", question="Who?\0", text="Probably <them>.", value="Ada, Bo", people=["Ada", "Bo"], certainty="possible"
    )
    checker = Checker()
    for item in read("\n".join(map(json.dumps, recording))):
        if isinstance(item, Expectation):
            checker.check(item)
        else:
            checker.saw([answer] if item.topic == "kinsight/ask" else [])
    assert not checker.finish()
    assert '- value: null\n+ value: "Ada, Bo"\n  said: Probably <them>.' in checker.report()
    assert checker.report().endswith("2 of 5 answers as expected.")
    checker.write_junit(tmp_path / "junit.xml", "den")
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), len(suite.findall("testcase/failure"))) == ("5", "3", 3)


def test_playing_to_a_broker_keeps_order_and_pace_and_leaves_out_the_hubs_own(mosquitto):
    sent = [message("a", str(n), at=n, qos=n % 2) for n in range(50)]
    own = [message(topic, "x") for topic in ("kinsight/status", "kinsight/answer", "$SYS/x")]
    with Probe(mosquitto.port, ["#"]) as probe:
        began = time.monotonic()
        assert play([*own, *sent], f"127.0.0.1:{mosquitto.port}", speed=100) == 50
        assert time.monotonic() - began >= 0.49
        assert pairs(probe.inbox.get(timeout=30) for _ in sent) == pairs(sent)


def test_a_named_broker_never_gets_the_hubs_password(monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, "the hub's")
    settings = broker_at("mqtts://tester@127.0.0.1")
    assert (settings.port, settings.tls, settings.read_password()) == (8883, True, "")
    assert broker_at("mqtt://tester:a%40b@127.0.0.1:1").read_password() == "a@b"
    for address in ("", "http://127.0.0.1", "ssl://127.0.0.1:8883", "127.0.0.1:port"):
        with pytest.raises(InputError, match="Name the broker"):
            broker_at(address)
