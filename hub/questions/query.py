"""The typed query that a question becomes: what is asked, about what, of whom, and when."""

import math
from dataclasses import dataclass, field
from typing import Literal

Topic = Literal[
    "device",
    "presence",
    "people",
    "calendar",
    "visual",
    "text",
    "photo",
    "taught",
    "clock",
    "command",
    "other",
    "follow",
    "too_long",
]
Form = Literal[
    "who", "whether", "when", "where", "what", "duration", "count", "times", "distance", "did", "events",
    "same", "common", "rank", "gap", "relation",
]  # fmt: skip
RESTING = ("off", "closed", "locked")


@dataclass(frozen=True)
class Span:
    start: float
    end: float
    point: float | None = None
    """The moment named, where the span is only the tolerance around it."""


@dataclass(frozen=True)
class When:
    """A time expression. "On Monday" is one span in a question about history, another in one about plans."""

    past: Span
    future: Span
    words: str
    other: When | None = None
    """The second reading of an hour that came without am or pm."""


@dataclass(frozen=True)
class Bound:
    """The range in which the answer to a "how many" or "how long" must lie for a yes."""

    form: Form | None
    """The question that takes the measure; None if the bound is the whole of the period asked about."""
    words: str
    least: float = 0
    most: float = math.inf
    loose: bool = False
    """The period is one such as "all night", whose ends nobody means exactly."""


@dataclass(frozen=True)
class Kin:
    word: str
    """A word for a relation that the graph knows, such as "sister"."""
    plural: bool = False
    age: Literal["older", "younger"] | None = None


@dataclass(frozen=True)
class Side:
    """A place in a picture, as the viewer sees it."""

    place: Literal["left", "right", "middle", "beside", "between", "ends"]
    anchors: tuple[Ref, ...] = ()
    rank: int = 1


@dataclass(frozen=True)
class Room:
    words: str
    names: tuple[str, ...]
    """The household's rooms that fit; none if it has no such room."""


@dataclass(frozen=True)
class Devices:
    words: str
    names: tuple[str, ...]
    """The household's devices that fit; none if it has no such device."""
    plural: bool = False


@dataclass(frozen=True)
class Ref:
    """A way of pointing at people: "Anna", "my sister's husband", "the man on the left", "whoever opened the door"."""

    kind: Literal["named", "me", "we", "pronoun", "figure", "holder", "actor"]
    words: str
    candidates: tuple[str, ...] = ()
    """For a name, the ids of the people who bear it; none if nobody does."""
    hops: tuple[Kin, ...] = ()
    gender: str | None = None
    plural: bool = False
    side: Side | None = None
    room: Room | None = None
    look: str | None = None
    """What singles a figure out, such as "wearing a hat"."""
    age: Literal["older", "younger"] | None = None
    job: tuple[str, ...] = ()
    device: Devices | None = None
    state: str | None = None

    @property
    def is_group(self) -> bool:
        return self.hops[-1].plural if self.hops else self.plural


@dataclass(frozen=True)
class HasValue:
    attribute: str | None
    """None stands for any fact."""
    words: tuple[str, ...]


@dataclass(frozen=True)
class RelatedTo:
    kin: Kin
    ref: Ref


@dataclass(frozen=True)
class SharesWith:
    attribute: str
    ref: Ref


@dataclass(frozen=True)
class AgeAgainst:
    sign: int
    """1 for older than, -1 for younger than, 0 for exactly."""
    bound: Ref | int
    years: int = 1
    """How many ages count as exactly the bound: ten for "in her thirties"."""


@dataclass(frozen=True)
class BornIn:
    when: When


@dataclass(frozen=True)
class Is:
    ref: Ref


@dataclass(frozen=True)
class HasKin:
    kin: Kin
    who: Ref | None = None


@dataclass(frozen=True)
class Not:
    condition: Condition


@dataclass(frozen=True)
class AnyOf:
    conditions: tuple[Condition, ...]


@dataclass(frozen=True)
class Moment:
    """A time given by something that happened: "when the lamp came on", "after Ben left"."""

    link: str
    words: str
    devices: Devices | None = None
    state: str | None = None
    subject: Ref | None = None
    cues: frozenset[str] = frozenset()
    at: float | None = None
    """For "before that", when it was."""


Condition = HasValue | RelatedTo | SharesWith | AgeAgainst | BornIn | Is | HasKin | Side | Not | AnyOf


@dataclass(frozen=True)
class Query:
    topic: Topic
    form: Form
    attribute: str | None = None
    subjects: tuple[Ref, ...] = ()
    conditions: tuple[Condition, ...] = ()
    excluded: tuple[Ref, ...] = ()
    devices: Devices | None = None
    state: str | None = None
    room: Room | None = None
    when: When | None = None
    moment: Moment | None = None
    bound: Bound | None = None
    in_view: bool = False
    """The question points at a picture or at "here"."""
    cues: frozenset[str] = frozenset()
    """Keys of the lexicon's cues, such as "first", "arrive" or "stranger"."""
    keywords: tuple[str, ...] = ()
    """The words that could name an event or a thing."""
    strange_words: tuple[str, ...] = ()
    """Words that are neither slots nor known from the examples."""
    unexplained: tuple[str, ...] = ()
    """Words that narrow the question in a way that the query does not hold."""
    mentions_people: bool = False
    protected: str | None = None
    """A trait that the question asks about and that is never guessed, such as religion."""
    wording: str = field(default="", repr=False)
    """The question for the vision model about one person's region; empty if it cannot be put that way."""
    plain_wording: str = field(default="", repr=False)
    """The question for the vision model about a camera's whole frame."""

    @property
    def names_somebody(self) -> bool:
        """By name or as a relation of the asker's, rather than as "the man" or "her dog"."""
        return any(ref.kind == "named" or (ref.kind in ("me", "we") and ref.hops) for ref in self.everyone_named)

    @property
    def everyone_named(self) -> list[Ref]:
        """The subjects, and the people whom the conditions mention."""
        others = (getattr(one, name, None) for one in self.conditions for name in ("ref", "bound", "who"))
        anchors = (ref for one in self.conditions if isinstance(one, Side) for ref in one.anchors)
        return [*self.subjects, *(ref for ref in others if isinstance(ref, Ref)), *anchors]
