"""Counting and locating by regions against the VQA model, and how well taught things are told apart.

python -m bench.knowledge_regions [CACHE]
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from bench.common import report
from bench.model_cache import RESULTS, CachingLibrary
from bench.visual_questions import percent, read_items
from hub.knowledge import places
from hub.knowledge.regions import embed, objects, vectors
from hub.knowledge.things import SAME
from hub.knowledge.words import mentions, plain
from hub.perception.scene import Image
from hub.training.examples import Example
from models.library import Library
from models.vqa import VisualAnswerer

KINDS = ("dog", "cat", "horse", "bird", "teddy bear")
# A detector cannot judge a condition, so only bare counts are tried.
HOW_MANY = re.compile(
    r"how many (\w+(?: \w+)??)(?: are| is| can you see| do you see| can be seen)?"
    r"(?: there| here| shown| visible| pictured)?(?: in (?:the|this) (?:picture|photo|image|shot|scene|room))?"
)


def by_regions(library: Library, item: Example) -> tuple[str, str] | None:
    if counted := HOW_MANY.fullmatch(plain(item.question)):
        found = places.called(counted[1], objects(library, item.picture()))
        return ("count", str(len(found))) if found else None
    if name := places.sought(item.question):
        located = places.locate(name, objects(library, item.picture()))
        return located and ("locate", places.place_on(located[1]))
    return None


def measure_places(library: Library, items: list[Example]) -> None:
    vqa, scores = library.get(VisualAnswerer), defaultdict(list)
    for item in items:
        if answered := by_regions(library, item):
            guess = vqa.answer(vqa.encode(item.picture()), item.question, 1)[0].text
            scores[answered[0]].append((item.accuracy(answered[1]), item.accuracy(guess)))
    for task, pairs in scores.items():
        regions, blip = zip(*pairs, strict=True)
        report({"task": task, "questions": len(pairs), "regions": percent(regions), "blip": percent(blip)})


def another_view(image: Image) -> Image:
    """Mirrored, tilted, nearer and dimmer: kinder than a real second photo, so recall here is an upper bound."""
    height, width = image.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 8, 1.1)
    return cv2.convertScaleAbs(cv2.warpAffine(image[:, ::-1], turn, (width, height)), alpha=0.75)


def measure_things(library: Library, items: list[Example]) -> None:
    """Each photo's largest animal is taught; those of its kind in other photos are the look-alikes."""
    strangers, same = [], []
    for kind in KINDS:
        photos = {item.image: item for item in items if mentions(f"{item.question} {item.answers[0]}", kind)}
        taught = []
        for item in photos.values():
            views = item.picture(), another_view(item.picture())
            found = [embed(library, view, places.called(kind, objects(library, view))[:1]) for view in views]
            taught += found[0]
            same += [first.vector @ second.vector for first, second in zip(*found, strict=False)]
        strangers += (vectors(taught) @ vectors(taught).T)[np.triu_indices(len(taught), 1)].tolist()
    report({"look_alike_pairs": len(strangers), "most_alike": f"{max(strangers):.3f}", "second_views": len(same)})
    for threshold in sorted({0.8, 0.85, 0.9, SAME}):
        wrong, right = (100 * float(np.mean(np.array(values) >= threshold)) for values in (strangers, same))
        report({"threshold": threshold, "look_alikes_named_percent": wrong, "second_views_named_percent": right})


if __name__ == "__main__":
    cached = CachingLibrary(Path(sys.argv[1]) if sys.argv[1:] else RESULTS)
    everything = [*read_items("vqav2"), *read_items("okvqa")]
    measure_places(cached, everything)
    measure_things(cached, everything)
