"""`kinsight replay` on a short and a long recording of devices, cameras and questions: python -m bench.replay"""

import base64
import itertools
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import store
from bench.common import median_ms, report
from bench.daemon import NAMES, QUESTIONS, household
from bench.faces import still_frames
from bench.rig import Daemon


def recording(minutes):
    """Each second has a device's change and a frame from every camera, and each minute a question."""
    frames = itertools.cycle([base64.b64encode(frame).decode() for frame in still_frames()])
    for second in range(60 * minutes):
        at, (turn, device) = store.START + second, divmod(second, len(NAMES))
        yield {"t": at, "topic": f"home/{NAMES[device]}", "payload": "ON" if turn % 2 else "OFF"}
        for room in store.ROOMS:
            yield {"t": at, "topic": f"kinsight/camera/{room}/frame", "payload_b64": next(frames)}
        if second % 60 == 59:
            yield {"t": at, "topic": "kinsight/ask", "payload": QUESTIONS[second // 60 % len(QUESTIONS)]}


def main():
    for minutes in 1, 60:
        with TemporaryDirectory() as folder:
            hub, path = Daemon(Path(folder), 1883, household()), Path(folder, "recording.jsonl")
            with path.open("w") as file:
                file.writelines(json.dumps(line) + "\n" for line in recording(minutes))
            seconds = median_ms(lambda path, hub=hub: hub.run("replay", path), [path]) / 1000
            report({"minutes": minutes, "mb": path.stat().st_size / 1e6, "seconds": seconds})


if __name__ == "__main__":
    main()
