"""Does the jobs: on a worker, or on the hub while it has none."""

import threading
import time
from dataclasses import dataclass

from devices.events import Frame
from hub.errors import HubError
from hub.perception.faces import FaceReader
from hub.perception.gallery import Gallery
from hub.perception.observation import Observation
from hub.perception.watcher import Watcher
from hub.workers.messages import Ask, Result, SentTrack, Watch
from models.library import Library
from models.vqa import Candidate, VisualAnswerer


@dataclass
class _Post:
    watcher: Watcher
    gallery: Gallery
    used: float = 0.0


class Station:
    """Each camera's jobs must come one at a time."""

    def __init__(self, library: Library, reader: FaceReader) -> None:
        self._library, self._reader = library, reader
        self._posts: dict[str, _Post] = {}
        self._lock = threading.Lock()

    def watch(self, job: Watch) -> Result:
        if job.gallery and job.gallery.embedder != self._reader.embedder.name:
            return Result(failure="it has another face embedder; give it the hub's [faces] section")
        if (post := self._post_for(job)) is None:
            return Result(failure="it had let the camera go")
        observation, refusal = None, None
        try:
            observation = _call(post, job)
        except HubError as error:
            refusal = str(error)
        shot, tracks = post.watcher.shot, [SentTrack.of(track) for track in post.watcher.tracks]
        return Result(observation=observation, refusal=refusal, shot_at=shot.at if shot else None, tracks=tracks)

    def release(self, camera: str) -> None:
        with self._lock:
            self._posts.pop(camera, None)

    def release_idle(self, seconds: float) -> None:
        with self._lock:
            self._posts = {name: post for name, post in self._posts.items() if time.monotonic() - post.used < seconds}

    def _post_for(self, job: Watch) -> _Post | None:
        post = self._posts.get(job.camera)
        if job.gallery and (handover := job.handover):
            post = _Post(Watcher(handover.camera, self._reader, self._library), job.gallery.gallery())
            frames = [Frame(camera=job.camera, image=image, at=at) for at, image in handover.frames]
            post.watcher.resume([track.track() for track in handover.tracks], frames, post.gallery)
        elif job.gallery and post:
            post.gallery = job.gallery.gallery()
        if post:
            with self._lock:
                post.used, self._posts[job.camera] = time.monotonic(), post
        return post


def _call(post: _Post, job: Watch) -> Observation | None:
    match job.call:
        case "observe":
            return post.watcher.observe(Frame(camera=job.camera, image=job.image, at=job.at), post.gallery)
        case "look":
            return post.watcher.look(job.at, post.gallery)
        case "tick":
            return post.watcher.tick(job.at)


def answer(model: VisualAnswerer, job: Ask) -> Result:
    encoding = model.encode(job.image.pixels())
    if job.answers is None:
        return Result(candidates=model.answer(encoding, job.question, job.top_k, job.least))
    scores = model.score(encoding, job.question, job.answers)
    return Result(candidates=list(map(Candidate, job.answers, scores, strict=True)))
