"""The `kinsight` command."""

import logging
import sys
from io import TextIOWrapper
from pkgutil import resolve_name
from typing import cast

import typer

_COMMANDS = {
    "demo": "demo:demo",
    "init": "init:init",
    "serve": "serve:serve",
    "worker": "worker:worker",
    "ask": "ask:ask",
    "record": "record:record",
    "replay": "replay:replay",
    "camera": "camera:camera",
    "enroll": "enroll:enroll",
    "import": "importing:import_files",
    "people": "people:app",
    "forget": "graph:forget",
    "pause": "camera:pause",
    "resume": "camera:resume",
    "sparql": "graph:sparql",
    "export": "graph:export",
    "backup": "graph:backup",
    "restore": "graph:restore",
    "knowledge": "knowledge:app",
    "models": "models:app",
    "train": "training:app",
    "evaluate": "evaluate:evaluate",
    "web": "web:app",
    "doctor": "doctor:doctor",
    "openapi": "web:openapi",
    "bench": "bench:bench",
    "asyncapi": "asyncapi:asyncapi",
}


def _app(asked: str) -> typer.Typer:
    """Has only the command that was asked for, if there is one of that name."""
    # Plain help, because importing rich would double the time that `--help` takes.
    app = typer.Typer(
        name="kinsight",
        help="A home hub that answers personal and visual questions over MQTT, offline.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)  # or an only command would lose its name
    for name in [asked] if asked in _COMMANDS else _COMMANDS:
        command = resolve_name(f"hub.cli.{_COMMANDS[name]}")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    from hub.faults import EXPLAINED, RepeatFilter

    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="replace")  # whatever the locale
    handler = logging.StreamHandler()
    handler.addFilter(RepeatFilter())
    logging.basicConfig(format="%(message)s", handlers=[handler])
    for package in ("hub", "devices", "kg_store", "models"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        _app("".join(sys.argv[1:2]))(prog_name="kinsight")
    except EXPLAINED as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
