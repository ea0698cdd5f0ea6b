"""Pictures and phrases as vectors in one space: SigLIP."""

from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np

from models.knowledge.common import UNLOAD_AFTER_S, Floats, Image, OneGraphAtATime, build, open_tokenizer, siglip_pixels
from models.recipe import HubFile, Recipe
from models.vectors import unit

_file = partial(HubFile, "google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed")
CHECKPOINT = _file("model.safetensors", "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8")
SIDE = 224
DIMENSIONS = 768
TEXT_LENGTH = 64
PADDING = 1


class Matcher(OneGraphAtATime):
    recipe: ClassVar[Recipe] = Recipe(
        name="matcher",
        version=2,
        purpose="tags, knowledge entries and taught things: SigLIP",
        licence="Apache-2.0",
        sources={
            "weights": CHECKPOINT,
            "tokenizer": _file("tokenizer.json", "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920"),
        },
        build=partial(build, ("matcher-image", "matcher-text")),
        optional=True,
        unload_after_s=UNLOAD_AFTER_S,
    )

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._tokenizer = open_tokenizer(folder, TEXT_LENGTH)
        self._tokenizer.enable_padding(length=TEXT_LENGTH, pad_id=PADDING)  # SigLIP attends to its padding

    def embed_image(self, image: Image) -> Floats:
        return unit(self._run("matcher-image", pixels=siglip_pixels(image, SIDE))[0])

    def embed_text(self, text: str) -> Floats:
        return unit(self._run("matcher-text", tokens=np.array(self._tokenizer.encode(text).ids, np.int64))[0])
