"""Implicit knowledge from an OpenAI-compatible server. It gets text only, and no name from the household."""

import json
import re
from collections.abc import Iterable
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection

from hub.errors import HubError
from hub.knowledge.names import Mask
from hub.knowledge.settings import ServerSettings

CANDIDATES = 3
LARGEST_REPLY = 1_000_000  # bytes
LONGEST_ANSWER = 5  # words
LONGEST_EXPLANATION = 200  # characters
INSTRUCTION = (
    f"Answer the question about a picture, which the context describes. Give {CANDIDATES} different answers, best "
    "first, one on each line, in the form: answer | why. Each answer is one to three words."
)

_ANSWER = re.compile(r"\W*(?:\d[.)] \W*)?(\w(?:.*\w)?)")  # without a list's bullet or number, or emphasis


def ask_server(settings: ServerSettings, context: str, question: str, names: Iterable[str]) -> dict[str, str]:
    """Answers with their explanations, best first."""
    mask = Mask(names)
    reply = _complete(settings, mask.apply(f"context: {context}. question: {question}"))
    found: dict[str, str] = {}
    for line in reply.rpartition("</think>")[2].splitlines():
        start, bar, explanation = line.partition("|")
        answer = match[1] if bar and (match := _ANSWER.match(start)) else ""
        if 0 < len(answer.split()) <= LONGEST_ANSWER and not mask.holds_name(answer):  # a model never names anyone
            found.setdefault(answer.lower(), mask.apply(explanation.strip())[:LONGEST_EXPLANATION])
    if not found:
        raise HubError("its reply held no usable answer")
    return dict(list(found.items())[:CANDIDATES])


def _complete(settings: ServerSettings, prompt: str) -> str:
    url = settings.url
    messages = [{"role": "system", "content": INSTRUCTION}, {"role": "user", "content": prompt}]
    body = json.dumps({"model": settings.model, "messages": messages, "temperature": 0, "max_tokens": 400})
    headers = {"Content-Type": "application/json"}
    if settings.api_key:
        headers["Authorization"] = f"Bearer {settings.api_key.get_secret_value()}"
    # http.client follows no redirect and uses no proxy, so the text goes to the configured host and no other.
    kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
    try:
        with closing(kind(f"{url.host}:{url.port}", timeout=settings.timeout_s)) as connection:
            connection.request("POST", f"{(url.path or '').rstrip('/')}/chat/completions", body, headers)
            response = connection.getresponse()
            if response.status != HTTPStatus.OK:
                raise HubError(f"it replied with status {response.status}")
            return str(json.loads(response.read(LARGEST_REPLY))["choices"][0]["message"]["content"])
    except (OSError, HTTPException) as error:
        raise HubError(f"it could not be reached ({type(error).__name__})") from error
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise HubError("its reply was not a chat completion") from error
