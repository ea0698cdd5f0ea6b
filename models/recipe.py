"""What a model is made from, and how. Plain data: importing it loads nothing heavy."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Protocol


@dataclass(frozen=True)
class HubFile:
    """A file in a Hugging Face repository, at a pinned commit."""

    repo: str
    revision: str
    path: str
    sha256: str


@dataclass(frozen=True)
class PackageFile:
    """A file inside a Python package, fetched with the user's pip configuration and never installed."""

    requirement: str
    path: str  # the end of its path in the wheel or source archive
    sha256: str


@dataclass(frozen=True)
class WebFile:
    """A file at a URL. One that ends in .bz2 is unpacked, and the hash is that of the content."""

    url: str
    sha256: str
    packaged: PackageFile | None = None  # a third party's copy, used only on request


Source = HubFile | PackageFile | WebFile


def copy_sources(sources: Mapping[str, Path], folder: Path) -> None:
    """The build of a model that is used as published. Each source's key is its file name."""
    for name, path in sources.items():
        shutil.copyfile(path, folder / name)


@dataclass(frozen=True)
class Recipe:
    name: str
    version: int  # raise it to have older folders built again
    purpose: str
    licence: str
    sources: Mapping[str, Source]
    # Gets the checked sources by their keys, and an empty folder to fill. It runs in another process,
    # so it is a module-level function (or a partial of one).
    build: Callable[[Mapping[str, Path], Path], None]
    optional: bool = False  # built on first use or by name, not by a plain `kinsight models build`
    unload_after_s: float | None = None

    @property
    def folder_name(self) -> str:
        return f"{self.name}-v{self.version}"


class Model(Protocol):
    """A class that loads itself from the folder that its recipe built."""

    recipe: ClassVar[Recipe]

    def __init__(self, folder: Path) -> None: ...
