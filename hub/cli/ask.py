"""`kinsight ask`."""

import base64
import json
from pathlib import Path
from typing import Annotated

import typer

from hub.cli.common import ConfigOption, JsonOption, tell_hub
from hub.errors import HubError


def ask(
    text: Annotated[str | None, typer.Argument(help="The question.", show_default=False)] = None,
    image: Annotated[Path | None, typer.Option(metavar="FILE", help="A picture that the question is about.")] = None,
    audio: Annotated[Path | None, typer.Option(metavar="FILE", help="A spoken question, as a WAV file.")] = None,
    speaker: Annotated[str | None, typer.Option(metavar="NAME", help='Who "I" is.')] = None,
    room: Annotated[str | None, typer.Option(metavar="NAME", help="Where the asker is.")] = None,
    camera: Annotated[str | None, typer.Option(metavar="NAME", help="The camera to look through.")] = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Ask one question, whether or not the hub is running."""
    from devices import topics

    if (text is None) == (audio is None):
        raise typer.BadParameter("give either a question or --audio")
    if audio and (image or speaker or camera):
        raise typer.BadParameter("--audio goes only with --room")
    if audio:
        topic, payload = topics.ASK_AUDIO.format(room=topics.level(room) if room else ""), _read(audio)
    else:
        picture = base64.b64encode(_read(image)).decode() if image else None
        fields = {"text": text, "image": picture, "speaker": speaker, "room": room, "camera": camera}
        topic, payload = topics.ASK, json.dumps(fields | {"conversation": "terminal"}).encode()
    answer = tell_hub(config, topic, payload)
    print(answer.decode() if as_json else json.loads(answer)["text"])


def _read(path: Path) -> bytes:
    from devices.limits import MAX_MEDIA_BYTES, MIB

    with path.open("rb") as file:
        content = file.read(MAX_MEDIA_BYTES + 1)
    if len(content) > MAX_MEDIA_BYTES:
        raise HubError(f"{path} is larger than {MAX_MEDIA_BYTES // MIB} MiB. Make it smaller.")
    return content
