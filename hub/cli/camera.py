"""`kinsight camera`, `pause` and `resume`."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from hub.cli.common import ConfigOption, load, tell_hub

Camera = Annotated[str, typer.Argument(help="The camera's name in the hub's configuration.")]
_SOURCE_HELP = "A USB camera's number or device, an rtsp:// address, a video, a picture or a folder of pictures."


def camera(
    name: Camera,
    source: Annotated[str, typer.Argument(envvar="KINSIGHT_CAMERA_SOURCE", help=_SOURCE_HELP)],
    fps: Annotated[float, typer.Option(min=0.01, max=30, help="Frames a second.")] = 2,
    width: Annotated[int, typer.Option(min=64, help="Wider frames are scaled down to this.")] = 1280,
    loop: Annotated[bool, typer.Option("--loop", help="Play a file again and again.")] = False,
    config: ConfigOption = None,
) -> None:
    """Publish a camera or a file as frames, until Ctrl-C."""
    from devices import topics
    from devices.bus import Bus
    from devices.cameras import is_pause
    from devices.capture import frames
    from devices.events import Message

    settings = load(config)
    if settings.cameras or not topics.is_level(name):
        chosen = settings.camera(name)
        name, topic = chosen.name, chosen.frame_topic
    else:  # on a machine of its own, the configuration may name only the broker
        topic = topics.FRAME.format(camera=name)
    paused = False

    def on_pause(message: Message) -> None:
        nonlocal paused
        if (wanted := is_pause(message.payload.decode(errors="replace"))) is not None:
            paused = wanted

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sent = 0
    with suppress(KeyboardInterrupt), Bus(settings.mqtt, None, {topics.PAUSE.format(camera=name): 0}, on_pause) as bus:
        typer.echo(f"Publishing on {topic}; stop with Ctrl-C.", err=True)
        for frame in frames(source, fps=fps, width=width, loop=loop):
            # A frame is dropped, not queued, while the last one is still on its way.
            if not paused and bus.flush(0.5 / fps):
                sent += bus.publish(Message(topic=topic, payload=frame))
    typer.echo(f"Published {sent} frames.", err=True)


def pause(camera: Camera, config: ConfigOption = None) -> None:
    """Have the hub ignore a camera until it is resumed, also after a restart."""
    typer.echo(f"{_switch(camera, b'pause', config)} is paused.")


def resume(camera: Camera, config: ConfigOption = None) -> None:
    """Have the hub use a paused camera again."""
    typer.echo(f"{_switch(camera, b'resume', config)} is no longer paused.")


def _switch(typed: str, word: bytes, config: Path | None) -> str:
    from devices import topics

    name = load(config).camera(typed).name
    tell_hub(config, topics.PAUSE.format(camera=name), word)
    return name
