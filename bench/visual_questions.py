"""The VQA v2 and OK-VQA questions."""

import re
from collections.abc import Sequence

from bench.common import shared_data
from hub.training.datasets import read_examples
from hub.training.evaluation import Score
from hub.training.examples import Example

_ABOUT_STRANGERS = re.compile(r"\b(who|whose|whom|how old|religion|ethnicity|nationality)\b", re.IGNORECASE)


def read_items(name: str) -> list[Example]:
    """`name` is vqav2 or okvqa. Questions that the hub refuses to guess at are left out."""
    examples = read_examples(shared_data("vqa", f"{name}.jsonl"))
    return [example for example in examples if not _ABOUT_STRANGERS.search(example.question)]


def percent(values: Sequence[float]) -> str:
    """The mean and its standard error."""
    return str(Score.of(values))
