"""One line or row of a recording, in each format."""

import base64
import json
import re
from datetime import datetime
from typing import Any

from pydantic import ValidationError

from devices.errors import InputError, first_problem
from devices.events import Message
from devices.payloads import check_json_values, text_at
from devices.recordings.expectations import Expectation

CSV_COLUMNS = 6
HEX_FORMAT = "%U %r %q %x %t"
HEX_LINE = re.compile(r"(\d[\d.:TZ+-]*) ([01]) ([012]) ([0-9a-fA-F]*) (.+)", re.DOTALL)
_KEYS = {"t", "topic", "payload", "payload_b64", "retain", "qos", "response_topic", "correlation_b64", "expect"}
_YEAR_3000 = 32_503_680_000


class Truncated(InputError):
    """The recorder kept only the start of a payload."""

    def __init__(self, topic: str, kept: int, size: int) -> None:
        super().__init__(
            f"mosquitto_sub truncated a binary payload on {topic!r} to {kept} of {size} bytes, so it is skipped. "
            f"Record with `kinsight record`, or with mosquitto_sub -F '{HEX_FORMAT}'"
        )
        self.topic = topic


def _time(value: Any) -> float:
    try:
        if isinstance(value, str) and "T" in value:
            # mosquitto_sub 2.0.11 writes local time with both a Z and the real offset.
            moment = datetime.fromisoformat(re.sub(r"Z(?=[+-])", "", value))
            value = moment.timestamp() if moment.tzinfo else None
        if 0 <= (seconds := float(value)) < _YEAR_3000:
            return seconds
    except TypeError, ValueError, OverflowError:
        pass
    raise InputError("the time must be Unix time in seconds, or ISO 8601 with an offset")


def _bytes(text: str) -> bytes:
    """The bytes that the file held, even where they were not UTF-8."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise InputError("the payload holds half of a surrogate pair") from None


def _base64(text: Any, what: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except TypeError, ValueError:
        raise InputError(f"{what} is not valid base64") from None


def _message(**fields: Any) -> Message:
    try:
        message = Message(**fields)
    except ValidationError as error:
        raise InputError(first_problem(error)) from None
    if not message.topic or re.search("[\ud800-\udfff]", message.topic):
        raise InputError("the topic is empty or is not UTF-8 text")
    if message.qos not in (0, 1, 2):
        raise InputError("qos must be 0, 1 or 2")
    return message


def _payload(value: Any) -> bytes:
    if value is None or isinstance(value, str):
        return _bytes(value or "")
    return json.dumps(value).encode()


def _from_mosquitto(fields: dict[str, Any]) -> Message:
    correlation = text_at(fields, "properties.correlation-data")
    message = _message(
        topic=fields.get("topic"),
        payload=_payload(fields.get("payload")),
        at=_time(fields["tst"]),
        retain=fields.get("retain", False),
        qos=fields.get("qos", 0),
        response_topic=text_at(fields, "properties.response-topic"),
        correlation=_bytes(correlation) if correlation else None,
    )
    size = fields.get("payloadlen")
    # With %J the payload is embedded as JSON and loses its spaces, which is no truncation.
    if isinstance(fields.get("payload"), str) and isinstance(size, int) and len(message.payload) < size:
        raise Truncated(message.topic, len(message.payload), size)
    return message


def _from_own(fields: dict[str, Any]) -> Message:
    if "payload" not in fields and "payload_b64" not in fields:
        raise InputError(f"it needs payload or payload_b64; the keys are {', '.join(sorted(_KEYS))}")
    binary, correlation = fields.get("payload_b64"), fields.get("correlation_b64")
    return _message(
        topic=fields.get("topic"),
        payload=_payload(fields.get("payload")) if binary is None else _base64(binary, "payload_b64"),
        at=_time(fields.get("t")),
        retain=fields.get("retain") or False,
        qos=fields.get("qos") or 0,
        response_topic=fields.get("response_topic"),
        correlation=None if correlation is None else _base64(correlation, "correlation_b64"),
    )


def from_json(line: str, number: int) -> list[Message | Expectation]:
    check_json_values(line)
    try:
        # Not pydantic's parser: mosquitto_sub copies bytes that are not UTF-8 into its strings.
        fields = json.loads(line, strict=False)
        if not isinstance(fields, dict):
            raise InputError("each line must be a JSON object")
        if misspelt := [key for key in fields if key != "expect" and key.lower().startswith("expect")]:
            raise InputError(f'{misspelt[0][:20]!r} would go unchecked; the key is "expect"')
        items: list[Message | Expectation] = []
        if "topic" in fields or "expect" not in fields:
            items.append(_from_mosquitto(fields) if "tst" in fields else _from_own(fields))
        if "expect" in fields:
            items.append(Expectation(line=number, expected=fields["expect"]))
    except ValidationError as error:
        raise InputError(first_problem(error).replace("expected", "expect", 1)) from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"not valid JSON ({getattr(error, 'msg', error)})") from None
    return items


def from_hex(line: str) -> Message:
    if not (parts := HEX_LINE.fullmatch(line)) or len(parts[4]) % 2:
        raise InputError(f"not in the form of mosquitto_sub -F '{HEX_FORMAT}'")
    at, retain, qos, payload, topic = parts.groups()
    return _message(topic=topic, payload=bytes.fromhex(payload), at=_time(at), retain=retain == "1", qos=qos)


def from_csv(row: list[str], *, encoded: bool) -> Message:
    if len(row) != CSV_COLUMNS:
        raise InputError(f"mqtt-recorder writes {CSV_COLUMNS} columns, not {len(row)}")
    topic, payload, qos, retain, at, _delay = row
    data = _base64(payload, "the payload") if encoded else _bytes(payload)
    return _message(topic=topic, payload=data, at=_time(at), retain=retain.strip(), qos=qos)


def to_json(message: Message) -> str:
    """A line of Kinsight's own format, without the line end."""
    fields: dict[str, Any] = {"t": round(message.at, 6), "topic": message.topic}
    try:
        text = message.payload.decode()
    except UnicodeDecodeError:
        text = "\0"
    fields |= {"payload_b64": base64.b64encode(message.payload).decode()} if "\0" in text else {"payload": text}
    fields |= {"retain": message.retain, "qos": message.qos}
    if message.response_topic:
        fields["response_topic"] = message.response_topic
    if message.correlation is not None:
        fields["correlation_b64"] = base64.b64encode(message.correlation).decode()
    return json.dumps(fields)
