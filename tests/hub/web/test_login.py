import unicodedata
from contextlib import closing

import pytest
from pydantic import ValidationError

from hub.errors import HubError
from hub.web.attempts import MOST_FROM_ONE, MOST_IN_ALL, WINDOW_S, Attempts
from hub.web.login import SESSION_S, Login
from hub.web.settings import WebSettings


@pytest.fixture
def login(tmp_path):
    with closing(Login(tmp_path)) as login:
        yield login


def code_of(login):
    return login.setup_link("http://localhost").partition("#")[2]


def test_the_setup_code_works_once_and_outlasts_a_restart(login):
    assert not login.claim("", "no code was made")
    code = code_of(login)
    assert code_of(login) == code
    assert not login.claim(code[:-1], "a wrong code")
    with pytest.raises(HubError, match="at least 8"):
        login.claim(code, "short")
    assert login.claim(code, "the first one")
    assert not login.claim(code, "the second one")
    assert (login.is_password("the first one"), login.is_password("the second one")) == (True, False)


def test_an_accent_counts_however_the_keyboard_sends_it(login):
    login.set_password("crème brûlée")
    assert login.is_password(unicodedata.normalize("NFD", "crème brûlée"))


def test_no_secret_is_stored_and_only_the_owner_can_read_the_files(login, tmp_path):
    code_of(login)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}
    login.set_password("open sesame")
    secrets = ["open sesame", login.issue("session", 0), login.issue("token", 0, "a script")]
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert [secret for secret in secrets if secret.encode() in stored] == []


def test_sessions_expire_and_tokens_do_not(login):
    session, token = login.issue("session", 0), login.issue("token", 0, "a script")
    assert login.admits("session", session, SESSION_S - 1)
    assert not login.admits("session", session, SESSION_S)
    assert login.admits("token", token, 100 * SESSION_S)
    assert not login.admits("token", session, 0)


def test_guesses_are_limited_for_each_address_and_in_all():
    attempts = Attempts()
    assert [attempts.begin("a", 0) for _ in range(MOST_FROM_ONE)] == [0] * MOST_FROM_ONE
    assert attempts.begin("a", 10) == WINDOW_S - 10
    assert not any(attempts.begin(f"other {number}", 20) for number in range(MOST_IN_ALL - MOST_FROM_ONE))
    assert attempts.begin("yet another", 20) == WINDOW_S - 20
    assert attempts.begin("a", WINDOW_S) == 0


@pytest.mark.parametrize(
    ("settings", "url"),
    [
        ({}, "http://127.0.0.1:8470"),
        ({"host": "::1"}, "http://[::1]:8470"),
        ({"host": "0.0.0.0", "hostnames": ["hub.home.arpa"], "cert_file": "a.pem"}, "https://hub.home.arpa:8470"),
    ],
)
def test_the_address_that_is_announced(settings, url):
    assert WebSettings(**settings).url == url


@pytest.mark.parametrize("name", ["https://hub.home.arpa", "hub.home.arpa:8470"])
def test_a_host_name_that_could_never_match_is_refused(name):
    with pytest.raises(ValidationError, match="no scheme and no port"):
        WebSettings(hostnames=[name])
