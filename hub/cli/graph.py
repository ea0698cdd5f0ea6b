"""The commands that read, copy and erase what is stored."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hub.cli.common import ConfigOption, load, open_graph
from hub.errors import HubError

Who = Annotated[str, typer.Argument(metavar="NAME", help="A full name, or an id from `kinsight people`.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


class ResultFormat(StrEnum):
    TSV = "tsv"
    CSV = "csv"
    JSON = "json"


def _confirm(question: str, yes: bool) -> None:
    """Asks only where somebody is there to answer."""
    if not yes and sys.stdin.isatty():
        typer.confirm(question, abort=True, err=True)


def sparql(
    query: Annotated[str, typer.Argument(help="The query, or - to read it from standard input.")],
    result_format: Annotated[ResultFormat, typer.Option("--format", help="For SELECT and ASK.")] = ResultFormat.TSV,
    config: ConfigOption = None,
) -> None:
    """Query the graph with read-only SPARQL."""
    from kg_store import sparql

    with open_graph(config) as graph:
        result = sparql.query(graph, sys.stdin.read() if query == "-" else query, load(config).zone)
        if result.graph is not None:
            typer.echo(result.graph.serialize(format="turtle"), nl=False)
        elif result.type == "ASK" and result_format != ResultFormat.JSON:
            typer.echo(str(result.askAnswer).lower())
        elif result_format == ResultFormat.TSV:
            columns = result.vars or []
            typer.echo("\t".join(columns))
            for row in result.bindings:
                typer.echo("\t".join(" ".join(row.get(column, "").split()) for column in columns))
        else:
            typer.echo(result.serialize(format=result_format.value), nl=result_format == ResultFormat.JSON)


def export(
    file: Annotated[
        Path | None,
        typer.Argument(
            help="A .zip for everything, .ttl or .nt for RDF, .nq for RDF with sources. Default: print Turtle."
        ),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Export the facts and the history, or everything with faces and pictures."""
    from kg_store import export

    with open_graph(config) as graph:
        if file is None:
            export.write_rdf(graph, typer.get_text_stream("stdout", encoding="utf-8"))
        else:
            export.export(graph, file)
            typer.echo(f"Exported to {file}.")


def backup(file: Annotated[Path, typer.Argument(help="The zip file to write.")], config: ConfigOption = None) -> None:
    """Back up the people, faces, facts and history. The hub may be running."""
    from kg_store import archive
    from kg_store.graph import FACTS_FILE

    if not ((data_dir := load(config).data_dir) / FACTS_FILE).exists():
        raise HubError(f"Nothing is stored in {data_dir}. Run this as the hub's user, with the hub's --config.")
    with open_graph(config) as graph:
        archive.backup(graph, file)
    typer.echo(f"Backed up {data_dir} to {file}.")


def restore(
    file: Annotated[Path, typer.Argument(help="A file made by `kinsight backup`.")],
    yes: Yes = False,
    config: ConfigOption = None,
) -> None:
    """Replace what is stored with a backup. The hub may be running."""
    from kg_store import archive

    data_dir = load(config).data_dir
    _confirm(f"Replace the people, faces, facts and history in {data_dir}?", yes)
    set_aside = archive.restore(file, data_dir)
    typer.echo(f"Restored {file}.")
    for damaged in set_aside:
        typer.echo(
            f"A damaged file was kept as {damaged}; delete it when all is well. Restart a running hub.", err=True
        )


def forget(name: Who, yes: Yes = False, config: ConfigOption = None) -> None:
    """Erase a person: their faces, pictures, history and facts."""
    from hub.forgetting import erase

    with open_graph(config) as graph:
        if name in graph.people.forgotten():  # an id, from an attempt that could not rewrite the files
            graph.scrub()
            typer.echo("No trace is left in the files.")
            return
        person = graph.people.require(name)
        _confirm(f"Erase {person.name} for good?", yes)
        erase(graph, load(config).data_dir, person)
    typer.echo(f"Forgot {person.name}. Earlier backups and exports, and the files that you imported, still hold them.")
