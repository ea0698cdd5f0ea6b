"""The list of a built model's files, with checksums. A folder with a manifest is complete."""

import json
import os
import zlib
from collections.abc import Iterator
from pathlib import Path

MANIFEST = "manifest.json"


def seal(folder: Path) -> None:
    """Writes the manifest, and flushes the files so that a power cut cannot leave them half written."""
    checksums = {path.relative_to(folder).as_posix(): _checksum(path) for path in _files(folder)}
    (folder / MANIFEST).write_text(json.dumps(checksums, indent=1))
    for path in _files(folder):
        with path.open("rb+") as file:
            os.fsync(file.fileno())


def is_sealed(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def find_damage(folder: Path) -> str | None:
    """What is wrong with the folder, if anything. CRC-32 runs at the speed of the disk, so every load checks."""
    try:
        checksums = json.loads((folder / MANIFEST).read_bytes())
        if not checksums:
            return f"{folder / MANIFEST} is empty"
        for name, checksum in checksums.items():
            if _checksum(folder / name) != checksum:
                return f"{folder / name} does not match its checksum"
    except OSError as error:
        return f"{error.filename or folder} cannot be read ({error.strerror})"
    except ValueError, AttributeError:
        return f"{folder / MANIFEST} is not a manifest"
    return None


def size_on_disk(folder: Path) -> int:
    return sum(path.stat().st_size for path in _files(folder))


def _files(folder: Path) -> Iterator[Path]:
    return (path for path in sorted(folder.rglob("*")) if path.is_file())


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
