"""Writing everything out, in open formats and in constant memory."""

import json
import zipfile
from collections.abc import Iterator
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from kg_store.archive import EXPORTED_GRAPH, add_taught
from kg_store.errors import StoreError
from kg_store.files import private_file
from kg_store.graph import Graph
from kg_store.history.triples import history_triples
from kg_store.quads import LINK, Triple
from kg_store.vocabulary import HISTORY, iri

_PICTURES = (
    "SELECT 'frames/' || id || '-' || strftime('%Y%m%dT%H%M%SZ', at, 'unixepoch'), jpeg FROM frame",
    "SELECT 'sightings/' || presence, jpeg FROM thumbnail",
    "SELECT 'sightings/' || presence || '-face', crop FROM seen_face",
)


def _statements(graph: Graph, with_sources: bool) -> Iterator[tuple[Triple, str]]:
    sql = "SELECT s, p, o, type, name FROM quad JOIN source ON id = source"
    for *triple, source in graph.quads.database.stream(sql if with_sources else f"{sql} GROUP BY s, p, o, type"):
        yield Triple(*triple), source
    yield from ((triple, HISTORY) for triple in history_triples(graph.history.database, None, None, None))


def _object(triple: Triple) -> str:
    if triple.type == LINK:
        return f"<{triple.o}>"
    text = json.dumps(triple.o, ensure_ascii=False)  # JSON's escapes are all valid in N-Triples
    return text + (f"^^<{triple.type}>" if ":" in triple.type else triple.type)


def write_rdf(graph: Graph, output: TextIO, with_sources: bool = False) -> None:
    """The stated facts and the history as N-Triples, which is also Turtle; with their sources, as N-Quads."""
    for triple, source in _statements(graph, with_sources):
        named_graph = f" <{iri('source', source)}>" if with_sources else ""
        output.write(f"<{triple.s}> <{triple.p}> {_object(triple)}{named_graph} .\n")
    output.flush()


def export(graph: Graph, path: Path) -> None:
    """Writes RDF (.ttl, .nt, .nq), or a .zip of the N-Quads and every face and picture."""
    suffix = path.suffix.lower()
    if suffix not in (".zip", ".ttl", ".nt", ".nq"):
        raise StoreError(f"Cannot tell which format {path.name} should have. End its name in .zip, .ttl, .nt or .nq.")
    with private_file(path) as draft:
        if suffix == ".zip":
            _write_archive(graph, draft)
        else:
            with draft.open("w", encoding="utf-8") as output:
                write_rdf(graph, output, with_sources=suffix == ".nq")


def _write_archive(graph: Graph, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with TextIOWrapper(archive.open(EXPORTED_GRAPH, "w", force_zip64=True), "utf-8") as output:
            write_rdf(graph, output, with_sources=True)
        faces = "SELECT 'faces/' || person || iif(negative, '/not-', '/') || id, crop FROM face"
        for database, sql in [(graph.quads.database, faces), *((graph.history.database, sql) for sql in _PICTURES)]:
            for name, picture in database.stream(sql):
                archive.writestr(name + (".png" if picture.startswith(b"\x89PNG") else ".jpg"), picture)
        add_taught(graph, archive, path.parent)
