"""`init`, `record`, `camera` and `asyncapi`, run as a user runs them."""

import json
import re
import subprocess
from pathlib import Path

import cv2
import jsonschema
import numpy as np
import pytest

from bench.rig import KINSIGHT
from devices.asyncapi import CHANNELS
from devices.recordings.reader import read_recording
from hub import config_file
from hub.cli.init import init
from hub.config import load_config
from tests.devices.test_discovery import LIGHT, listed
from tests.devices.test_protocols import changed, notify
from tests.support import Daemon, Probe, free_port, wait_until

REFERENCE = Path(__file__).parents[3] / "docs" / "mqtt.md"


@pytest.fixture
def hub(tmp_path, mosquitto):
    return Daemon(tmp_path, mosquitto.port, 'cameras = [{ name = "den", room = "den" }]')


@pytest.fixture
def probe(mosquitto):
    with Probe(mosquitto.port, ["kinsight/camera/+/frame"]) as client:
        yield client


def kinsight(*arguments):
    return subprocess.run([*KINSIGHT, *map(str, arguments)], capture_output=True, encoding="utf-8")


def test_init_writes_a_configuration_that_loads(mosquitto, probe, tmp_path):
    traffic = {
        "zigbee2mqtt/bridge/devices": json.dumps([listed('odd "]\\ 💡', LIGHT)]),
        "homeassistant/switch/pump/config": json.dumps({"name": "Pump", "stat_t": "pond", "pl_on": "RUN"}),
        "tele/toaster/LWT": "Online",
        "stat/toaster/POWER": "ON",
        "shelly-1/events/rpc": json.dumps(notify(output=True)),
        "shellies/relay-2/relay/1": "on",
        "ha/events": json.dumps(changed("on")),
        "ha/lock/shed/state": "locked",
        "attic/fan": "OFF",
        "attic/fan/set": "OFF",
        "den/heater": "ON",
        "weather": "{broken",
        "frigate/drive/detect/state": "ON",
        "kinsight/camera/den/frame": b"\xff\xd8\xff\xe0",
    }
    for topic, payload in traffic.items():
        probe.publish(topic, payload, retain=True)
    file = tmp_path / "new" / "kinsight.toml"
    assert kinsight("init", "--port", mosquitto.port, "--seconds", 2, "--config", file).returncode == 0
    config = load_config(file)
    assert [camera.name for camera in config.cameras] == ["den", "drive"]
    assert {device.name: device.protocol for device in config.devices} == {
        'odd "]\\ 💡': "zigbee2mqtt",
        "Pump": "plain",
        "toaster": "tasmota",
        "shelly 1": "shelly",
        "relay 2 switch 1": "shelly",
        "den": "homeassistant",
        "shed": "statestream",
        "attic fan": "plain",
        "den heater": "plain",
    }
    assert {device.name: device.room for device in config.devices if device.room} == {"den heater": "den"}
    file.write_text(edited := file.read_text(encoding="utf-8") + "# my own note\n", encoding="utf-8")
    again = kinsight("init", "--seconds", 1, "--config", file)
    assert "[mqtt]" in again.stdout and file.read_text(encoding="utf-8") == edited


def test_init_without_a_broker(tmp_path):
    file = tmp_path / "kinsight.toml"
    refused = kinsight("init", "--port", free_port(), "--config", file)
    assert refused.returncode and "--embedded" in refused.stderr and not file.exists()
    kinsight("init", "--embedded", "--config", file)
    assert load_config(file).mqtt.embedded


def test_record_keeps_binary_payloads_private_and_never_overwrites(hub, probe, tmp_path):
    file = tmp_path / "evening.jsonl"
    probe.publish("lamp", "ON", retain=True)
    with subprocess.Popen([*KINSIGHT, "record", file, "--config", hub.config]) as recorder:
        try:
            wait_until(lambda: file.exists() and file.read_text())
            probe.publish("kinsight/worker/gallery", "faces")
            probe.publish("frame", b"\xff\x00")
            wait_until(lambda: "frame" in file.read_text())
        finally:
            recorder.terminate()
    assert (recorder.returncode, file.stat().st_mode & 0o777) == (0, 0o600)
    hub.run("record", file, "--count", 1)
    recorded = [(one.payload, one.retain) for one in read_recording(file)]
    assert recorded == [(b"ON", True), (b"\xff\x00", False), (b"ON", True)]
    assert "not a recording" in hub.run("record", hub.config, check=False).stderr
    assert "not a topic filter" in hub.run("record", file, "--topic", "a#", check=False).stderr


@pytest.fixture
def video(tmp_path):
    writer = cv2.VideoWriter(str(path := tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 20, (640, 480))
    for shade in range(0, 200, 20):
        writer.write(np.full((480, 640, 3), shade, np.uint8))
    writer.release()
    return path


def test_camera_thins_out_and_scales_a_video(hub, probe, video):
    assert "Published 2 frames" in hub.run("camera", "den", video, "--fps", 4, "--width", 320).stderr
    frames = [cv2.imdecode(np.frombuffer(probe.wait_for("kinsight/camera/den/frame"), np.uint8), 1) for _ in range(2)]
    assert [(frame.shape, round(frame.mean(), -1)) for frame in frames] == [((240, 320, 3), 0), ((240, 320, 3), 100)]


def test_a_paused_camera_publishes_nothing(hub, probe, video):
    probe.publish("kinsight/camera/den/pause", "ON", retain=True)
    assert "Published 0 frames" in hub.run("camera", "den", video, "--fps", 4).stderr


def test_camera_explains_mistakes_without_showing_a_password(hub, video):
    assert "configured are: den" in hub.run("camera", "attic", video, check=False).stderr
    assert "not a video" in hub.run("camera", "den", hub.config, check=False).stderr
    refused = hub.run("camera", "den", f"rtsp://me:sesame@127.0.0.1:{free_port()}/sesame", check=False)
    assert "Cannot open the camera rtsp://127.0.0.1" in refused.stderr and "sesame" not in refused.stderr


def test_the_topic_reference_is_complete_and_its_examples_fit_the_asyncapi_schemas(hub):
    document, reference = json.loads(hub.run("asyncapi").stdout), REFERENCE.read_text(encoding="utf-8")
    for schema in document["components"]["schemas"].values():
        jsonschema.Draft7Validator.check_schema(schema)
    by_address = {re.sub(r"\{(\w+)\}", r"<\1>", one["address"]): one for one in document["channels"].values()}
    assert len(by_address) == len(CHANNELS) and [topic for topic in by_address if f"`{topic}`" not in reference] == []
    examples = re.findall(r"### `(\S+)`\n(?:(?!###).)*?```json\n(.*?)```", reference, re.DOTALL)
    assert len(examples) >= 5
    for topic, example in examples:
        schema = by_address[topic]["messages"]["json"]["payload"] | {"components": document["components"]}
        jsonschema.Draft7Validator(schema).validate(json.loads(example))


def test_init_does_not_hide_the_services_configuration_behind_one_of_the_users(tmp_path, monkeypatch, capsys):
    (system := tmp_path / "system.toml").write_text('data_dir = "data"')
    monkeypatch.setattr(config_file, "SYSTEM_CONFIG", system)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    init(embedded=True)
    assert "[mqtt]" in capsys.readouterr().out
    assert load_config(None).data_dir == tmp_path / "data"
