"""A broker inside the hub, for homes that have none. It speaks MQTT 3.1.1 and keeps nothing on disk."""

import asyncio
import hmac
import io
import logging
from typing import Any

from amqtt.adapters import ReaderAdapter, StreamWriterAdapter
from amqtt.broker import Broker
from amqtt.errors import AMQTTError, MQTTError, NoDataError
from amqtt.mqtt.connack import BAD_USERNAME_PASSWORD, UNACCEPTABLE_PROTOCOL_VERSION, ConnackPacket
from amqtt.mqtt.connect import ConnectPacket, ConnectVariableHeader
from amqtt.mqtt.packet import MQTTFixedHeader
from amqtt.session import Session

from devices.errors import BusError
from devices.limits import MAX_PACKET_BYTES
from devices.listener import Listener
from devices.settings import PASSWORD_VARIABLE, MqttSettings

_CONFIG = {
    "listeners": {"default": {"type": "external"}},
    "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    "session_expiry_interval": 3600,
}
_MQTT_3_1_1 = 4
_LOGIN_SECONDS = 10
_MAX_LOGIN_BYTES = 1 << 16
_DISCONNECT = b"\xe0"
_POLL_S = 0.002


class _Reader(ReaderAdapter):  # type: ignore[misc]
    """Refuses oversized packets, and can be rewound once, so that amqtt reads the CONNECT that we have checked."""

    def __init__(self, stream: asyncio.StreamReader) -> None:
        self._stream = stream
        self._login = io.BytesIO()
        self._rewound = self._refused = False
        self.session: Session | None = None

    def rewind(self) -> None:
        self._rewound = True
        self._login.seek(0)

    async def read(self, n: int = -1) -> bytes:
        if self._rewound and (data := self._login.read(n)):
            return data
        # For good, or amqtt would go on to read the packet's body as further packets.
        self._refused = self._refused or not 0 <= n <= (MAX_PACKET_BYTES if self._rewound else _MAX_LOGIN_BYTES)
        try:
            if self._refused:
                raise asyncio.IncompleteReadError(b"", None)
            data = await self._stream.readexactly(n)
        except asyncio.IncompleteReadError, OSError:
            await self._finish_deliveries()
            raise
        if data == _DISCONNECT:
            await self._finish_deliveries()
        if not self._rewound:
            self._login.write(data)
        return data

    async def _finish_deliveries(self) -> None:
        """amqtt drops the messages that it has read but not yet passed on when it learns that their sender has left."""
        await asyncio.sleep(0)  # lets the tasks that queue them start
        while self.session:
            is_last = self.session.delivered_message_queue.empty()
            await asyncio.sleep(_POLL_S)
            if is_last:
                return

    def feed_eof(self) -> None:
        self._stream.feed_eof()


class _Broker(Broker):  # type: ignore[misc]
    async def _handle_client_session(self, reader: _Reader, writer: Any, session: Session, *rest: Any) -> None:
        reader.session = session
        try:
            await super()._handle_client_session(reader, writer, session, *rest)
        finally:
            reader.session = None

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        """amqtt calls this for a new client with every filter that anybody holds, not just the client's own."""
        if any(holder is session for holder, _qos in self.subscriptions.get(subscription[0], [])):
            await super()._publish_retained_messages_for_subscription(subscription, session)


class EmbeddedBroker(Listener):
    what = "the embedded MQTT broker"
    advice = (
        "If a broker already runs there, name it under [mqtt]; otherwise set mqtt.embedded = true and another port."
    )
    max_connections = 256

    def __init__(self, settings: MqttSettings) -> None:
        super().__init__(settings.host, settings.port)
        password = settings.read_password()
        if settings.username and not password:
            raise BusError(f"The embedded broker needs a password: set mqtt.password_file or {PASSWORD_VARIABLE}.")
        self._login = f"{settings.username}\0{password}".encode() if settings.username else None
        # amqtt logs a warning or a traceback for every client that goes away.
        for name in ("amqtt", "transitions"):
            logging.getLogger(name).setLevel(logging.CRITICAL)

    async def opened(self) -> None:
        self._broker = _Broker(dict(_CONFIG))
        await self._broker.start()

    async def closing(self) -> None:
        await self._broker.shutdown()

    async def serve(self, stream: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        reader = _Reader(stream)
        try:
            refusal = await asyncio.wait_for(self._refusal(reader), _LOGIN_SECONDS)
        except AMQTTError, MQTTError, NoDataError, ValueError:
            return
        if refusal is not None:
            writer.write(ConnackPacket.build(0, refusal).to_bytes())
            await writer.drain()
            return
        reader.rewind()
        await self._broker.external_connected(reader, StreamWriterAdapter(writer), "default")

    async def _refusal(self, reader: _Reader) -> int | None:
        """Checked here because amqtt lets a client take over another's session before it looks at the password."""
        fixed = await MQTTFixedHeader.from_stream(reader)
        if fixed is None:
            raise NoDataError
        header = await ConnectVariableHeader.from_stream(reader, fixed)
        if header.proto_level != _MQTT_3_1_1:
            return int(UNACCEPTABLE_PROTOCOL_VERSION)
        given = (await ConnectPacket.from_stream(reader, fixed, header)).payload
        login = f"{given.username}\0{given.password}".encode() if given else b""
        return BAD_USERNAME_PASSWORD if self._login and not hmac.compare_digest(login, self._login) else None
