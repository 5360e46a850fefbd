"""The job behind a camera's Test button: it connects, and reports what the camera sends."""

import threading

from apps.jobs.attempt import Attempt
from apps.monitoring.capture.connections import feed_of
from apps.monitoring.models import Camera
from ml.errors import InputError
from ml.progress import Progress
from ml.readers.cameras.errors import UntrustedCertificateError
from ml.readers.cameras.packets import OPEN_TIMEOUT_S
from ml.readers.images import as_jpeg

LENGTH_S, LONGEST_KEY_FRAME_WAIT_S = 3, 15
LONGEST_FRAME_INTERVAL_S = 1.1


def run_connection_check(attempt: Attempt, *, camera: int) -> None:
    row = Camera.objects.get(pk=camera)
    attempt.report(Progress("Connecting", 0))
    try:
        (tested, picture), untrusted = _check(row), ""
    except UntrustedCertificateError as error:
        tested, picture, untrusted = str(error), None, error.fingerprint
    with attempt.writing():
        Camera.objects.filter(pk=camera, encrypted_address=row.encrypted_address).update(
            tested=tested, test_picture=picture, untrusted_fingerprint=untrusted
        )
        attempt.succeed(row, camera=camera)


def _check(camera: Camera) -> tuple[str, bytes]:
    """A sentence about the camera's picture size and frame rate, and its first picture."""
    stop = threading.Event()
    deadline = threading.Timer(OPEN_TIMEOUT_S + LONGEST_KEY_FRAME_WAIT_S + LENGTH_S, stop.set)
    deadline.daemon = True
    deadline.start()
    frames = feed_of(camera, testing=True).frames(stop)
    if (first := next(frames, None)) is None:
        raise InputError(
            "The camera answered, but sent no picture that could be decoded. "
            "Check that the address is that of its video stream."
        )
    times = [first.offset_s]
    for frame in frames:
        times.append(frame.offset_s)
        if frame.offset_s > first.offset_s + LENGTH_S:
            stop.set()
    # The first second may be a burst of what the camera had buffered.
    rate = sum(1 <= at_s - times[0] < LENGTH_S for at_s in times) / (LENGTH_S - 1)
    pace = f"about {rate:.0f} times a second."
    if times[-1] - times[0] > LONGEST_FRAME_INTERVAL_S * (len(times) - 1) or len(times) == 1:
        pace = "but less than once a second. That is too slow: some seconds will have no signal."
    tested = f"The camera sends pictures of {first.size[0]} by {first.size[1]} pixels, {pace}"
    return tested, as_jpeg(first.preview())
