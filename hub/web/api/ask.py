"""Questions. They are read, queued and answered by the code that serves MQTT."""

import time
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from pydantic import BaseModel, Field

from devices import topics
from devices.answer import Answer
from devices.events import Malformed, Message, Question
from devices.questions import AskPayload
from hub.web.pictures import Picture, behind
from hub.web.site import TheSite

routes = APIRouter(tags=["ask"])


class Answered(BaseModel):
    answer: Answer = Field(description="As on kinsight/answer, where it is published too")
    picture: Picture | None = Field(description="The frame or photo that the answer rests on, if it is still there")


class Transcript(BaseModel):
    text: str


async def _payload(request: Request) -> bytes:
    return await request.body()


Payload = Annotated[bytes, Depends(_payload)]


def _takes(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


@routes.post("/ask", openapi_extra=_takes("application/json", AskPayload.model_json_schema()))
def ask(
    site: TheSite,
    payload: Payload,
    spoken: Annotated[bool, Query(description="The text is a transcript, so allow for misheard words")] = False,
) -> Answered:
    """Takes what kinsight/ask takes."""
    (asked,) = site.hub.household.requests.decode(Message(topic=topics.ASK, payload=payload, at=time.time()))
    if isinstance(asked, Malformed):
        raise HTTPException(422, f"I can't take that question: {asked.problem}.")
    assert isinstance(asked, Question)
    answer = site.daemon.desk.ask(asked.model_copy(update={"spoken": spoken}))
    return Answered(answer=answer, picture=behind(site, answer, asked.image, asked.at))


@routes.post("/transcribe", openapi_extra=_takes("audio/wav", {"type": "string", "format": "binary"}))
def transcribe(site: TheSite, payload: Payload) -> Transcript:
    """The words of one spoken question in a WAV file."""
    with site.model_turn:
        text = site.hub.voice.transcribe(payload, site.hub.questions.vocabulary())
    if text is None:
        raise HTTPException(422, "Sorry, I didn't catch that. Speak a little closer to the microphone.")
    return Transcript(text=text)
