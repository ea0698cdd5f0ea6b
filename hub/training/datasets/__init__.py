"""Reads data sets, in their official layouts or as JSON Lines."""

from pathlib import Path

from hub.errors import HubError
from hub.training.datasets import kvqa, own, vqa
from hub.training.examples import Example


def read_examples(path: Path, *, for_test: bool = False) -> list[Example]:
    """`for_test` picks the part of a data set that holds its own split, as KVQA does."""
    name = path.name.lower()
    if name.endswith((".jsonl", ".ndjson")):
        examples = own.read(path)
    elif name.endswith(("_annotations.json", "_questions.json")):
        examples = vqa.read(path)
    elif name == kvqa.FILE:
        examples = kvqa.read(path, for_test)
    else:
        raise HubError(
            f"{path} is no data set that I know. Name a VQA v2 or OK-VQA file that ends in _annotations.json, "
            f"KVQA's {kvqa.FILE}, or your own questions in a .jsonl file."
        )
    if not examples:
        raise HubError(f"{path} holds no questions for {'testing' if for_test else 'training'}.")
    return examples
