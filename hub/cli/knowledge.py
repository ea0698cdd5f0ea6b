"""`kinsight knowledge`: teach things and pets, and import Wikidata entries."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hub.cli.common import ConfigOption, load

if TYPE_CHECKING:
    from hub.knowledge.store import KnowledgeBase

app = typer.Typer(help="Teach your own things and pets, and import world knowledge.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="What the household calls it.")]
Files = Annotated[list[Path], typer.Argument(exists=True, dir_okay=False)]


def _base(config: Path | None) -> KnowledgeBase:
    from hub.knowledge.store import KnowledgeBase

    return KnowledgeBase(load(config).data_dir)


@app.command()
def teach(
    name: Name,
    photos: Files,
    kind: Annotated[str, typer.Option(help="What it is, such as dog or drill. Default: what the photo shows.")] = "",
    description: Annotated[str, typer.Option(help="A few words about it, shown with the evidence.")] = "",
    config: ConfigOption = None,
) -> None:
    """Teach a pet or thing from photos of it, so that answers use its name. Run it again to add photos."""
    from hub.errors import HubError
    from hub.knowledge import things
    from hub.perception.images import decode_image
    from models.library import Library

    images = []
    for photo in photos:
        try:
            images.append(decode_image(photo.read_bytes(), longest=things.PHOTO_SIDE))
        except HubError as error:
            raise HubError(f"{photo}: {error}") from error
    base = _base(config)
    thing = things.teach(Library(), base, name, images, kind, description)
    typer.echo(f"{thing.name} ({thing.kind}): {len(base.examples(thing))} photo(s)")


@app.command()
def forget(name: Name, config: ConfigOption = None) -> None:
    """Forget a taught pet or thing."""
    from hub.errors import HubError

    if not _base(config).forget(" ".join(name.split())):
        raise HubError(f"Nothing called {name!r} has been taught. `kinsight knowledge list` shows what has.")
    typer.echo(f"Forgot {name}.")


@app.command("list")
def list_knowledge(config: ConfigOption = None) -> None:
    """Show what has been taught and imported."""
    base = _base(config)
    for thing in base.things():
        typer.echo(f"{thing.name} ({thing.kind}): {len(base.examples(thing))} photo(s). {thing.description}".strip())
    typer.echo(f"Imported entries: {len(base.imported().entries):,}")


@app.command("import")
def import_entries(files: Files, config: ConfigOption = None) -> None:
    """Import Wikidata labels and descriptions (CSV, TSV, JSON or JSON Lines). Run it again to resume."""
    from rich.console import Console
    from rich.progress import Progress

    from hub.knowledge import wikidata
    from models.knowledge.matcher import Matcher
    from models.library import Library

    base, library = _base(config), Library()
    entries = [entry for file in files for entry in wikidata.read_entries(file)]
    new = wikidata.new_entries(base, entries)
    library.ensure(Matcher)
    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("Indexing", total=len(new))
        wikidata.index(library, base, new, lambda count: progress.advance(task, count))
    typer.echo(f"Imported {len(new):,} entries; {len(entries) - len(new):,} were there already.")


@app.command()
def clear(config: ConfigOption = None) -> None:
    """Remove the imported entries. Taught things and the general base stay."""
    typer.echo(f"Removed {_base(config).clear_entries():,} entries.")
