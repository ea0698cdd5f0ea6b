"""A household's own things and pets: teaching them from photos, and finding them again."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hub.errors import HubError
from hub.knowledge.regions import Region, crop, embed, objects, vectors, whole
from hub.knowledge.store import KnowledgeBase, Thing
from hub.knowledge.words import mentions, stems
from hub.perception.boxes import overlap, size
from hub.perception.scene import Image
from models.library import Library
from models.objects import Detection
from models.vqa import VisualAnswerer

LONGEST_NAME = 60
PHOTO_SIDE = 1280
MOST_REGIONS = 6
SAME = 0.9  # the least similarity to a taught photo; see docs/accuracy.md
MARGIN = 0.03  # over the next most similar thing
PEOPLE = ("person", "people", "man", "woman", "boy", "girl", "child", "kid", "baby", "lady", "guy", "face", "human")


@dataclass(frozen=True)
class Sighting:
    thing: Thing
    region: Region
    similarity: float


def teach(
    library: Library, base: KnowledgeBase, name: str, photos: Sequence[Image], kind: str = "", description: str = ""
) -> Thing:
    """Teaching a name again adds photos. Only their vectors are kept."""
    name = " ".join(name.split())
    if not stems(name) or len(name) > LONGEST_NAME:
        raise HubError(f"Give it a name of up to {LONGEST_NAME} characters, with a word in it.")
    known = next((thing for thing in base.things() if thing.name.casefold() == name.casefold()), None)
    kind = " ".join(kind.lower().split()) or (known.kind if known else _what_is(library, photos[0]))
    if any(stems(kind)[-1:] == stems(word) for word in PEOPLE):
        raise HubError("That is a person. Add people with `kinsight enroll`; if it is not, say what it is with --kind.")
    if known and stems(kind) != stems(known.kind):
        raise HubError(f"{known.name} is already a {known.kind}. Choose another name, or forget that one first.")
    parts = [_subject(library, photo, kind) for photo in photos]
    label = next((part.label for part in parts if mentions(kind, part.label)), known.label if known else None)
    thing = Thing(name, kind, label, description or (known.description if known else ""))
    base.add_thing(
        thing, vectors([embed(library, photo, [part])[0] for photo, part in zip(photos, parts, strict=True)])
    )
    return thing


def recognise(library: Library, base: KnowledgeBase, image: Image, found: Sequence[Detection]) -> list[Sighting]:
    """The taught things in view, surest first. One that two regions or two things could be is left unnamed."""
    things = base.things()
    labels = {thing.label for thing in things}
    parts = [item for item in found if item.label != "person" and labels & {item.label, None}]
    regions = embed(library, image, [*parts[:MOST_REGIONS], *([whole(image)] if None in labels else [])])
    if not regions:
        return []
    similarities = np.array([(vectors(regions) @ base.examples(thing).T).max(axis=1, initial=0) for thing in things])
    similarities *= [[thing.label in (region.label, None) for region in regions] for thing in things]
    sightings = []
    for row, thing in enumerate(things):
        column = int(similarities[row].argmax())
        best, region = float(similarities[row, column]), regions[column]
        elsewhere = [overlap(other.box, region.box) < 0.8 for other in regions]
        rivals = [*np.delete(similarities[:, column], row), *similarities[row, elsewhere]]
        if best >= max(SAME, max(rivals, default=0) + MARGIN) and (
            thing.label or _shows(library, image, region, thing)
        ):
            sightings.append(Sighting(thing, region, best))
    return sorted(sightings, key=lambda sighting: -sighting.similarity)


def find(library: Library, base: KnowledgeBase, image: Image, found: Sequence[Detection], name: str) -> Sighting | None:
    sightings = recognise(library, base, image, found)
    return next((seen for seen in sightings if seen.thing.name.casefold() == name.casefold()), None)


def _what_is(library: Library, photo: Image) -> str:
    vqa = library.get(VisualAnswerer)
    return vqa.answer(vqa.encode(photo), "What is the main subject of this picture?")[0].text


def _subject(library: Library, photo: Image, kind: str) -> Detection:
    found = [item for item in objects(library, photo) if mentions(kind, item.label)]
    if len(found) > 1 and size(found[1].box) > size(found[0].box) / 2:
        raise HubError(f"A photo shows more than one {kind}. Crop it to the one that you mean.")
    return found[0] if found else whole(photo)


def _shows(library: Library, image: Image, region: Region, thing: Thing) -> bool:
    """A thing taught from a whole photo could be matched by its background alone."""
    vqa = library.get(VisualAnswerer)
    yes, no = vqa.score(vqa.encode(crop(image, region.box)), f"Is there a {thing.kind}?", ["yes", "no"])
    return yes > no
