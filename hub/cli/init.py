"""`kinsight init`."""

from pathlib import Path
from typing import Annotated

import typer

from hub.cli.common import ConfigOption, load


def init(
    host: Annotated[str | None, typer.Option(help="The broker. Default: the configured one, or this machine.")] = None,
    port: Annotated[int | None, typer.Option(help="The broker's port.")] = None,
    username: Annotated[str | None, typer.Option(help="The login; see KINSIGHT_MQTT_PASSWORD.")] = None,
    password_file: Annotated[Path | None, typer.Option(help="A file that holds the password.")] = None,
    tls: Annotated[bool, typer.Option("--tls", help="Connect with TLS.")] = False,
    ca_file: Annotated[Path | None, typer.Option(help="The broker's certificate authority.")] = None,
    seconds: Annotated[float, typer.Option(min=0, help="How long to listen.")] = 15,
    embedded: Annotated[bool, typer.Option("--embedded", help="There is no broker: have the hub run its own.")] = False,
    config: ConfigOption = None,
) -> None:
    """Listen to the broker, and write a configuration with the cameras and devices heard.

    An existing configuration is never changed: its broker is used, and the result goes to stdout.
    """
    from pydantic import ValidationError

    from devices.discovery.survey import Survey
    from devices.errors import BusError, first_problem
    from devices.recordings.recorder import listening
    from devices.settings import MqttSettings
    from hub.config import Config
    from hub.config_file import user_config, usual_config
    from hub.errors import HubError
    from hub.integrations.starter import starter_config

    # A user's file beside the service's would take every later command to another data folder.
    path = config or usual_config() or user_config()
    exists = path.exists()
    settings = load(path) if exists else Config(mqtt=MqttSettings())
    files = {"password_file": password_file, "ca_file": ca_file}
    given = {"host": host, "port": port, "username": username, "tls": tls}
    given |= {key: str(file.absolute()) for key, file in files.items() if file}
    try:
        changes = {key: value for key, value in given.items() if value}
        mqtt = MqttSettings.model_validate(({} if host else dict(settings.mqtt)) | changes | {"embedded": embedded})
    except ValidationError as error:
        raise HubError(f"The broker's options need correcting: {first_problem(error)}.") from None
    survey = Survey(settings)
    if not embedded:
        try:
            with listening(mqtt, ["#"], seconds) as messages:
                typer.echo(f"Listening for {seconds:g} s. Switch devices now, so that quiet ones are heard.", err=True)
                for message in messages:
                    survey.hear(message)
        except BusError as error:
            raise HubError(f"{error} Name the broker with --host and --port, or use --embedded.") from error
    text = starter_config(settings.timezone, mqtt, survey.cameras, survey.devices)
    if exists:
        typer.echo(text, nl=False)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    outcome = f"{path} exists and is unchanged" if exists else f"Wrote {path}"
    typer.echo(f"Cameras heard: {len(survey.cameras)}. Devices: {len(survey.devices)}. {outcome}.", err=True)
