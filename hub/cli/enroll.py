"""`kinsight enroll`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from hub.cli.common import ConfigOption, open_hub
from hub.errors import HubError


def enroll(
    name: Annotated[str, typer.Argument(help="The person's full name.")],
    photos: Annotated[list[Path], typer.Argument(help="Photos, or folders of them. Five varied ones are plenty.")],
    config: ConfigOption = None,
) -> None:
    """Teach the hub a person's face, creating the person if they are new."""
    _check_name(name, photos[0])
    with open_hub(config) as hub:
        enrolment = hub.perception.enrol(name, _read(photos))
    for photo, reason in enrolment.rejected:
        _skipped(photo, reason)
    if enrolment.person is None:
        raise HubError(f"No photo was usable, so {name} was not enrolled.")
    typer.echo(f"Enrolled {enrolment.person.name} from {enrolment.added} photo{'s' * (enrolment.added != 1)}.")
    if enrolment.warning:
        typer.echo(enrolment.warning, err=True)


def _check_name(name: str, first_photo: Path) -> None:
    """Either slip would enrol the face under a wrong name."""
    if Path(name).suffix and os.path.isfile(name):  # noqa: PTH113 - Path.is_file raises for a long name
        raise HubError(f'{name} is a file. The name comes first: kinsight enroll "Full Name" PHOTO...')
    if not first_photo.suffix and len(first_photo.parts) == 1 and not first_photo.exists():
        raise HubError(f'There is no photo {first_photo}. If that is part of the name, put the whole name in "quotes".')


def _read(paths: list[Path]) -> Iterator[tuple[str, bytes]]:
    from hub.perception.images import MAX_BYTES

    for path in paths:
        for file in sorted(filter(Path.is_file, path.glob("[!.]*"))) if path.is_dir() else [path]:
            try:
                with file.open("rb") as stream:
                    yield str(file), stream.read(MAX_BYTES + 1)
            except OSError as error:
                _skipped(str(file), f"{error.strerror}.")


def _skipped(photo: str, reason: str) -> None:
    typer.echo(f"Skipped {photo}: {reason}", err=True)
