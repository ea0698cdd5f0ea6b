"""The socket in the data folder through which `kinsight ask` reaches the running daemon.

A request is a topic, a line end and a payload, as they would go over MQTT; the reply is the answer's JSON.
The topic `CHECK_CONFIG` takes a configuration as JSON instead.
"""

import os
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hub.errors import HubError

SOCKET_NAME = "control.sock"
CHECK_CONFIG = "config"
DONE, REFUSED = b"ok", b"refused"
MAX_REQUEST_BYTES = 64 << 20
_LONGEST_ADDRESS = 100


@contextmanager
def _address(data_dir: Path) -> Iterator[str]:
    if len(os.fsencode(path := data_dir / SOCKET_NAME)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    folder = os.open(data_dir, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{SOCKET_NAME}"
    finally:
        os.close(folder)


def ask_daemon(data_dir: Path, topic: str, payload: bytes) -> bytes | None:
    """None if no daemon is running."""
    with socket.socket(socket.AF_UNIX) as channel:
        try:
            with _address(data_dir) as address:
                channel.connect(address)
        except FileNotFoundError, ConnectionRefusedError:
            return None
        except OSError as error:
            raise HubError(f"Cannot reach the hub in {data_dir}: {error.strerror}.") from error
        channel.sendall(b"%s\n%s" % (topic.encode(), payload))
        channel.shutdown(socket.SHUT_WR)
        with channel.makefile("rb") as reply:
            if answer := reply.read():
                return answer
    raise HubError("The hub stopped before it answered. Ask again.")


@contextmanager
def control_socket(data_dir: Path, answer: Callable[[str, bytes], bytes]) -> Iterator[None]:
    class Request(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            topic, _, payload = self.rfile.read(MAX_REQUEST_BYTES).partition(b"\n")
            if topic:
                self.wfile.write(answer(topic.decode(), payload))

    path = data_dir / SOCKET_NAME
    path.unlink(missing_ok=True)
    with _address(data_dir) as address:
        server = socketserver.ThreadingUnixStreamServer(address, Request)
    path.chmod(0o600)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, name="control", daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
        path.unlink(missing_ok=True)
