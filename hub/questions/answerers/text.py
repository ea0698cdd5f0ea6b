"""Reads text in view. Without the OCR extra, or without legible text, an attached photo goes to the vision model."""

from devices.answer import Evidence
from hub.perception.images import decode_image
from hub.questions.answerers import subjects
from hub.questions.answerers.subjects import is_named
from hub.questions.answerers.visual import general, scene_with
from hub.questions.finding import Finding, Unanswerable, say
from hub.questions.situation import Situation
from models.ocr import TextReader


def read_text(here: Situation) -> Finding:
    if not TextReader.is_installed():
        if here.question.image:
            return general(here)
        raise Unanswerable("visual.no_ocr")
    refs = list(filter(is_named, here.query.subjects)) if "owning" in here.query.cues else []
    if here.question.image and not refs:
        image, evidence = decode_image(here.question.image), []
    else:
        scene = scene_with(here, refs)
        image = scene.crop(subjects.figures_of(here, scene, refs[0])[0]) if refs else scene.image
        evidence = [here.in_picture(scene)]
    if not (lines := here.library.get(TextReader).read(image)):
        if here.question.image:
            return general(here)
        raise Unanswerable("visual.no_text", evidence)
    text = " ".join(line.text for line in lines)
    evidence += [Evidence(kind="text", detail=line.text, box=line.box, score=round(line.score, 3)) for line in lines]
    return Finding(say("visual.text", text=text), text, "likely", evidence)
