"""Setting up a paho client from the settings, and putting its failures into words."""

import socket
import ssl

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from devices.errors import BusError
from devices.events import Message
from devices.limits import MAX_PACKET_BYTES
from devices.settings import MqttSettings

KEEPALIVE_SECONDS = 30
SESSION_SECONDS = 7 * 24 * 3600
MAX_UNACKNOWLEDGED = 1000


def _tls_context(settings: MqttSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")  # never prompt
    except OSError as error:
        files = ", ".join(str(file) for file in (settings.ca_file, settings.cert_file, settings.key_file) if file)
        raise BusError(f"Cannot load the TLS files ({files}): {error}. They must be readable PEM files.") from error
    return context


def new_client(settings: MqttSettings, client_id: str, *, v5: bool, persistent: bool, will: Message | None) -> Client:
    """A client that connects on `reconnect()`, and never by itself."""
    client = Client(
        CallbackAPIVersion.VERSION2,
        client_id,
        clean_session=None if v5 else not persistent,
        protocol=MQTTProtocolVersion.MQTTv5 if v5 else MQTTProtocolVersion.MQTTv311,
        reconnect_on_failure=False,
        manual_ack=persistent,
    )
    if settings.username:
        client.username_pw_set(settings.username, settings.read_password())
    if settings.uses_tls:
        client.tls_set_context(_tls_context(settings))
    if will:
        client.will_set(will.topic, will.payload, will.qos, will.retain)
    # Nagle's algorithm would hold each small packet back for 40 ms.
    client.on_socket_open = lambda _client, _data, link: set_tcp_option(link, socket.TCP_NODELAY)
    address = (settings.connect_host, settings.port, KEEPALIVE_SECONDS)
    if v5:
        limits = {"MaximumPacketSize": MAX_PACKET_BYTES, "ReceiveMaximum": MAX_UNACKNOWLEDGED}
        asked = properties(PacketTypes.CONNECT, SessionExpiryInterval=SESSION_SECONDS if persistent else 0, **limits)
        client.connect_async(*address, clean_start=not persistent, properties=asked)
    else:
        client.connect_async(*address)
    return client


def set_tcp_option(link: object, option: int) -> None:
    if isinstance(link, socket.socket):
        link.setsockopt(socket.IPPROTO_TCP, option, 1)


def properties(packet_type: int, **values: object) -> Properties:
    made = Properties(packet_type)  # type: ignore[no-untyped-call]
    for name, value in values.items():
        if value is not None:
            setattr(made, name, value)
    return made


def received(raw: MQTTMessage, at: float, *, queued: bool, connection: int) -> Message:
    return Message(
        topic=raw.topic,
        payload=raw.payload,
        at=at,
        retain=raw.retain,
        qos=raw.qos,
        dup=raw.dup,
        mid=raw.mid,
        queued=queued,
        connection=connection,
        response_topic=getattr(raw.properties, "ResponseTopic", None),
        correlation=getattr(raw.properties, "CorrelationData", None),
    )


def _broker(settings: MqttSettings) -> str:
    return f"MQTT broker at {settings.connect_host}:{settings.port}"


def explain_error(settings: MqttSettings, error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"Cannot trust the {_broker(settings)}: {error.verify_message}. "
            "Set mqtt.ca_file to its authority, and mqtt.host to the name in its certificate."
        )
    if settings.uses_tls and isinstance(error, ssl.SSLError | ConnectionResetError):
        return f"TLS with the {_broker(settings)} failed ({error}). Check that this port speaks TLS."
    if settings.embedded:
        return f"Cannot reach the embedded {_broker(settings)} ({error}). It runs inside `kinsight serve`; start that."
    return f"Cannot reach the {_broker(settings)} ({error}). Check that it is running, and mqtt.host and mqtt.port."


def explain_refusal(settings: MqttSettings, reason: str | None) -> str:
    if reason is None:
        return (
            f"The {_broker(settings)} did not complete the connection. "
            'Check whether it needs TLS (mqtt.tls), a client certificate, or mqtt.version = "3.1.1".'
        )
    if reason in ("Not authorized", "Bad user name or password"):
        return f"The {_broker(settings)} refused the login ({reason}). Check mqtt.username and the password."
    return f"The {_broker(settings)} refused the connection: {reason}."
