"""What an answerer found, before it is put into words."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from devices.answer import Certainty, Evidence
from kg_store.people import Person

_ORDER: tuple[Certainty, ...] = ("certain", "likely", "possible", "unknown")


@dataclass(frozen=True)
class Phrase:
    """A key of wording.toml, and what fills its blanks."""

    key: str
    blanks: dict[str, Any] = field(default_factory=dict)


def say(key: str, **blanks: Any) -> Phrase:
    return Phrase(key, blanks)


@dataclass(frozen=True)
class Finding:
    phrase: Phrase
    value: str | None = None
    certainty: Certainty = "certain"
    evidence: Sequence[Evidence] = ()
    people: Sequence[Person] = ()
    """Those who are the answer to a who-question."""
    alternatives: Sequence[str] = ()

    def at_most(self, certainty: Certainty) -> Finding:
        return replace(self, certainty=max(self.certainty, certainty, key=_ORDER.index))


def yes_or_no(truth: bool, reason: Phrase, certainty: Certainty, evidence: Sequence[Evidence]) -> Finding:
    value = "yes" if truth else "no"
    return Finding(say(f"{value}.{certainty}", reason=reason), value, certainty, evidence)


def naming(
    phrase: Phrase,
    people: Sequence[Person],
    certainty: Certainty,
    evidence: Sequence[Evidence],
    others: Sequence[str] = (),
) -> Finding:
    return Finding(phrase, ", ".join([*(person.name for person in people), *others]), certainty, evidence, people)


class Unanswerable(Exception):
    """Ends an answerer early, with the reason for "unknown"."""

    def __init__(self, key: str, evidence: Sequence[Evidence] = (), **blanks: Any) -> None:
        super().__init__(key)
        self.finding = Finding(Phrase(key, blanks), evidence=evidence)


class Ambiguous(Unanswerable):
    """Several people, devices or rooms fit. `choices` maps what the reply may pick to how it is offered."""

    def __init__(self, choices: dict[str, str]) -> None:
        offered = list(choices.values())
        super().__init__("which" if len(offered) <= 5 else "which_of_many", choices=offered, count=len(offered))
        self.finding = replace(self.finding, alternatives=offered[:20])
        self.choices = choices
