"""Questions as they arrive on kinsight/ask and kinsight/ask/audio/<room>."""

import base64
import difflib
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from devices import topics
from devices.errors import InputError
from devices.events import Event, Malformed, Message, Question, Reply, SpokenQuestion
from devices.limits import MAX_MEDIA_BYTES, MAX_QUESTION_BYTES
from devices.payloads import Incoming, Route, dig
from devices.rooms import Rooms

MAX_QUESTION_CHARS = 1000
_MAX_LABEL_CHARS = 200
_MAX_KEYS = 32

Label = Annotated[str, StringConstraints(max_length=_MAX_LABEL_CHARS)]


class AskPayload(BaseModel):
    """A question as JSON. The text alone will do too."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    text: str = Field(strict=True, description=f"The question, in at most {MAX_QUESTION_CHARS} characters")
    id: Label | None = Field(default=None, description="Comes back in the answer")
    speaker: Label | None = Field(default=None, description='Who "I" is')
    room: Label | None = Field(default=None, description="Where the asker is")
    camera: Label | None = Field(default=None, description="The camera that a visual question is about")
    image: str | None = Field(default=None, description="The picture that the question is about, in base64")
    conversation: Label | None = Field(default=None, description="Ties follow-up questions together")

    @model_validator(mode="before")
    @classmethod
    def _no_misspelt_keys(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Senders may add keys of their own, but a misspelt speaker would change whom the answer is about."""
        if len(fields) > _MAX_KEYS:
            raise ValueError(f"it has more than {_MAX_KEYS} keys")
        for key in fields.keys() - cls.model_fields.keys():
            absent = cls.model_fields.keys() - fields.keys()
            if meant := difflib.get_close_matches(key[:20].lower(), absent, n=1, cutoff=0.8):
                raise ValueError(f'a key is misspelt: did you mean "{meant[0]}"?')
        return fields


def question_text(text: str) -> str:
    if len(text) > MAX_QUESTION_CHARS:
        raise InputError(f"the question is longer than {MAX_QUESTION_CHARS} characters")
    if not text.strip():
        raise InputError("the question is empty")
    return " ".join(text.split())


def _image(encoded: str) -> bytes:
    if encoded.startswith("data:"):
        encoded = encoded.partition(",")[2]
    try:
        return base64.b64decode(encoded.encode().translate(None, b" \t\r\n"), validate=True)
    except ValueError:
        raise InputError("image is not valid base64") from None


def _reply(message: Message) -> Reply:
    topic = message.response_topic or ""
    allowed = topic.startswith(topics.REPLY_PREFIX) and topics.is_publishable(topic)
    return Reply(topic=topic if allowed else None, correlation=message.correlation)


def refusal(incoming: Incoming, problem: str, *, look_for_id: bool) -> Malformed:
    """A refused question, with what its sender needs to recognise the answer."""
    id = None
    with suppress(InputError):
        id = dig(incoming.value, "id") if look_for_id else None
    return Malformed(
        problem=problem,
        at=incoming.at,
        topic=incoming.topic,
        id=str(id)[:_MAX_LABEL_CHARS] if isinstance(id, str | int) else None,
        is_question=True,
        reply=_reply(incoming.message),
    )


def routes(rooms: Rooms) -> Iterator[Route]:
    def reply_to(incoming: Incoming) -> tuple[Reply, list[Event]]:
        reply = _reply(incoming.message)
        if incoming.message.response_topic and not reply.topic:
            problem = f"a response topic must begin with {topics.REPLY_PREFIX}; the answer is on {topics.ANSWER} only"
            return reply, [Malformed(problem=problem, at=incoming.at, topic=incoming.topic)]
        return reply, []

    def typed(incoming: Incoming) -> list[Event]:
        is_json = incoming.text.startswith(("{", "["))
        asked = incoming.parse(AskPayload) if is_json else AskPayload(text=incoming.text)
        reply, warnings = reply_to(incoming)
        question = Question(
            text=question_text(asked.text),
            at=incoming.at,
            id=asked.id,
            speaker=(asked.speaker or "").strip() or None,
            room=rooms.resolve(asked.room or ""),
            camera=(asked.camera or "").strip() or None,
            image=None if asked.image is None else _image(asked.image),
            conversation=asked.conversation or None,
            reply=reply,
        )
        return [*warnings, question]

    def spoken(incoming: Incoming) -> list[Event]:
        if incoming.message.queued:  # nobody expects the house to speak up hours later
            raise InputError("it was asked while the hub was away; ask again")
        room = incoming.topic.rpartition("/")[2]
        reply, warnings = reply_to(incoming)
        reply = reply.model_copy(update={"speak_in": room or None})
        audio = incoming.message.payload
        return [*warnings, SpokenQuestion(audio=audio, room=rooms.resolve(room), at=incoming.at, reply=reply)]

    # At QoS 1 a question cannot overtake the device reports that were sent before it.
    yield Route(topics.ASK, typed, 1, MAX_QUESTION_BYTES, takes_retained=False, takes_empty=True, asks=True)
    audio_topic = topics.ASK_AUDIO.format(room="+")
    yield Route(audio_topic, spoken, 1, MAX_MEDIA_BYTES, takes_retained=False, takes_empty=True, asks=True)
