"""Takes questions from every interface, keeps quick ones clear of slow ones, and publishes the answers."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from devices.answer import Answer
from devices.events import AudioChunk, Message, Question, Reply, SpokenQuestion
from devices.replies import answer_messages, spoken_messages
from hub.core import Hub
from hub.daemon.lane import Lane
from hub.daemon.metrics import Metrics
from hub.faults import survive
from hub.inquiry import Asked, Inquiry, refusal

MAX_WAITING = 1000
MAX_WAITING_FOR_MODELS = 64
MAX_WAITING_BYTES = 64 << 20
MAX_WAITING_CHUNKS = 2000
BUSY = "Too many questions are waiting. Ask again in a moment."


def _size(asked: Asked) -> int:
    if isinstance(asked, SpokenQuestion):
        return len(asked.audio)
    return len(asked.image or b"") if isinstance(asked, Question) else 0


class Desk:
    def __init__(self, hub: Hub, quick: Lane, publish: Callable[[Message], object], metrics: Metrics) -> None:
        """Every question passes through `quick`, so it never overtakes the device reports that came before it."""
        self._hub = hub
        self._quick = quick
        self._publish = publish
        self._metrics = metrics
        workers = hub.config.workers
        more_eyes = range(2, workers.questions_at_once + 1) if workers.enabled and not hub.config.models.vqa else ()
        self._eyes = [Lane("looking"), *(Lane(f"looking {number}") for number in more_eyes)]
        self._ears, self._mouth = Lane("hearing"), Lane("speaking")
        self.lanes = (self._ears, self._mouth, *self._eyes)
        self._lock = threading.Lock()
        self._waiting = self._waiting_bytes = 0

    def submit(self, asked: Asked) -> Future[Answer]:
        """Returns at once. The future is cancelled if the question was meant for another assistant."""
        began, size, outcome = time.perf_counter(), _size(asked), Future[Answer]()

        def finish(_: object) -> None:
            self._count(-1, -size)
            if not outcome.cancelled():
                self._send(outcome.result(), asked.reply)

        def understand() -> None:
            inquiry = Inquiry(self._hub, asked, began)
            if not inquiry.for_us:
                outcome.cancel()
            elif inquiry.slow:
                idlest = min(self._eyes, key=lambda lane: (lane.waiting, lane.busy_for_s))
                in_lane(idlest, lambda: outcome.set_result(inquiry.answer()))
            else:
                outcome.set_result(inquiry.answer())

        def in_lane(lane: Lane, job: Callable[[], None]) -> None:
            if lane.waiting < MAX_WAITING_FOR_MODELS:
                lane.submit(job)
            else:
                outcome.set_result(refusal(asked, BUSY))

        outcome.add_done_callback(finish)
        if not self._count(1, size):
            outcome.set_result(refusal(asked, BUSY))
        elif isinstance(asked, SpokenQuestion):
            self._quick.submit(lambda: in_lane(self._ears, understand))
        else:
            self._quick.submit(understand)
        return outcome

    def ask(self, asked: Asked) -> Answer:
        return self.submit(asked).result()

    def listen(self, chunk: AudioChunk) -> None:
        if self._ears.waiting < MAX_WAITING_CHUNKS:
            self._ears.submit(lambda: (spoken := self._hub.listen(chunk)) and self.submit(spoken))

    def _count(self, questions: int, size: int) -> bool:
        """Whether what now waits is within the limits."""
        with self._lock:
            self._waiting += questions
            self._waiting_bytes += size
            return self._waiting <= MAX_WAITING and self._waiting_bytes <= MAX_WAITING_BYTES

    def _send(self, answer: Answer, reply: Reply) -> None:
        self._metrics.answered(answer)
        for message in answer_messages(answer, reply):
            self._publish(message)
        if self._mouth.waiting < MAX_WAITING_FOR_MODELS and (reply.wants_speech or reply.hermes_site is not None):
            self._mouth.submit(lambda: self._speak(answer, reply))

    def _speak(self, answer: Answer, reply: Reply) -> None:
        speech = None
        with survive():
            speech = self._hub.voice.speak(answer.text) if reply.wants_speech else None
        for message in spoken_messages(answer, reply, speech):
            self._publish(message)
