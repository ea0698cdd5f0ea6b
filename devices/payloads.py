"""Reading payloads as text or JSON, within limits."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from devices.errors import InputError, first_problem
from devices.events import Event, Message
from devices.limits import MAX_REPORT_BYTES

# Parsed JSON takes up to thirty times its size in memory, so the number of values is limited too.
MAX_JSON_VALUES = 1_000_000


def check_json_values(text: str) -> None:
    if len(text) > MAX_JSON_VALUES and sum(map(text.count, ",[{")) > MAX_JSON_VALUES:
        raise InputError(f"the JSON holds more than {MAX_JSON_VALUES:,} values")


def dig(value: Any, path: str) -> Any:
    """What a key, or a dotted path of keys, leads to; None if it leads nowhere."""
    if isinstance(value, dict) and path in value:
        return value[path]
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, path: str) -> str | None:
    found = dig(value, path)
    return found if isinstance(found, str) and found else None


class Incoming:
    """A message that is parsed at most once, however many devices share its topic."""

    def __init__(self, message: Message) -> None:
        self.message = message
        self.topic, self.at = message.topic, message.at

    @cached_property
    def text(self) -> str:
        try:
            return self.message.payload.decode("utf-8-sig").strip()
        except UnicodeDecodeError:
            raise InputError("the payload is not UTF-8 text") from None

    @cached_property
    def json(self) -> Any:
        check_json_values(self.text)
        try:
            return from_json(self.text)  # refuses nesting beyond 200 levels
        except ValueError as error:
            problem = str(error).replace("recursion limit exceeded", "nested too deeply")
            raise InputError(f"the payload is not valid JSON ({problem})") from None

    @property
    def fields(self) -> dict[str, Any]:
        if not isinstance(self.json, dict):
            raise InputError("the payload must be a JSON object")
        return self.json

    @property
    def value(self) -> Any:
        """JSON where the payload looks like it, else the text."""
        return self.json if self.text.startswith(("{", "[", '"')) else self.text

    def parse[Model: BaseModel](self, model: type[Model]) -> Model:
        try:
            return model.model_validate(self.fields)
        except ValidationError as error:
            raise InputError(first_problem(error)) from None


Decoder = Callable[[Incoming], Iterable[Event]]


class Route(NamedTuple):
    """A topic filter and what reads it."""

    topic: str
    decode: Decoder
    qos: int = 1
    max_bytes: int = MAX_REPORT_BYTES
    takes_retained: bool = True
    takes_empty: bool = False  # an empty payload usually just clears a retained one
    asks: bool = False  # somebody is waiting for an answer, even if it is a refusal
