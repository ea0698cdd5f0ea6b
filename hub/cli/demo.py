"""`kinsight demo`."""

import secrets
import time
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from hub.cli.common import ConfigOption, load

if TYPE_CHECKING:
    from hub.core import Hub

_NOTICE = """\
This household is staged. Its camera frames are pasted together from public-domain photos that
scikit-image and matplotlib ship, and each person is enrolled from a mirror image of her photo.
The broker, the models and every answer are real.
"""
_INVITATION = """
Open {url} and log in with the password {password}
The past week, the calendar and the birthdays are invented. Nothing is kept: Ctrl+C ends the demo."""
_BUILDING = "\nBuilding the models for speech and world knowledge, so that the hub needs no network. Ctrl+C skips this."


def demo(
    web: Annotated[bool, typer.Option("--web", help="Keep the household up, to explore on the web page.")] = False,
    config: ConfigOption = None,
) -> None:
    """Play a staged household through a real hub."""
    from hub.core import Hub
    from hub.daemon.serving import serving, wait_for_stop_signal
    from hub.demo.household import demo_config, move_in
    from hub.demo.past import invent_past
    from hub.demo.play import Evening
    from hub.demo.stage import Stage
    from hub.web.login import Login
    from kg_store.graph import Graph
    from models.library import Library
    from models.objects import ObjectDetector

    own, library = load(config), Library(packaged_weights=True)
    print(_NOTICE, flush=True)
    library.ensure(ObjectDetector)
    stage = library.get(Stage)
    with TemporaryDirectory(prefix="kinsight-demo-") as folder, Graph.open(Path(folder)) as graph:
        hub = Hub(demo_config(own, Path(folder), web), graph, library)
        move_in(hub, stage)
        if web:
            invent_past(hub, time.time())
            with closing(Login(Path(folder))) as login:
                login.set_password(password := secrets.token_hex(6))
        with serving(hub) as daemon:
            daemon.bus.wait_connected()
            evening = Evening(hub, stage, lambda line: print(line, flush=True))
            with evening.bus:
                evening.play()
                _build_the_rest(hub)
                if web:
                    with evening.going_on():
                        print(_INVITATION.format(url=hub.config.web.url, password=password), flush=True)
                        wait_for_stop_signal()


def _build_the_rest(hub: Hub) -> None:
    from hub.daemon.serving import prepare
    from models.catalogue import all_models

    if not all(model.recipe.optional or hub.library.is_built(model) for model in all_models()):
        typer.echo(_BUILDING, err=True)
        with suppress(KeyboardInterrupt):
            prepare(hub)
