"""`kinsight replay`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hub.cli.common import ConfigOption, JsonOption, load


def replay(
    file: Annotated[Path, typer.Argument(help="From `kinsight record`, mosquitto_sub or mqtt-recorder.")],
    as_json: JsonOption = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Report expected answers as JUnit XML.")] = None,
    to_broker: Annotated[
        str | None, typer.Option(metavar="HOST[:PORT]", help="Publish the recording to this broker instead.")
    ] = None,
    speed: Annotated[
        float | None, typer.Option(help="With --to-broker: how many times faster than recorded; 0 for no pauses.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Play a recording on a throwaway copy of the household."""
    from devices.recordings.reader import read_recording

    if to_broker is None:
        if speed is not None:
            raise typer.BadParameter("--speed goes only with --to-broker")
        _rehearse(file, as_json, junit, config)
        return
    if as_json or junit:
        raise typer.BadParameter("--to-broker only publishes, so there are no answers for --json or --junit")
    from devices.recordings.player import play

    count = play(read_recording(file), to_broker, 1.0 if speed is None else speed)
    print(f"Published {count} messages.")


def _rehearse(file: Path, as_json: bool, junit: Path | None, config: Path | None) -> None:
    from devices.events import Message
    from devices.recordings.expectations import Checker
    from devices.recordings.reader import read_recording
    from hub.core import Hub
    from hub.replay import Replay
    from kg_store.graph import Graph
    from models.library import Library

    settings, checker = load(config), Checker()
    answered = False
    with Graph.rehearsal(settings.data_dir) as graph:
        player = Replay(Hub(settings, graph, Library()))
        for item in read_recording(file):
            if not isinstance(item, Message):
                checker.check(item)
                continue
            checker.saw(answers := player.play(item))
            for answer in answers:
                answered = True
                print(answer.model_dump_json() if as_json else f"{answer.question}\n  {answer.text}", flush=True)
    if not answered:
        print(
            f"{file} holds no question. Only those asked over MQTT, as on kinsight/ask, are recorded.", file=sys.stderr
        )
    as_expected = checker.finish()
    if report := checker.report():
        print(report, file=sys.stderr if as_json else sys.stdout)
    if junit:
        checker.write_junit(junit, file.name)
    if not as_expected:
        raise typer.Exit(1)
