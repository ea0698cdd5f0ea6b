"""The household's password, its sessions and its API tokens. None of them is stored in a usable form."""

import hashlib
import hmac
import secrets
import threading
import unicodedata
from pathlib import Path
from typing import Literal, NamedTuple

from hub.errors import HubError
from kg_store.database import Database
from kg_store.files import private_file

LOGIN_FILE = "web.sqlite"
SETUP_FILE = "setup-link.txt"
SHORTEST_PASSWORD = 8
SESSION_S = 30 * 86_400

_SCHEMA = """
CREATE TABLE password (salt BLOB NOT NULL, hash BLOB NOT NULL);
CREATE TABLE pass (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE, kind TEXT NOT NULL,
    label TEXT NOT NULL, created REAL NOT NULL)
"""

PassKind = Literal["session", "token"]


class Token(NamedTuple):
    id: int
    label: str
    created: float


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()


class Login:
    """Nothing is cached, so a reset from the command line reaches a running hub at once."""

    def __init__(self, data_dir: Path) -> None:
        self._database = Database(data_dir / LOGIN_FILE, _SCHEMA)
        self.setup_file = data_dir / SETUP_FILE
        self._hashing = threading.Lock()  # each hash takes 32 MiB

    def close(self) -> None:
        self._database.close()

    @property
    def has_password(self) -> bool:
        return bool(self._database.value("SELECT 1 FROM password"))

    def setup_link(self, url: str) -> str:
        """The link that sets the first password. Its code follows a #, so browsers never send it in an address."""
        link = f"{url}/login#{self._setup_code() or secrets.token_urlsafe(24)}"
        with private_file(self.setup_file) as draft:
            draft.write_text(link + "\n")
        return link

    def _setup_code(self) -> str:
        try:
            return self.setup_file.read_text().partition("#")[2].strip()
        except FileNotFoundError:
            return ""

    def claim(self, code: str, password: str) -> bool:
        """Sets the first password, for whoever has the set-up link."""
        with self._database.transaction():
            expected = self._setup_code()
            if self.has_password or not expected or not hmac.compare_digest(_digest(code), _digest(expected)):
                return False
            self.set_password(password)
        return True

    def set_password(self, password: str) -> None:
        """Ends every session."""
        if len(password) < SHORTEST_PASSWORD:
            raise HubError(f"The password needs at least {SHORTEST_PASSWORD} characters.")
        salt = secrets.token_bytes(16)
        with self._database.transaction():
            self._database.execute("DELETE FROM password")
            self._database.execute("DELETE FROM pass WHERE kind = 'session'")
            self._database.insert("password", salt=salt, hash=self._hash(password, salt))
        self.setup_file.unlink(missing_ok=True)

    def is_password(self, password: str) -> bool:
        stored = self._database.rows("SELECT salt, hash FROM password")
        return any(hmac.compare_digest(self._hash(password, salt), hashed) for salt, hashed in stored)

    def _hash(self, password: str, salt: bytes) -> bytes:
        typed = unicodedata.normalize("NFKC", password).encode()  # keyboards differ in how they send accents
        with self._hashing:
            return hashlib.scrypt(typed, salt=salt, n=2**15, r=8, p=3, maxmem=64 << 20)

    def reset(self) -> None:
        """Back to the first start: no password, no session, no token."""
        with self._database.transaction():
            self._database.execute("DELETE FROM password")
            self._database.execute("DELETE FROM pass")
        self.setup_file.unlink(missing_ok=True)

    def issue(self, kind: PassKind, now: float, label: str = "") -> str:
        secret = secrets.token_urlsafe(32)
        with self._database.transaction():
            self._database.execute("DELETE FROM pass WHERE kind = 'session' AND created < ?", (now - SESSION_S,))
            self._database.insert("pass", digest=_digest(secret), kind=kind, label=label, created=now)
        return secret

    def admits(self, kind: PassKind, secret: str, now: float) -> bool:
        created = self._database.value(
            "SELECT created FROM pass WHERE digest = ? AND kind = ?", (_digest(secret), kind)
        )
        return created is not None and (kind == "token" or now - created < SESSION_S)

    def end_session(self, secret: str) -> None:
        self._database.execute("DELETE FROM pass WHERE digest = ?", (_digest(secret),))

    def tokens(self) -> list[Token]:
        return [Token(*row) for row in self._database.rows("SELECT id, label, created FROM pass WHERE kind = 'token'")]

    def revoke(self, token: int) -> None:
        self._database.execute("DELETE FROM pass WHERE id = ? AND kind = 'token'", (token,))
