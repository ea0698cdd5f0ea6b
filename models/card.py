"""What `kinsight train` says about a model folder that it exported."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from models.errors import ModelError

CARD = "card.json"


class Card(BaseModel):
    format: Literal[1] = 1
    model: str  # the name of the recipe whose class loads the folder
    facts: tuple[str, ...] | None = None  # the kinds of fact in its metadata; None if it was trained without any

    def write(self, folder: Path) -> None:
        (folder / CARD).write_text(self.model_dump_json(indent=1))

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / CARD).read_bytes())
        except OSError as error:
            raise ModelError(
                f"Cannot read {folder / CARD}: {error.strerror}. Name the folder `model` that `kinsight train` wrote."
            ) from error
        except ValidationError as error:
            raise ModelError(
                f"{folder / CARD} is damaged, or from a later Kinsight. Export the model again."
            ) from error
