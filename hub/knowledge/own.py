"""Answers questions about a household's own things and pets."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from hub.knowledge import places
from hub.knowledge.answer import KnowledgeAnswer, detection_evidence, sighting_evidence
from hub.knowledge.regions import crop, objects
from hub.knowledge.routing import asks_for_name
from hub.knowledge.store import KnowledgeBase, Thing
from hub.knowledge.things import find, recognise
from hub.knowledge.words import mentions, plain, stems
from hub.perception.scene import Image
from models.library import Library
from models.vqa import Candidate, ImageEncoding, VisualAnswerer

UNKNOWN = KnowledgeAnswer([])

_WHICH_ONE = re.compile(
    r"(?:what|who)(?:s| is) (?:this|that|it)|(?:which|what) (?P<first>[\w ]+?) is (?:this|that|it)"
    r"|(?:who|what)(?:s| is) (?:the|this|that) (?P<second>[\w ]+?)(?: called)?"
)
_WHAT_IS_THERE = re.compile(r"(?:what|who)(?:s| is) (?:\w+ing )?(?:on|in|under|at|by|near|behind|next)\b")


@dataclass(frozen=True)
class OwnThings:
    library: Library
    base: KnowledgeBase
    ask: Callable[[Image, str], KnowledgeAnswer]  # answers a question that names nothing

    def answer(self, image: Image, question: str, encoding: ImageEncoding) -> KnowledgeAnswer | None:
        things = self.base.things()
        for thing in sorted(things, key=lambda thing: -len(thing.name)):
            if (nameless := _without_name(question, thing)) != question:
                return self._about(thing, image, nameless)
        if not (meant := self._meant(things, question, encoding)):
            return None
        found = objects(self.library, image)
        seen = [one for one in recognise(self.library, self.base, image, found) if one.thing in meant]
        # With two dogs in view, "that dog" could be either.
        if len(seen) == 1 and sum(item.label == seen[0].thing.label for item in found) <= 1:
            name = Candidate(seen[0].thing.name, seen[0].similarity)
            return KnowledgeAnswer([name], [sighting_evidence(seen[0])])
        return UNKNOWN if asks_for_name(question) or mentions(question, "who") else None

    def _meant(self, things: list[Thing], question: str, encoding: ImageEncoding) -> list[Thing]:
        """The things whose name would answer the question."""
        text = plain(question)
        if not things:
            return []
        if asks_for_name(question):
            return [thing for thing in things if mentions(text, thing.kind) or mentions(text, "pet")]
        which_one = _WHICH_ONE.fullmatch(text)
        if which_one and (kind := which_one["first"] or which_one["second"]):
            return [thing for thing in things if stems(kind) in (stems(thing.kind), stems(thing.label or ""))]
        if not which_one and not _WHAT_IS_THERE.match(text):
            return []
        what = self.library.get(VisualAnswerer).answer(encoding, re.sub("^who", "what", text) + "?")[0].text
        return [thing for thing in things if mentions(what, thing.kind) or mentions(thing.kind, what)]

    def _about(self, thing: Thing, image: Image, question: str) -> KnowledgeAnswer:
        found = objects(self.library, image)
        seen = find(self.library, self.base, image, found, thing.name)
        if seen is None:
            return UNKNOWN
        if places.sought(question) and (surface := places.surface_under(seen.region.box, found)):
            place = Candidate(places.place_on(surface), min(seen.similarity, surface.score))
            return KnowledgeAnswer([place], [sighting_evidence(seen), detection_evidence(surface)])
        has_company = sum(item.label == thing.label for item in found) > 1
        answer = self.ask(crop(image, seen.region.box) if has_company else image, question)
        return replace(answer, evidence=[sighting_evidence(seen), *answer.evidence])


def _without_name(question: str, thing: Thing) -> str:
    """A name may be an ordinary word too, such as Blue: in lower case it counts only where a name would stand."""
    if stems(thing.name) == stems(thing.kind):
        return question
    name = re.escape(thing.name).replace("'", "['’]?")
    capitalised = "(?!)" if thing.name.islower() else f"(?-i:{name})"
    pattern = rf"\b(?:(?P<verb>(?:is|was|does|did|has|see|of|s) )(?:my |our )?{name}|{capitalised})(?!\w)"
    return re.sub(pattern, lambda match: f"{match['verb'] or ''}the {thing.kind}", question, flags=re.IGNORECASE)
