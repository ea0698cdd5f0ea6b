"""What the stages find for one question."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hub.knowledge import signals
from hub.knowledge.index import Match
from hub.knowledge.regions import Region
from hub.knowledge.words import Stems, stems

SHORTLIST = 10


@dataclass
class Findings:
    regions: list[Region] = field(default_factory=list)
    tags: list[Match] = field(default_factory=list)
    entries: list[Match] = field(default_factory=list)
    caption: str = ""
    explanations: dict[str, str] = field(default_factory=dict)
    answers: list[str] = field(default_factory=list)
    signals: dict[str, list[float]] = field(default_factory=dict)  # each has one number for each answer

    @property
    def context(self) -> str:
        return ". ".join(filter(None, [self.caption, ", ".join(tag.entry.name for tag in self.tags)]))

    @property
    def knowledge(self) -> list[str]:
        """The reader's passages of explicit and implicit knowledge, in the paper's wording."""
        return [
            *(f"entity: {match.entry.name} description: {match.entry.description}" for match in self.entries),
            *(f"candidate: {answer} evidence: {reason}" for answer, reason in self.explanations.items()),
        ]


def shortlist(opinions: Mapping[str, Mapping[str, float]]) -> tuple[list[str], dict[str, list[float]]]:
    """The answers that the models together like best, with each model's log-probabilities.

    Forms of one answer, such as "surf" and "surfing", pool their probability under the likeliest.
    """
    forms: dict[Stems, list[str]] = {}
    answers = next(iter(opinions.values()))
    for answer in sorted(answers, key=lambda answer: -math.prod(opinion[answer] for opinion in opinions.values())):
        forms.setdefault(stems(answer), []).append(answer)
    forms.pop((), None)

    def pooled(opinion: Mapping[str, float], group: Sequence[str]) -> float:
        return signals.log(sum(opinion[answer] for answer in group))

    groups = sorted(forms.values(), key=lambda group: -sum(pooled(opinion, group) for opinion in opinions.values()))
    del groups[SHORTLIST:]
    scores = {model: [pooled(opinion, group) for group in groups] for model, opinion in opinions.items()}
    return [group[0] for group in groups], scores
