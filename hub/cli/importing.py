"""`kinsight import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hub.cli.common import ConfigOption, load, open_graph
from hub.errors import HubError

if TYPE_CHECKING:
    from hub.importing import Importing
    from kg_store.importers.importer import Report


def import_files(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, or folders of them.")],
    remove: Annotated[bool, typer.Option("--remove", help="Take back what these files gave.")] = False,
    config: ConfigOption = None,
) -> None:
    """Import contacts (.vcf), calendars (.ics), photos, RDF and profiles (.toml)."""
    from hub.importing import Importing, files_in
    from models.library import Library

    files = list(files_in(paths))
    if not files and not remove:
        raise HubError("There are no contacts, calendars, photos, RDF or profiles in there.")
    with open_graph(config) as graph:
        importing = Importing(graph, Library(), load(config).faces)
        if remove:
            for path in paths:
                removed = importing.take_back(path)
                typer.echo("\n".join(f"{source}: removed" for source in removed) or f"{path}: nothing came from it")
            return
        reports = {file: report for file in files if (report := _import(importing, file))}
        for folder in filter(Path.is_dir, paths):
            for source in importing.take_back_missing(folder):
                typer.echo(f"{source}: removed, as the file is gone")
        for photo, names in importing.recognise([file for file, report in reports.items() if report.photos]):
            if names:
                typer.echo(f"{photo}: recognised {', '.join(names)}")
    if not reports or not all(path in reports or path.is_dir() for path in paths):
        raise typer.Exit(1)


def _import(importing: Importing, file: Path) -> Report | None:
    try:
        report = importing.file(file)
    except HubError as refusal:
        typer.echo(refusal, err=True)
        return None
    typer.echo(f"{file}: {_summary(report)}")
    for problem in report.problems:
        typer.echo(f"{file}: {problem}", err=True)
    return report


def _summary(report: Report) -> str:
    counts = (
        (report.photos, "photo", "photos"),
        (report.people, "person", "people"),
        (report.events, "event", "events"),
        (report.facts, "fact", "facts"),
    )
    summary = ", ".join(f"{count} {one if count == 1 else many}" for count, one, many in counts if count)
    return (summary or "nothing in it") + ("" if report.changed else " (unchanged)")
