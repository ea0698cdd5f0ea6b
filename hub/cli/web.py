"""The commands for the web page and its API."""

import json
import time
from contextlib import closing
from typing import Annotated

import typer

from hub.cli.common import ConfigOption, load

app = typer.Typer(help="Manage the web page's login.", no_args_is_help=True)


def openapi(config: ConfigOption = None) -> None:
    """Print the web API's OpenAPI document."""
    from hub.web.app import create_app

    print(json.dumps(create_app(None).openapi(), indent=2))


@app.command()
def reset_password(config: ConfigOption = None) -> None:
    """Remove the password, all sessions and all tokens, and print a link that sets a new password."""
    from hub.web.login import Login

    settings = load(config)
    with closing(Login(settings.data_dir)) as login:
        login.reset()
        typer.echo("Open this link while the hub runs. It works once.", err=True)
        typer.echo(login.setup_link(settings.web.url))


@app.command()
def token(label: Annotated[str, typer.Argument(help="What will use it.")], config: ConfigOption = None) -> None:
    """Print a new token for the JSON API. Revoke it on the page, under Privacy."""
    from hub.web.login import Login

    with closing(Login(load(config).data_dir)) as login:
        typer.echo(login.issue("token", time.time(), label))
