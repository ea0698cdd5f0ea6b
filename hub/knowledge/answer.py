"""What the knowledge path returns, and its evidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from devices.answer import Evidence
from hub.knowledge.findings import Findings
from hub.knowledge.things import Sighting
from models.objects import Detection
from models.vqa import Candidate


@dataclass(frozen=True)
class KnowledgeAnswer:
    candidates: list[Candidate]  # best first; none if it is about a taught thing that is not recognised
    evidence: list[Evidence] = field(default_factory=list)


def detection_evidence(item: Detection) -> Evidence:
    return Evidence(kind="region", box=item.box, detail=item.label, score=round(item.score, 2))


def sighting_evidence(seen: Sighting) -> Evidence:
    detail = f"{seen.thing.name} is a {seen.thing.kind}. {seen.thing.description}".strip()
    return Evidence(kind="entry", box=seen.region.box, detail=detail, source="taught", score=round(seen.similarity, 2))


def explanation_evidence(explanations: dict[str, str], source: str) -> list[Evidence]:
    return [
        Evidence(kind="explanation", detail=f"{answer}: {reason}", source=source)
        for answer, reason in explanations.items()
    ]


def votes_evidence(votes: Sequence[Candidate]) -> list[Evidence]:
    return [
        Evidence(kind="candidate", detail=vote.text, source=f"trained reader {number}", score=round(vote.score, 2))
        for number, vote in enumerate(votes, 1)
    ]


def findings_evidence(found: Findings) -> list[Evidence]:
    evidence = [Evidence(kind="region", box=region.box, detail=region.label) for region in found.regions]
    evidence += [
        Evidence(
            kind="entry" if match.entry.description else "tag",
            box=found.regions[match.region].box,
            detail=f"{match.entry.name}: {match.entry.description}" if match.entry.description else match.entry.name,
            source=match.entry.source,
            score=round(match.similarity, 3),
        )
        for match in (*found.tags, *found.entries)
    ]
    if found.caption:
        evidence.append(Evidence(kind="caption", detail=found.caption, source="SmolVLM"))
    evidence += explanation_evidence(found.explanations, "SmolVLM")
    for signal, source in ("vqa", "BLIP"), ("describer", "SmolVLM"), ("reader", "Flan-T5"):
        if signal in found.signals:
            best, answer = max(zip(found.signals[signal], found.answers, strict=True))
            evidence.append(Evidence(kind="candidate", detail=answer, source=source, score=round(math.exp(best), 2)))
    return evidence
