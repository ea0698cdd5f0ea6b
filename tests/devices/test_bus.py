"""Against real brokers: Mosquitto, and the embedded one."""

import queue
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack

import pytest

from devices import outbox, replies
from devices.broker import EmbeddedBroker
from devices.bus import Bus
from devices.errors import BusError
from devices.settings import PASSWORD_VARIABLE, MqttSettings
from tests.devices.wire import message
from tests.support import Mosquitto, Probe, free_port, wait_until

VERSIONS = pytest.mark.parametrize("version", ["5", "3.1.1"])


class Listener(Bus):
    """A bus with a lasting session, as the hub's is."""

    def __init__(self, port, subscriptions=None, acks=True, **settings):
        self.inbox, self.connects = queue.Queue(), queue.Queue()

        def keep(arrived):
            if arrived.payload == b"raise":
                raise RuntimeError("a fault in the hub")
            if acks:
                self.ack(arrived)
            self.inbox.put(arrived)

        wanted, settings = subscriptions or {"a/#": 1}, MqttSettings(port=port, **settings)
        super().__init__(settings, "hub", wanted, keep, self.connects.put, persistent=True, will=replies.OFFLINE)

    def take(self, count=1):
        return [self.inbox.get(timeout=30) for _ in range(count)]


def payloads(messages):
    return [one.payload.decode() for one in messages]


@pytest.fixture
def probe(mosquitto):
    with Probe(mosquitto.port) as client:
        yield client


@VERSIONS
def test_overlapping_subscriptions_deliver_once(mosquitto, probe, version):
    with Listener(mosquitto.port, {"a/+/c": 1, "a/b/+": 0, "a/b/c": 1}, version=version) as bus:
        probe.publish("a/b/c", "1")
        probe.publish("a/b/c", "2")
        assert [(one.payload, one.qos, one.queued) for one in bus.take(2)] == [(b"1", 1, False), (b"2", 1, False)]


@VERSIONS
def test_the_backlog_is_marked_and_comes_before_retained_values(mosquitto, probe, version):
    with Listener(mosquitto.port, version=version):
        pass
    for n in range(100):
        probe.publish("a/b", str(n))
    probe.publish("a/b", "newest", qos=0, retain=True)
    probe.publish("elsewhere", "so that the broker has the last one")
    with Listener(mosquitto.port, version=version) as bus:
        *backlog, retained = bus.take(101)
        assert payloads(backlog) == [str(n) for n in range(100)]
        assert all(one.queued for one in backlog)
        assert (retained.payload, retained.retain, retained.queued) == (b"newest", True, False)
        assert bus.connects.get(timeout=30) is True


@VERSIONS
def test_an_acknowledgement_waits_for_earlier_ones(mosquitto, probe, version):
    with Listener(mosquitto.port, acks=False, version=version) as bus:
        for payload in "123":
            probe.publish("a/b", payload)
        first, second, third = bus.take(3)
        bus.ack(third)
        bus.ack(first)
    with Listener(mosquitto.port, version=version) as bus:
        again = bus.take(2)
        assert payloads(again) == ["2", "3"]
        assert (again[0].dup, again[0].mid) == (True, second.mid)


def test_the_backlog_ends_though_an_acl_drops_the_marker(mosquitto, tmp_path):
    (tmp_path / "acl").write_text("topic readwrite a/#\n")
    with Mosquitto(tmp_path, f"allow_anonymous true\nacl_file {tmp_path / 'acl'}\n") as broker:
        with Listener(broker.port):
            pass
        with Listener(broker.port) as bus:
            bus.publish(message("a/b", "live", qos=1))
            assert not bus.take()[0].queued


def test_it_subscribes_again_after_a_broker_restart(mosquitto):
    with Listener(mosquitto.port) as bus:
        bus.connects.get(timeout=30)
        mosquitto.kill()
        wait_until(lambda: not bus.connected)
        assert not bus.publish(message("a/b", "dropped"))
        mosquitto.start()
        assert bus.connects.get(timeout=30) is False
        bus.publish(message("a/b", "back"))
        assert payloads(bus.take()) == ["back"]


def test_subscriptions_can_be_replaced(mosquitto, probe):
    probe.publish("b", "kept", retain=True)
    with Listener(mosquitto.port) as bus:
        bus.subscribe({"b": 1})
        assert payloads(bus.take()) == ["kept"]


def test_a_failing_callback_does_not_stop_the_bus(mosquitto, probe):
    with Listener(mosquitto.port, version="3.1.1") as bus:
        for payload in ["raise"] * 25 + ["fine"]:
            probe.publish("a/b", payload)
        assert payloads(bus.take()) == ["fine"]


def test_offline_is_published_on_a_crash_and_on_a_stop(mosquitto, probe):
    with Listener(mosquitto.port) as bus:
        bus.connects.get(timeout=30)
        bus._client.socket().shutdown(socket.SHUT_RDWR)
        assert probe.wait_for("kinsight/status", seconds=30) == b"offline"
        bus.connects.get(timeout=30)
    assert probe.wait_for("kinsight/status", seconds=30) == b"offline"


def test_response_topic_and_correlation_data_travel(mosquitto):
    with Listener(mosquitto.port) as bus:
        bus.publish(message("a/b", "?", response_topic="kinsight/reply/me", correlation=b"\0\xff"))
        (arrived,) = bus.take()
        assert (arrived.response_topic, arrived.correlation) == ("kinsight/reply/me", b"\0\xff")


def test_a_stalled_broker_does_not_fill_the_memory(mosquitto):
    with Bus(MqttSettings(port=mosquitto.port)) as bus:
        mosquitto.process.send_signal(signal.SIGSTOP)
        taken = sum(bus.publish(message("a", bytes(1 << 20))) for _ in range(100))
        mosquitto.kill()
    assert outbox.MAX_BYTES >> 20 <= taken < 60


