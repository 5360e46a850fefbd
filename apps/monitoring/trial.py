"""The job that tries a camera's address."""

import threading

from apps.datasets.storage import as_jpeg
from apps.jobs.attempt import Attempt
from apps.monitoring.models import Camera
from ml.errors import InputError
from ml.progress import Progress
from ml.readers.feeds import OPEN_TIMEOUT_S

LENGTH_S = 3


def run_trial(attempt: Attempt, *, camera: int) -> None:
    row, stop = Camera.objects.get(pk=camera), threading.Event()
    attempt.report(Progress("Connecting", 0))
    deadline = threading.Timer(OPEN_TIMEOUT_S + 4 * LENGTH_S, stop.set)
    deadline.daemon = True
    deadline.start()
    frames = row.feed().frames(stop)
    if (first := next(frames, None)) is None:
        raise InputError("The camera answered, but sent no picture that could be decoded.")
    times = [first.offset_s]
    for frame in frames:
        times.append(frame.offset_s)
        if frame.offset_s > first.offset_s + LENGTH_S:
            stop.set()
    # The first second may be a burst of what the camera had buffered.
    rate = sum(1 <= at_s - times[0] < LENGTH_S for at_s in times) / (LENGTH_S - 1)
    tested = f"It sends {first.size[0]} by {first.size[1]} pixels, about {rate:.0f} times a second."
    with attempt.writing():
        Camera.objects.filter(pk=camera).update(
            tested=tested, test_picture=as_jpeg(first.preview())
        )
        attempt.succeed(row, camera=camera)
