"""`kinsight doctor`."""

from typing import Annotated

import typer

from hub.cli.common import ConfigOption, load


def doctor(
    listen: Annotated[float, typer.Option(metavar="SECONDS", min=0, help="How long to wait for frames.")] = 10,
    config: ConfigOption = None,
) -> None:
    """Check the installation, and say how to fix what is wrong."""
    from hub.doctor import examine

    verdicts = set()
    for area, finding in examine(load(config), listen):
        verdicts.add(finding.verdict)
        print(f"{finding.verdict:8} {area:12} {finding.text}", flush=True)
    if "problem" in verdicts:
        raise typer.Exit(1)
