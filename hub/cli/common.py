"""What the commands share. Heavy imports wait until a command runs, so that `--help` is quick."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from hub.config import Config
    from hub.core import Hub
    from kg_store.graph import Graph

ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config",
        metavar="FILE",
        envvar="KINSIGHT_CONFIG",
        help="The TOML configuration. Default: kinsight.toml in the user's configuration folder, if it exists.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print each answer as one line of JSON.")]


def load(config: Path | None) -> Config:
    from hub.config import load_config

    return load_config(config)


@contextmanager
def open_graph(config: Path | None) -> Iterator[Graph]:
    from kg_store.graph import Graph

    with closing(Graph.open(load(config).data_dir)) as graph:
        yield graph


@contextmanager
def open_hub(config: Path | None) -> Iterator[Hub]:
    from hub.core import Hub
    from models.library import Library

    with open_graph(config) as graph:
        yield Hub(load(config), graph, Library())


def tell_hub(config: Path | None, topic: str, payload: bytes) -> bytes:
    """Hands a message to the running daemon, or to a hub of our own if there is none. Returns the reply."""
    from hub.daemon.control import ask_daemon

    if reply := ask_daemon(_checked_by_daemon(config) or load(config).data_dir, topic, payload):
        return reply
    from hub.commands import obey
    from hub.daemon.lock import AlreadyRunningError, in_charge_of
    from hub.inquiry import Inquiry

    with open_hub(config) as hub:
        with suppress(AlreadyRunningError), in_charge_of(hub.config.data_dir):
            hub.take_over()
        return obey(hub, topic, payload, lambda asked: Inquiry(hub, asked).answer())


def _checked_by_daemon(config: Path | None) -> Path | None:
    """The data folder, if a daemon in it finds the configuration sound. Checking it here would double the wait."""
    import json

    from hub.config_file import read_table, usual_config, usual_data_dir
    from hub.daemon.control import CHECK_CONFIG, DONE, ask_daemon
    from hub.errors import HubError

    path = config or usual_config()
    table = read_table(path) if path else {}
    with suppress(TypeError, ValueError, RuntimeError, HubError):  # `load` then says what is wrong
        named = table.get("data_dir")
        folder = path.parent / Path(named).expanduser() if path and named is not None else usual_data_dir()
        if ask_daemon(folder, CHECK_CONFIG, json.dumps(table).encode()) == DONE:
            return folder
    return None
