"""Open-set matching: whose face is this, if anybody's?"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hub.perception.scene import Kind
from kg_store.faces import StoredFace
from models.vectors import Embedding, unit

# Distances here are in units of the embedder's `same_person`, which is set for a household of this size.
HOUSEHOLD = 6
# Each e-fold growth of the gallery tightens the limit by this much, which keeps false names per stranger level.
TIGHTENING = 0.036
# The fewer a person's photos, the further everybody lies from their mean. `same_person` is set for five.
FEW_PHOTOS_ALLOWANCE, PHOTOS = 0.17, 5
# A difference counts for half along a direction in which a person's own photos vary by this much (pose, smile, light).
OWN_VARIANCE, MOST_DIRECTIONS = 0.11, 16
CANDIDATES = 8
# A single sample, such as a correction made in odd light, also vouches for what lies very near it.
NEAREST_PENALTY = 0.16
RUNNER_UP_MARGIN = 0.07


class Standard(NamedTuple):
    """A face gets a name up to one distance and is a stranger's from another. In between it is just someone's."""

    name: float
    stranger: float


@dataclass(frozen=True)
class Identity:
    kind: Kind
    person: str | None = None
    score: float = 0.0


SOMEONE = Identity("someone")


def distances(vectors: Embedding, vector: Embedding) -> Embedding:
    return np.asarray(np.sqrt(np.maximum(0, 2 - 2 * vectors @ vector)), np.float32)


def _variation(samples: Embedding, same_person: float) -> Embedding:
    """Rows whose squared products with a difference add up to the part of its square that is excused."""
    if len(samples) < 2:
        return samples[:0]
    _, spreads, directions = np.linalg.svd(samples - samples.mean(0), full_matrices=False)
    counted = 1 / (1 + spreads**2 / len(samples) / (OWN_VARIANCE * same_person**2))
    return np.asarray(directions * np.sqrt(1 - counted**2)[:, None], np.float32)[:MOST_DIRECTIONS]


class Gallery:
    """A person's confirmed faces and their imported ones are two entries, so an import cannot shift the first."""

    def __init__(
        self, faces: Sequence[StoredFace], negatives: Sequence[StoredFace], same_person: float, strictness: float = 1
    ) -> None:
        self.faces, self.negatives, self.same_person, self.strictness = faces, negatives, same_person, strictness
        entries: defaultdict[tuple[str, bool], list[Embedding]] = defaultdict(list)
        for face in faces:
            entries[face.person, face.confirmed].append(face.embedding)
        self._people = [person for person, _ in entries]
        self._negatives: defaultdict[str, list[Embedding]] = defaultdict(list)
        for face in negatives:
            self._negatives[face.person].append(face.embedding)
        if not entries:
            return
        counts = np.array([len(samples) for samples in entries.values()])
        self._samples = np.stack([sample for samples in entries.values() for sample in samples])
        self._starts = np.cumsum(counts) - counts
        self._means = unit(np.add.reduceat(self._samples, self._starts))
        self._units = same_person * (1 + FEW_PHOTOS_ALLOWANCE / counts**0.7) / (1 + FEW_PHOTOS_ALLOWANCE / PHOTOS**0.7)
        self._variation = [_variation(np.stack(samples), same_person) for samples in entries.values()]
        confirmed = sum(is_confirmed for _, is_confirmed in entries)
        rivals = np.array([confirmed if is_confirmed else HOUSEHOLD + len(entries) for _, is_confirmed in entries])
        self._limits = (1 - TIGHTENING * np.log(np.maximum(1, rivals / HOUSEHOLD))) / strictness

    def apart(self, a: Embedding, b: Embedding) -> float:
        return float(distances(a, b)) / self.same_person

    def identify(self, embedding: Embedding, standard: Standard) -> Identity:
        ranked = self._ranked(embedding)
        if not ranked or ranked[0][0] >= max(standard):
            return Identity("stranger")
        distance, entry = ranked[0]
        person = self._people[entry]
        runner_up = next((far for far, other in ranked if self._people[other] != person), math.inf)
        if distance <= standard.name * self._limits[entry] and runner_up - distance >= RUNNER_UP_MARGIN:
            return Identity("person", person, round(1 / (1 + math.exp(10 * (distance - 1.1))), 3))
        # Being no nearer than the nearest of hundreds of people does not make a face familiar.
        return Identity("stranger") if distance >= standard.stranger * self._limits[entry] else SOMEONE

    def _ranked(self, embedding: Embedding) -> list[tuple[float, int]]:
        """The nearest few entries, leaving out people whom a face like this one was said not to be."""
        if not self._people:
            return []
        nearest = np.minimum.reduceat(distances(self._samples, embedding), self._starts)
        vouched = nearest / self.same_person + NEAREST_PENALTY
        roughly = np.minimum(distances(self._means, embedding) / self._units, vouched)
        return sorted(
            (min(self._distance(entry, embedding), float(vouched[entry])), entry)
            for entry in np.argsort(roughly, kind="stable")[:CANDIDATES].tolist()
            if not self._is_denied(self._people[entry], embedding, float(nearest[entry]))
        )

    def _distance(self, entry: int, embedding: Embedding) -> float:
        difference = embedding - self._means[entry]
        excused = self._variation[entry] @ difference
        return math.sqrt(max(0, difference @ difference - excused @ excused)) / float(self._units[entry])

    def _is_denied(self, person: str, embedding: Embedding, nearest: float) -> bool:
        negatives = self._negatives.get(person)
        return bool(negatives and distances(np.stack(negatives), embedding).min() <= nearest)


def one_name_each(identities: Sequence[Identity]) -> list[Identity]:
    """Nobody is in one picture twice: the best match keeps the name."""
    best: dict[str, int] = {}
    for n, identity in enumerate(identities):
        if identity.person and identity.score > identities[best.setdefault(identity.person, n)].score:
            best[identity.person] = n
    return [SOMEONE if one.person and best[one.person] != n else one for n, one in enumerate(identities)]
