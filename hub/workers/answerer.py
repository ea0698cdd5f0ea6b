"""Stands in for the VQA model on the hub, which loads the real one only if no worker answers."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from hub.perception.scene import Image
from hub.workers import station
from hub.workers.messages import Array, Ask
from hub.workers.pool import Member, Pool
from models.library import Library
from models.vqa import IMAGES_KEPT, Candidate, VisualAnswerer, square_of


@dataclass(eq=False)
class Picture:
    """Takes the place of an encoding. Further questions go to the worker that has encoded it."""

    pixels: Array
    encoded_by: Member | None = None


class SharedAnswerer:
    facts = None  # workers run the stock model, which takes no metadata

    def __init__(self, pool: Pool, library: Library) -> None:
        self._pool, self._library = pool, library
        self._picture = lru_cache(IMAGES_KEPT)(Picture)
        self._own: VisualAnswerer | None = None
        self._loading = threading.Lock()

    def encode(self, image: Image) -> Picture:
        return self._picture(Array.of(square_of(image), "u1"))

    def answer(self, encoding: Picture, question: str, top_k: int = 1, least: float = 0) -> list[Candidate]:
        return self._ask(encoding, Ask(image=encoding.pixels, question=question, top_k=top_k, least=least))

    def score(self, encoding: Picture, question: str, answers: Sequence[str]) -> list[float]:
        job = Ask(image=encoding.pixels, question=question, answers=list(answers))
        return [candidate.score for candidate in self._ask(encoding, job)]

    def _ask(self, picture: Picture, job: Ask) -> list[Candidate]:
        if done := self._pool.run(job, picture.encoded_by) or self._pool.run(job, None):
            picture.encoded_by, result = done
            return result.candidates
        with self._loading:
            self._own = self._own or VisualAnswerer(self._library.built(VisualAnswerer.recipe))
        return station.answer(self._own, job).candidates
