"""A knowledge question's time, counted in plain transformers BLIP questions: python -m bench.knowledge_speed [N]

Each question is on a new image and runs all of its path. Both sides use the same number of threads.
"""

import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from transformers import AutoTokenizer, BlipForQuestionAnswering

from bench.common import report, times_ms
from bench.visual_questions import read_items
from hub.knowledge.routing import takes_path
from hub.knowledge.service import Knowledge
from hub.knowledge.settings import KnowledgeSettings
from hub.training.examples import Example
from models.knowledge.common import siglip_pixels
from models.library import Library
from models.session import thread_count
from models.vqa import VisualAnswerer

BLIP = VisualAnswerer.recipe.sources["weights"]


def main(count: int = 8) -> None:
    torch.set_num_threads(thread_count())
    reference = BlipForQuestionAnswering.from_pretrained(BLIP.repo, revision=BLIP.revision)
    tokenizer = AutoTokenizer.from_pretrained(BLIP.repo, revision=BLIP.revision)
    library = Library()
    vqa = library.get(VisualAnswerer)

    def baseline(item: Example) -> None:
        pixels = torch.tensor(siglip_pixels(item.picture(), 384))
        reference.generate(tokenizer(item.question, return_tensors="pt").input_ids, pixels, max_new_tokens=10)

    def is_routed(item: Example) -> bool:
        return takes_path(item.question, vqa.answer(vqa.encode(item.picture()), item.question)[0])

    routed = filter(is_routed, read_items("okvqa"))
    items = [next(routed) for _ in range(count + 1)]
    with TemporaryDirectory() as data_dir:
        for path in "default", "full":
            knowledge = Knowledge(library, Path(data_dir), KnowledgeSettings(path=path))
            knowledge.prepare()

            def ours(item: Example, knowledge: Knowledge = knowledge) -> None:
                image = item.picture()
                knowledge.answer(image, item.question, vqa.encode(image))

            first, *pairs = [(*times_ms(ours, [item]), *times_ms(baseline, [item])) for item in items]
            ms, baseline_ms = map(statistics.median, zip(*pairs, strict=True))
            report({"path": path, "ms": ms, "blip_ms": baseline_ms, "ratio": ms / baseline_ms, "first_ms": first[0]})


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