def test_an_unreachable_broker_is_named():
    port = free_port()
    with pytest.raises(BusError, match=f"Cannot reach the MQTT broker at 127.0.0.1:{port}"), Listener(port):
        pass


@VERSIONS
def test_passwords(mosquitto, tmp_path, monkeypatch, version):
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "users", "hub", "sésame"], check=True)
    (tmp_path / "secret").write_bytes("\ufeffsésame\r\n".encode())
    with Mosquitto(tmp_path, f"password_file {tmp_path / 'users'}\n") as broker:
        login = {"username": "hub", "version": version}
        with pytest.raises(BusError, match="refused the login"), Listener(broker.port, password="wrong", **login):
            pass
        with Listener(broker.port, password_file=tmp_path / "secret", **login) as bus:
            assert bus.connected
        monkeypatch.setenv(PASSWORD_VARIABLE, "sésame")
        with Listener(broker.port, **login) as bus:
            assert bus.connected


@pytest.mark.skipif(not shutil.which("openssl"), reason="OpenSSL is not installed")
def test_tls_verifies_the_broker(mosquitto, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert]
    subprocess.run(["openssl", *request.split(), *names], check=True, capture_output=True)
    with Mosquitto(tmp_path, f"allow_anonymous true\ncertfile {cert}\nkeyfile {key}\n") as broker:
        with Listener(broker.port, ca_file=cert) as bus:
            bus.publish(message("a/b", bytes(300_000)))
            assert len(bus.take()[0].payload) == 300_000
        for settings, problem in [({"tls": True}, "Cannot trust"), ({}, "needs TLS"), ({"ca_file": key}, "TLS files")]:
            with pytest.raises(BusError, match=problem), Listener(broker.port, **settings):
                pass


@pytest.fixture
def embedded():
    with ExitStack() as stack:

        def start(**login):
            port = free_port()
            stack.enter_context(EmbeddedBroker(MqttSettings(embedded=True, port=port, **login)))
            return port

        yield start


def test_the_embedded_broker_keeps_order_and_a_v5_client_falls_back(embedded):
    port = embedded()
    with Listener(port) as bus, Probe(port) as probe:
        assert not bus.v5
        probe.publish("a/frame", bytes(2_000_000), qos=0)
        for n in range(200):
            probe.client.publish("a/b", str(n), qos=1)
        frame, *rest = bus.take(201)
        assert (len(frame.payload), payloads(rest)) == (2_000_000, [str(n) for n in range(200)])


@pytest.mark.parametrize("farewell", [b"\xe0\x00", b""])
@pytest.mark.parametrize("count", [1, 2, 3, 300])
def test_the_embedded_broker_passes_on_what_came_with_a_clients_last_bytes(embedded, count, farewell):
    port, texts = embedded(), [f"{n:03}" for n in range(count)]
    with Listener(port) as bus:
        with socket.create_connection(("127.0.0.1", port)) as client:
            client.sendall(b"\x10\x0d\x00\x04MQTT\x04\x02\x00\x3c\x00\x01c")
            client.recv(4)
            client.sendall(b"".join(b"\x30\x08\x00\x03a/b" + text.encode() for text in texts) + farewell)
        assert payloads(bus.take(count)) == texts


def test_the_embedded_broker_loses_nothing_from_a_client_that_leaves_at_once(embedded, mosquitto):
    port = embedded()
    with Listener(port) as bus:
        lines = "".join(f"{n}\n" for n in range(50))
        subprocess.run(
            ["mosquitto_pub", "-h", "127.0.0.1", "-p", str(port), "-t", "a/b", "-l"], input=lines.encode(), check=True
        )
        subprocess.run(["mosquitto_pub", "-h", "127.0.0.1", "-p", str(port), "-t", "a/b", "-m", "last"], check=True)
        assert payloads(bus.take(51)) == [*lines.split(), "last"]


def test_the_embedded_broker_sends_retained_messages_only_to_their_subscribers(embedded):
    port = embedded()
    with Listener(port) as bus:
        bus.publish(message("a/private", "x", qos=1, retain=True))
        bus.publish(message("b", "wanted", qos=1, retain=True))
        bus.flush()
        with Probe(port, ["b"]) as probe:
            assert probe.inbox.get(timeout=30).topic == "b"


def test_a_wrong_password_cannot_take_over_a_session_of_the_embedded_broker(embedded):
    port = embedded(username="hub", password="right")
    with Listener(port, username="hub", password="right", embedded=True) as bus:
        for login in ({"username": "hub", "password": "wrong"}, {}):
            with pytest.raises(BusError, match="refused the login"), Listener(port, **login):
                pass
        bus.publish(message("a/b", "still here"))
        assert (payloads(bus.take()), bus.connects.qsize()) == (["still here"], 1)


def test_the_embedded_broker_drops_an_oversized_packet_unread(embedded):
    with socket.create_connection(("127.0.0.1", embedded()), timeout=30) as client:
        client.sendall(b"\x10\x0d\x00\x04MQTT\x04\x02\x00\x3c\x00\x01x")
        assert client.recv(4) == b"\x20\x02\x00\x00"
        client.sendall(b"\x30\xff\xff\xff\x7f\x00\x01a")
        assert client.recv(4) == b""


def test_a_taken_port_is_explained(mosquitto):
    with pytest.raises(BusError, match=r"already in use.*\[mqtt\]"):
        EmbeddedBroker(MqttSettings(embedded=True, port=mosquitto.port)).start()
