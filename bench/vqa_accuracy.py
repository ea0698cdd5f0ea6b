"""What shrinking BLIP costs in right answers: python -m bench.vqa_accuracy labelled | frames"""

import statistics
from typing import Annotated

import cv2
import numpy as np
import typer

from bench.common import report, shared_data
from bench.visual_questions import percent, read_items
from hub.knowledge.words import stems
from models.library import Library
from models.vqa import VisualAnswerer

SCORE_BANDS = (0.3, 0.5, 0.7, 0.9)
SURE = 0.5
FRAME_QUESTIONS = (
    "How many people are there?",
    "What color is the person's shirt?",
    "Is the person wearing glasses?",
    "What is the person holding?",
    "What room is this?",
    "What is on the wall?",
    "Is anyone sitting down?",
    "What is the person doing?",
    "What color is the floor?",
    "Is there a bottle?",
    "Is the person smiling?",
    "What is on the left?",
)
app = typer.Typer()


@app.command()
def labelled(fp32: Annotated[bool, typer.Option(help="Also run `transformers`, a second a question.")] = False):
    """Soft accuracy on VQA v2 and OK-VQA, in all and by the answer's score."""
    ours = Library().get(VisualAnswerer)
    for name in "vqav2", "okvqa":
        items = read_items(name)
        best = [ours.answer(ours.encode(item.picture()), item.question)[0] for item in items]
        marks = np.array([item.accuracy(found.text) for item, found in zip(items, best, strict=True)])
        bands = np.digitize([found.score for found in best], SCORE_BANDS)
        figures = {"set": name, "questions": len(items), "accuracy": percent(marks)}
        for band, low in enumerate((0, *SCORE_BANDS)):
            figures[f"score_from_{low}"] = f"{100 * marks[bands == band].mean():.0f} on {(bands == band).sum()}"
        if fp32:
            from bench.blip_baselines import FloatBlip

            original = FloatBlip()
            figures["fp32"] = percent([item.accuracy(original.answer(item.picture(), item.question)) for item in items])
        report(figures)


@app.command()
def frames():
    """Agreement with fp32 on full-size frames and photos, which show what merging image tokens loses."""
    from bench.blip_baselines import FloatBlip, PlainInt8Blip

    ours, original = Library().get(VisualAnswerer), FloatBlip()
    plain = PlainInt8Blip(original)
    paths = [sorted(clip.iterdir())[2] for clip in sorted(shared_data("clips").iterdir())]
    paths += sorted(shared_data("imports", "photos").rglob("*.jpg"))
    agreed, plain_agreed, sure = [], [], []
    for image in (cv2.imread(str(path)) for path in paths):
        if max(image.shape) < 480:
            continue
        others = (model.answers(image, FRAME_QUESTIONS) for model in (original, plain))
        for question, expected, plainly in zip(FRAME_QUESTIONS, *others, strict=True):
            (found,) = ours.answer(ours.encode(image), question)
            agreed.append(stems(found.text) == stems(expected))
            plain_agreed.append(stems(plainly) == stems(expected))
            if found.score >= SURE:
                sure.append(agreed[-1])
    shares = {"agreement": agreed, "agreement_when_sure": sure, "plain_int8_agreement": plain_agreed}
    report({"questions": len(agreed), "sure": len(sure)} | {k: 100.0 * statistics.mean(v) for k, v in shares.items()})


if __name__ == "__main__":
    app()
