"""What the household teaches the matcher: "that was me", "that wasn't me", and names for strangers."""

from dataclasses import dataclass

import numpy as np

from hub.errors import HubError
from hub.perception.faces import FaceReader
from hub.perception.gallery import SOMEONE, Identity, distances
from hub.perception.images import decode_image
from kg_store.graph import Graph
from kg_store.history.presence import Presence
from models.vectors import Embedding, unit

# In units of the embedder's `same_person`. A cluster is named in one step, so it had better split than mix.
SAME_CLUSTER = 0.88
FACES_PER_CLUSTER = 8


@dataclass(frozen=True)
class Cluster:
    """The sightings of one unknown face, newest first. Its `id` is that of the earliest, so it stays as they grow."""

    id: int
    presences: list[int]
    first: float
    last: float


class Corrections:
    def __init__(self, graph: Graph, reader: FaceReader) -> None:
        self._graph, self._reader, self._pictures = graph, reader, graph.history.pictures

    def correct(self, presence: int, person: str | None, learn: bool = True) -> Identity:
        """Says who a sighting was, or with None that it was not the person named."""
        sighting = self._graph.history.presence.get(presence)
        if sighting is None:
            raise HubError(f"There is no sighting {presence}. It may have been forgotten or have expired.")
        who = self._graph.people.require(person).id if person else None
        if learn:
            self._learn(sighting, who)
        # "Not me" does not say that it was a stranger: it may have been another member.
        identity = Identity("person", who, 1.0) if who else SOMEONE
        self._graph.history.presence.relabel(presence, who, identity.kind, identity.score, corrected=True)
        return identity

    def _learn(self, sighting: Presence, who: str | None) -> None:
        crop, embedding = self._pictures.face_crop(sighting.id), self._embedding(sighting.id)
        if crop is None or embedding is None:
            return
        faces, source, embedder = self._graph.faces, f"sighting:{sighting.id}", self._reader.embedder.name
        with self._graph.quads.database.transaction():
            # A second correction replaces what the first one taught.
            taught = faces.of(sighting.who) if sighting.who else []
            for face in taught + [face for face in faces.negatives() if face.person == who]:
                if face.source == source:
                    faces.remove(face.id)
            if sighting.who and sighting.who != who:
                faces.add(sighting.who, crop, embedding, embedder, source=source, negative=True)
            if who:
                faces.add(who, crop, embedding, embedder, source=source)

    def _embedding(self, presence: int) -> Embedding | None:
        face, embedder = self._pictures.face(presence), self._reader.embedder
        if face is None or face.embedder == embedder.name:
            return face.embedding if face else None
        if (crop := self._pictures.face_crop(presence)) is None:
            return None
        embedding = embedder.embed(decode_image(crop))
        self._pictures.set_face(presence, crop, embedding, embedder.name)
        return embedding

    def strangers(self) -> list[Cluster]:
        """The most often seen first."""
        faces, embedder = self._pictures.stranger_faces(), self._reader.embedder
        members: list[list[tuple[int, float]]] = []
        sums = means = np.empty((0, 0), np.float32)
        for face in sorted(faces, key=lambda face: face.presence):
            embedding = face.embedding if face.embedder == embedder.name else self._embedding(face.presence)
            if embedding is None:
                continue
            if not members:
                sums, means = np.zeros((2, len(faces), len(embedding)), np.float32)
            far = distances(means[: len(members)], embedding) / embedder.same_person
            n = int(far.argmin()) if members and far.min() <= SAME_CLUSTER else len(members)
            if n == len(members):
                members.append([])
            members[n].append((face.presence, face.at))
            sums[n] += embedding
            means[n] = unit(sums[n])
        clusters = [
            Cluster(group[0][0], [presence for presence, _ in reversed(group)], group[0][1], group[-1][1])
            for group in members
        ]
        return sorted(clusters, key=lambda cluster: (-len(cluster.presences), -cluster.last))

    def name_stranger(self, cluster: int, name: str) -> dict[int, Identity]:
        """Enrols the cluster's face under a name, new or known, and gives the name to all of its sightings."""
        found = next((each for each in self.strangers() if cluster in each.presences), None)
        if found is None:
            raise HubError("That unknown face is no longer kept. It may have expired or have been named already.")
        person = self._graph.people.ensure(name).id
        with self._graph.history.transaction():
            return {
                presence: self.correct(presence, person, learn=n < FACES_PER_CLUSTER)
                for n, presence in enumerate(found.presences)
            }
