"""What a trained reader is given, in training and in the hub alike, and its members' vote."""

from collections.abc import Iterable, Sequence

import numpy as np

from hub.knowledge.findings import Findings, shortlist
from hub.knowledge.names import Mask
from hub.knowledge.ranker import Ranker
from hub.knowledge.regions import vectors
from hub.knowledge.words import stems
from models.knowledge.reader import Reader, Reading
from models.vqa import Candidate


def reading_of(reader: Reader, found: Findings, question: str) -> Reading:
    likeliest, *others = found.answers
    proposed = f"likeliest answer: {likeliest}. others: {', '.join(others)}."
    prompt = f"question: {question} {proposed} context: {found.context}"
    boxes = np.array([region.box for region in found.regions], np.float32)
    size = np.tile(boxes[0, 2:], 2)  # the first region is the whole picture
    return Reading(reader.encode([prompt, *found.knowledge]), vectors(found.regions), boxes / size)


def decide(
    reader: Reader, reading: Reading, answers: Sequence[str], names: Iterable[str] = ()
) -> tuple[list[Candidate], list[Candidate]]:
    """The answers, by the members' votes, and each member's own choice.

    A member may write an answer that nothing proposed, but none with one of the names, which it could have learnt.
    """
    mask = Mask(names)
    opinions = reader.deliberate(
        reading, answers, lambda written: bool(stems(written)) and not mask.holds_name(written)
    )
    answers, signals = shortlist({f"member {number}": opinion for number, opinion in enumerate(opinions)})
    voters = [{member: 1.0} for member in signals]
    return Ranker(voters).rank(answers, signals), [Ranker([one]).rank(answers, signals)[0] for one in voters]
