import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from hub.errors import HubError
from hub.knowledge.names import Mask
from hub.knowledge.server import ask_server
from hub.knowledge.settings import KnowledgeSettings, ServerSettings
from tests.coco import photo
from tests.support import free_port

NAMES = ["Zoë O'Hara-Marsh", "Björn Åkesson"]


def completion(text):
    return json.dumps({"choices": [{"message": {"content": text}}]}).encode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, self.headers["Authorization"], json.loads(body)))
        status, reply = self.server.reply
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(reply)


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.requests = []
        mock.settings = ServerSettings(url=f"http://127.0.0.1:{mock.server_port}/v1/", model="tiny", api_key="key")
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        yield mock
        mock.shutdown()


def test_it_is_off_by_default():
    assert KnowledgeSettings().server is None


def test_names_are_masked_however_they_are_typed():
    masked = Mask(NAMES).apply("Does ZOE like bjorns hat, or Zoë's? Ask Mr Akesson-Marsh.")
    assert masked == "Does NAME_1 like NAME_2 hat, or NAME_1's? Ask Mr NAME_3-NAME_4."


def test_the_server_gets_nameless_text_and_its_answer_counts(ask, server):
    server.reply = 200, completion("1. **Acacia** | They browse tall trees.")
    answer = ask(photo("giraffe"), "What would Zoe feed this animal?", NAMES, server=server.settings)
    [(path, authorization, request)] = server.requests
    prompt = request["messages"][-1]["content"]
    assert (path, authorization, request["model"]) == ("/v1/chat/completions", "Bearer key", "tiny")
    assert "giraffe" in prompt
    assert prompt.endswith("question: What would NAME_1 feed this animal?")
    assert len(json.dumps(request)) < 1000
    assert answer.candidates[0].text == "acacia"
    assert answer.evidence[-1].detail == "acacia: They browse tall trees."


def test_the_server_cannot_name_anyone(server):
    server.reply = 200, completion("Björn | a guess\nNAME_1 | as given\n20 years | typical")
    assert ask_server(server.settings, "", "", NAMES) == {"20 years": "typical"}


def test_long_rules_and_blank_lines_in_a_reply_are_passed_over(server):
    server.reply = 200, completion("\n" * 5000 + "-" * 5000 + "\n---|---\n- 7 days | a week")
    assert ask_server(server.settings, "", "", []) == {"7 days": "a week"}


@pytest.mark.parametrize(
    "reply", [(500, b""), (307, b""), (200, b"<html>"), (200, b'{"choices": []}'), (200, completion("Hello!"))]
)
def test_a_bad_reply_is_an_error_and_no_redirect_is_followed(server, reply):
    server.reply = reply
    with pytest.raises(HubError):
        ask_server(server.settings, "", "", [])
    assert len(server.requests) == 1


def test_without_the_server_the_local_models_answer(ask, caplog):
    gone = ServerSettings(url=f"http://127.0.0.1:{free_port()}/v1", model="tiny")
    assert ask(photo("giraffe"), "What does this animal mostly eat?", server=gone).candidates
    assert "could not be reached" in caplog.text
    assert "animal" not in caplog.text
