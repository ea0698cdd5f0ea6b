"""Writing files that hold private data."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from kg_store.errors import StoreError


@contextmanager
def private_file(path: Path) -> Iterator[Path]:
    """A draft that only its owner can read, and that becomes `path` once it is whole."""
    try:
        with TemporaryDirectory(dir=path.parent, prefix=".kinsight-") as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            yield draft
            with draft.open("rb") as written:
                os.fsync(written.fileno())
            draft.replace(path)
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}.") from error
