"""Importing files and folders, with the faces that they name."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from hub.errors import HubError
from hub.perception.settings import PerceptionSettings
from kg_store.errors import StorageError, StoreError
from kg_store.graph import Graph
from kg_store.importers.entries import NamedFace
from kg_store.importers.importer import MAX_FILE_BYTES, SUFFIXES, Importer, Report
from kg_store.importers.tagged import is_photo
from kg_store.photos import photo_id
from models.errors import ModelError
from models.library import Library

if TYPE_CHECKING:
    from hub.perception.faces import FaceReader

LONGEST_SIDE_PX = 2400
# What photo programs and NAS boxes keep beside the photos: previews, and deleted files.
_NOT_THE_USERS = (".", "@", "#recycle", "$RECYCLE")


def files_in(paths: Iterable[Path]) -> Iterator[Path]:
    """The files given, and those of a known kind under the folders given."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for file in sorted(path.rglob("*")):
            hidden = any(part.startswith(_NOT_THE_USERS) for part in file.relative_to(path).parts)
            if file.suffix.lower() in SUFFIXES and file.is_file() and not hidden:
                yield file


def _source_name(path: Path) -> str:
    return str(path.parent.resolve() / path.name).encode(errors="replace").decode()


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_FILE_BYTES + 1)


def _sidecar(photo: Path) -> bytes | None:
    names = (stem + suffix for stem in (photo.name, photo.stem) for suffix in (".xmp", ".XMP"))
    return next((_read(path) for path in map(photo.with_name, names) if path.is_file()), None)


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    """A bad file is a `HubError`, and the next may be fine. A bad disk stays a `StorageError`."""
    try:
        yield
    except StorageError:
        raise
    except StoreError as error:
        raise HubError(f"{name} was not imported: {error}.") from error
    except OSError as error:
        raise HubError(f"{name} was not imported: it cannot be read ({error.strerror}).") from error


class Importing:
    def __init__(self, graph: Graph, library: Library, settings: PerceptionSettings) -> None:
        self._graph = graph
        self._library = library
        self._settings = settings
        self._importer = Importer(graph)
        self._models_missing: ModelError | None = None

    def upload(self, name: str, content: bytes) -> Report:
        """Imports a file that has no path. A later upload under the same name replaces it."""
        with _refusing(name):
            return self._load(f"upload:{name}", content, None)

    def file(self, path: Path) -> Report:
        with _refusing(str(path)):
            sidecar = _sidecar(path) if is_photo(path.name) else None
            return self._load(_source_name(path), _read(path), sidecar)

    def take_back(self, path: Path) -> list[str]:
        """Removes what a file or a folder gave, whether or not it is still there. Returns those sources."""
        sources = [_source_name(file) for file in files_in([path])]
        if not path.is_file():
            sources += self._importer.sources_in(path.resolve())
        return list(filter(self._importer.remove, sources))

    def take_back_missing(self, folder: Path) -> list[str]:
        """Removes what came from files that have left a folder. An empty one may be a drive that is not mounted."""
        found = set(map(_source_name, files_in([folder])))  # a name that is not UTF-8 cannot be looked up again
        sources = self._importer.sources_in(folder.resolve()) if found else []
        return [one for one in sources if one not in found and not Path(one).exists() and self._importer.remove(one)]

    def recognise(self, photos: list[Path]) -> Iterator[tuple[Path, list[str]]]:
        """Finds the people whom the gallery knows in imported photos that name nobody."""
        if not photos or not self._graph.faces.counts():
            return
        from hub.perception.service import Perception

        perception = Perception(self._graph, self._library, (), self._settings)
        revision = self._graph.faces.revision
        for path in photos:
            with suppress(HubError, OSError):  # a photo whose pixels cannot be read keeps its time and place
                photo = photo_id(content := _read(path))
                if self._graph.photos.awaits_recognition(photo, revision):
                    people = [figure.person for figure in perception.scene_of(content).figures if figure.person]
                    self._graph.photos.set_recognised(photo, people, revision)
                    yield path, [person.name for person in self._graph.people.several(people)]

    def _load(self, source: str, content: bytes, sidecar: bytes | None) -> Report:
        report = self._importer.load(source, content, sidecar)
        kept = self._graph.faces.keep_only(report.source, {face.key for face in report.faces})
        for face in report.faces:
            if face.key not in kept:
                try:
                    report.changed |= self._add_face(face)
                except (HubError, ModelError) as error:
                    report.problems.append(
                        f"the face of {self._graph.people.name_of(face.person)} was left out: {error}"
                    )
        report.faces.clear()
        return report

    @cached_property
    def _reader(self) -> FaceReader:
        from hub.perception.faces import FaceReader

        return FaceReader(self._library, self._settings)

    def _add_face(self, face: NamedFace) -> bool:
        """Unconfirmed, so it names people in photos but never on a camera."""
        from hub.perception.images import decode_image

        if self._models_missing:
            raise self._models_missing
        image = decode_image(face.image, LONGEST_SIDE_PX)
        height, width = image.shape[:2]
        left, top, right, bottom = face.box
        box = round(left * width), round(top * height), round(right * width), round(bottom * height)
        try:
            sample = self._reader.in_region(image, box)
        except ModelError as error:
            self._models_missing = error  # one failed download is enough
            raise
        if sample is None:
            return False
        self._graph.faces.add(face.person, sample.png, sample.embedding, sample.embedder, False, face.key)
        return self._graph.faces.has_source(face.key)  # not if another file had given the same crop
