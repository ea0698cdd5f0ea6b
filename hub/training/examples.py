"""One question of a data set, and how an answer to it is marked."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hub.errors import HubError
from hub.knowledge.words import stems
from hub.perception.images import decode_image
from hub.perception.scene import Image
from hub.questions.metadata import Subject
from kg_store.text import digest

FULL_AGREEMENT = 3


@dataclass(frozen=True, slots=True)
class Example:
    image: Path
    question: str
    answers: tuple[str, ...]  # one for each person who was asked
    kinds: tuple[str, ...] = ()
    people: tuple[Subject, ...] = ()  # from left to right

    def picture(self) -> Image:
        try:
            return decode_image(self.image.read_bytes())
        except HubError as error:
            raise HubError(f"{self.image}: {error}") from error

    def fold(self, folds: int) -> int:
        """All questions on an image are in the same fold."""
        return int(digest(self.image.name), 16) % folds

    def accuracy(self, answer: str) -> float:
        """VQA's soft accuracy: three people's agreement earns full marks, averaged over leaving each person out."""
        agreeing = [stems(given) == stems(answer) for given in self.answers]
        if len(agreeing) <= FULL_AGREEMENT:  # too few for a poll, so each is a right answer
            return float(any(agreeing))
        return statistics.fmean(min(1, (sum(agreeing) - left_out) / FULL_AGREEMENT) for left_out in agreeing)

    def is_expected(self, answer: str) -> bool:
        """Whether it is the most common answer."""
        return stems(answer) in statistics.multimode(map(stems, self.answers))


def fingerprint(examples: Iterable[Example]) -> str:
    """Tells one data set from another, wherever its files lie."""
    return digest(*(digest(one.image.name, one.question, one.answers, one.people) for one in examples))
