"""Puts an exported model in place, whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from models.card import Card
from models.manifest import seal

MODEL = "model"


@contextmanager
def exported(run_folder: Path, card: Card) -> Iterator[Path]:
    """Yields an empty folder to fill, which then becomes `model` in the run's folder."""
    draft, target = run_folder / f".{MODEL}.draft", run_folder / MODEL
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    yield draft
    card.write(draft)
    seal(draft)
    shutil.rmtree(target, ignore_errors=True)
    draft.replace(target)
