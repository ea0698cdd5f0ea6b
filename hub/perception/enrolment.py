"""Adds a person's faces from photos that the user has chosen."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hub.errors import HubError
from hub.perception.faces import SURE, FaceReader, Sample
from hub.perception.galleries import Galleries
from hub.perception.gallery import Gallery, distances
from hub.perception.images import decode_image
from hub.perception.photos import PHOTO_SIDE, identify
from kg_store.graph import Graph
from kg_store.people import Person
from models.vectors import Embedding, unit

# In units of the embedder's `same_person`. Two photos of one person lie further apart than a photo and their mean.
RECURS, SOMEBODY_ELSE = 1.24, 1.4
# Where nothing recurs, a face this much wider than the rest is the photo's subject.
DOMINANT = 1.5


@dataclass(frozen=True)
class Enrolment:
    """`person` is None if no photo was usable. `rejected` holds each other photo's label and the reason."""

    person: Person | None
    added: int
    rejected: list[tuple[str, str]]
    warning: str | None = None


@dataclass(frozen=True)
class _Candidate:
    sample: Sample
    width: float


def enrol(
    graph: Graph, reader: FaceReader, galleries: Galleries, name: str, photos: Iterable[tuple[str, bytes]]
) -> Enrolment:
    gallery = galleries.for_cameras()
    known = graph.people.get(name) or graph.people.find(name)
    enrolled = [face.embedding for face in graph.faces.of(known.id) if face.confirmed] if known else []
    read = [(label, _candidates(reader, data)) for label, data in photos]
    if known and enrolled:
        # However well new photos agree with each other, they must not give this name to a second person.
        other = (
            f"It seems to show somebody other than the {known.name} who is enrolled. Check the name; "
            "if the enrolled faces are the wrong ones, remove them on the web page first."
        )
        read = [(label, other if _all_unlike(faces, enrolled, gallery.same_person) else faces) for label, faces in read]
    usable = [faces for _, faces in read if not isinstance(faces, str)]
    subject = _subject(usable, enrolled, gallery.same_person)
    chosen, rejected = [], []
    for label, faces in read:
        sample = faces if isinstance(faces, str) else _choose(faces, subject, gallery.same_person)
        if isinstance(sample, str):
            rejected.append((label, sample))
        else:
            chosen.append(sample)
    if not chosen:
        return Enrolment(None, 0, rejected)
    person = graph.people.ensure(name)
    with graph.quads.database.transaction():
        for sample in chosen:
            graph.faces.add(person.id, sample.png, sample.embedding, sample.embedder)
    return Enrolment(person, len(chosen), rejected, _lookalike_warning(graph, gallery, person, chosen))


def _all_unlike(faces: list[_Candidate] | str, enrolled: list[Embedding], same_person: float) -> bool:
    samples, mean = np.stack(enrolled), unit(np.sum(enrolled, axis=0))
    return not isinstance(faces, str) and all(
        distances(mean, face.sample.embedding) > SOMEBODY_ELSE * same_person
        and distances(samples, face.sample.embedding).min() > RECURS * same_person
        for face in faces
    )


def _lookalike_warning(graph: Graph, before: Gallery, person: Person, added: list[Sample]) -> str | None:
    """Not a refusal: a twin who could not be enrolled would be given the other's name."""
    taken_for, times = Counter(identify(sample, before).person for sample in added).most_common(1)[0]
    if taken_for is None or taken_for == person.id or 2 * times < len(added):
        return None
    return (
        f"This face also matches {graph.people.name_of(taken_for)}, so the hub may not tell the two apart. "
        "If they are one person, remove the faces under the wrong name on the web page."
    )


def _candidates(reader: FaceReader, data: bytes) -> list[_Candidate] | str:
    try:
        image = decode_image(data, PHOTO_SIDE)
    except HubError as error:
        return str(error)
    faces = reader.find_in_photo(image)
    if not faces:
        return "No face was found. Use an upright photo with the face towards the camera."
    if faces[0].score >= SURE:
        faces = [face for face in faces if face.score >= SURE or face.width > faces[0].width / DOMINANT]
    samples = [reader.read(image, face) for face in faces]
    usable = [_Candidate(s, face.width) for s, face in zip(samples, faces, strict=True) if isinstance(s, Sample)]
    # A face in the background must not stand in for a subject whose own face is unusable.
    if isinstance(samples[0], str) and (not usable or usable[0].width < faces[0].width / DOMINANT):
        return f"The face {samples[0]}."
    return usable


def _subject(photos: list[list[_Candidate]], enrolled: list[Embedding], same_person: float) -> Embedding | None:
    """The mean of the face that is in most of the photos, if one stands out. Enrolled faces count as one photo."""
    groups = [np.stack([face.sample.embedding for face in faces]) for faces in photos]
    if enrolled:
        groups.append(unit(np.sum(enrolled, axis=0))[None])
    if len(groups) < 2:
        return None
    faces, sizes = np.vstack(groups), np.array([len(group) for group in groups])
    starts = np.cumsum(sizes) - sizes
    # For each face and each photo, how far inside the limit the photo's most similar face is.
    slack = np.array([RECURS - np.minimum.reduceat(distances(faces, face), starts) / same_person for face in faces])
    support, closeness = (slack >= 0).sum(1), slack.clip(0).sum(1) - RECURS
    seed = int(np.lexsort((closeness, support))[-1])
    far = distances(faces, faces[seed]) / same_person
    nearest = [start + int(far[start : start + size].argmin()) for start, size in zip(starts, sizes, strict=True)]
    rivals = [n for n in range(len(faces)) if n not in nearest or far[n] > SOMEBODY_ELSE]
    if support[seed] < 2 or any(support[n] == support[seed] and 3 * closeness[n] > closeness[seed] for n in rivals):
        return None
    return unit(np.sum([faces[n] for n in nearest if far[n] <= RECURS], axis=0))


def _choose(faces: list[_Candidate], subject: Embedding | None, same_person: float) -> Sample | str:
    if subject is None:
        if len(faces) == 1 or faces[0].width >= DOMINANT * faces[1].width:
            return faces[0].sample
        return f"It shows {len(faces)} faces, and I cannot tell which is meant. Add a photo of the person alone."
    far = distances(np.stack([face.sample.embedding for face in faces]), subject) / same_person
    if far.min() > (SOMEBODY_ELSE if len(faces) == 1 else RECURS):
        return "It seems to show somebody other than the person in the other photos."
    return faces[int(far.argmin())].sample
