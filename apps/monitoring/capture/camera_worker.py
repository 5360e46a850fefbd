"""One camera's two threads: one reads its frames, and the other classifies and records them."""

import logging
import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from django.db import connection
from PIL import Image

from apps.jobs.periodic import run_periodically
from apps.monitoring import frames_and_clips
from apps.monitoring.alarms.raising import Places
from apps.monitoring.capture import readings
from apps.monitoring.capture.connections import feed_of
from apps.monitoring.capture.reference_sync import ReferenceSync
from apps.monitoring.capture.review_clips import DoubtfulSpanFinder, keep_clip_for_review
from apps.monitoring.capture.stream_classifiers import (
    BurnerStreamClassifier,
    FireStreamClassifier,
    Sample,
    StreamClassifier,
)
from apps.monitoring.history.values import NO_SIGNAL, Values
from apps.monitoring.models import HAZARDS, Alarm, AlarmKind, Camera
from ml.burner.states.reasons import Reason
from ml.errors import error_message
from ml.fire.inference.three_way import Domain
from ml.readers.cameras.errors import LoginRefusedError, UntrustedCertificateError
from ml.readers.feeds import Feed
from ml.readers.images import as_jpeg
from ml.readers.pacing import LATE_S

logger = logging.getLogger(__name__)

GRACE_S = 4
"""A second whose frames have not arrived this long after it began is recorded as no signal."""
LONGEST_BACKLOG_S = 30
FIRST_RECONNECT_S, LONGEST_RECONNECT_S = 0.5, 8
DOUBTFUL_EVERY_S, SPOT_CHECK_EVERY_S = 60, 3600
PROBLEMS = {
    Reason.MISSING: "Pictures are not coming from the camera every second.",
    Reason.FROZEN: "The picture is frozen.",
    Reason.TOO_SLOW: "The monitor cannot decode this camera's video fast enough.",
}
REFUSED_LOGIN_ADVICE = (
    "Correct them in the camera's address, or correct the account on the camera and press Test. "
    "Otherwise FlameWeb tries again within an hour."
)

_write_lock = threading.Lock()
"""Cameras write one at a time. SQLite would enforce that too, but by sleeping and retrying."""


class Fault(NamedTuple):
    """Why the camera's seconds have no picture."""

    reason: Reason
    text: str
    until_s: float = math.inf
    """The first second that had a picture again."""


class CameraWorker:
    def __init__(self, camera: Camera, model: tuple[int, StreamClassifier], owner: str) -> None:
        self.camera, self.model, self._owner = camera, model, owner
        """`model` is a version's id and its classifier.

        The monitor may replace it with another that has the same preprocessing. It also keeps the
        camera's zones and masks up to date.
        """
        self.stop = threading.Event()
        self._feed: Feed | None = None
        self._waiting: dict[int, Sample] = {}
        self._next_s: int | None = None
        self._started_s, self._ended = time.time(), False
        self._fault = Fault(Reason.MISSING, "The camera has not sent a picture yet.")
        self._model_fault = ""
        self._deciding_since_s: float | None = None
        self._decision_took_s = 0.0
        self._unsaved: tuple[int, Values, Sample | None] | None = None
        self._places: Places = {}
        self._doubtful_spans = DoubtfulSpanFinder()
        self._reference_sync = ReferenceSync(camera)
        self._kept_s = {True: 0, False: int(time.time())}
        """When a doubtful frame (True) and a spot check (False) were last kept for review."""
        threading.Thread(target=self._capture, daemon=True).start()
        threading.Thread(
            target=run_periodically, args=(self._classify_and_save, 0.1, self.stop), daemon=True
        ).start()

    def why_overdue(self) -> tuple[Reason, str]:
        if self._model_fault:
            return Reason.MODEL_FAILED, self._model_fault
        so_far_s = time.monotonic() - (self._deciding_since_s or time.monotonic())
        if (took_s := max(so_far_s, self._decision_took_s)) > LATE_S:
            return (
                Reason.TOO_SLOW,
                f"The model is too slow: a decision takes {took_s:.0f} s or more.",
            )
        if self._decoded_until_s() < time.time() - GRACE_S:
            return Reason.TOO_SLOW, PROBLEMS[Reason.TOO_SLOW]
        # The camera has no picture, or its first one is still on the way.
        if self._fault.until_s > time.time() - GRACE_S:
            return self._fault.reason, self._fault.text
        return Reason.TOO_SLOW, "The monitor is overloaded, or is waiting for the database."

    def _capture(self) -> None:
        wait_s = FIRST_RECONNECT_S
        while not self.stop.is_set() and not self._ended:
            try:
                self._feed = self._feed or feed_of(self.camera)
                for sample in self.model[1].samples(self._feed.frames(self.stop)):
                    frozen = sample.frozen and self.camera.finds_freezes
                    self._waiting[sample.second] = replace(sample, frozen=frozen)
                    self._waiting.pop(sample.second - LONGEST_BACKLOG_S, None)
                    if self._fault.until_s > sample.second:
                        self._fault = self._fault._replace(until_s=sample.second)
                        wait_s = FIRST_RECONNECT_S
                self._ended = True
            except LoginRefusedError as error:
                self._fault = Fault(Reason.LOGIN_REFUSED, f"{error} {REFUSED_LOGIN_ADVICE}")
            except UntrustedCertificateError as error:
                self._fault = Fault(
                    Reason.UNTRUSTED_CERTIFICATE,
                    f"{error} Press Test on the camera's page to check it.",
                )
            except Exception as error:
                self._fault = Fault(
                    Reason.MISSING, error_message("The stream could not be used", error)
                )
            self.stop.wait(wait_s)
            wait_s = min(2 * wait_s, LONGEST_RECONNECT_S)

    def _classify_and_save(self) -> None:
        if self._unsaved is None and (samples := self._take_ready_samples()):
            start_s = (self._next_s or 0) - len(samples)
            values = self._classify(start_s, samples)
            self._unsaved = start_s, values, next(filter(None, reversed(samples)), None)
        if self._unsaved:
            self._save(*self._unsaved)
        elif self._ended and not self._waiting and not self.stop.is_set():
            readings.switch_off(self.camera)
            self.stop.set()

    def _classify(self, start_s: int, samples: list[Sample | None]) -> Values:
        version, classifier = self.model
        if isinstance(classifier, BurnerStreamClassifier):
            self._reference_sync.update(classifier)
        if isinstance(classifier, FireStreamClassifier):
            classifier.area = self.camera.watched_area
        self._deciding_since_s = began_s = time.monotonic()
        try:
            values, self._model_fault = classifier.classify(samples), ""
        except Exception as error:
            self._model_fault = error_message("The model failed", error)
            raise
        finally:
            self._deciding_since_s, self._decision_took_s = None, time.monotonic() - began_s
        if isinstance(classifier, FireStreamClassifier):
            self._places = classifier.places
        values["version"], values["origin"] = version, self.camera.origin
        values["reason"][values["reason"] == Reason.MISSING] = self._why_missing(start_s)
        return values

    def _why_missing(self, second: int) -> Reason:
        if second < self._fault.until_s:
            return self._fault.reason
        if self._feed and self._feed.last_dropped_s >= second:
            return Reason.TOO_SLOW
        return Reason.MISSING

    def _decoded_until_s(self) -> float:
        """Frames from this time on may have arrived, but have not been decoded yet."""
        return (self._feed and self._feed.working_on_s) or time.time()

    def _take_ready_samples(self) -> list[Sample | None]:
        """Take the samples that are ready, in order, with None for each second that timed out."""
        now_s, arrived = int(time.time()), list(self._waiting)
        if self._next_s and self._next_s > now_s + GRACE_S:  # the clock has been set back
            self._next_s, self._waiting, arrived = None, {}, []
        if self._next_s is None and not arrived and now_s - self._started_s < GRACE_S:
            return []
        first_s = min(arrived, default=now_s - GRACE_S) if self._next_s is None else self._next_s
        first_s = max(first_s, now_s - LONGEST_BACKLOG_S)
        timed_out_s = min(now_s - GRACE_S + 1, int(self._decoded_until_s()) - 1)
        self._next_s = max(
            first_s, *(each + 1 for each in arrived), 0 if self._ended else timed_out_s
        )
        taken = {second: self._waiting.pop(second, None) for second in arrived}
        return [taken.get(second) for second in range(first_s, self._next_s)]

    def _save(self, start_s: int, values: Values, newest: Sample | None) -> None:
        problem = ""
        if len(reasons := values["reason"][values["state"] == NO_SIGNAL]):
            has_fault = start_s < self._fault.until_s
            problem = self._fault.text if has_fault else PROBLEMS.get(reasons[-1], "")
        picture = as_jpeg(newest.preview, quality=70) if newest else None
        try:
            with _write_lock:
                raised = readings.record(
                    self.camera.pk,
                    start_s,
                    values,
                    owner=self._owner,
                    picture=picture,
                    problem=problem,
                    places=self._places,
                )
        except readings.NotOwnerError:
            self.stop.set()
            return
        self._unsaved = None
        for alarm in raised:
            self._after_clip_ends(partial(self._keep_clip, alarm))
        feed = self._feed if self.camera.burner_id else None
        if feed and (span := self._doubtful_spans.add(self.camera, start_s, values)):
            self._after_clip_ends(partial(keep_clip_for_review, self.camera, feed, span))
        if newest and values["state"][-1] != NO_SIGNAL:
            self._keep_frame(newest, [alarm for alarm in raised if alarm.kind in HAZARDS])

    def _keep_frame(self, sample: Sample, alarms: list[Alarm]) -> None:
        version, classifier = self.model
        if classifier.decision is None:
            return
        doubtful = classifier.decision.needs_review or classifier.decision.domain is Domain.BOUNDARY
        due_s = self._kept_s[doubtful] + (DOUBTFUL_EVERY_S if doubtful else SPOT_CHECK_EVERY_S)
        if not alarms and sample.second < due_s:
            return
        frame = (version, sample.second, Image.fromarray(sample.content), classifier.decision)
        self._kept_s[doubtful] = sample.second
        for alarm in alarms:
            frames_and_clips.attach_frame(alarm, *frame)
        if not alarms:
            frames_and_clips.keep_for_review(self.camera, *frame)

    def _keep_clip(self, alarm: Alarm) -> None:
        if self._feed is None:
            return
        at_s = alarm.raised_at.timestamp()
        if alarm.kind == AlarmKind.CAMERA_LOST:
            at_s = min(at_s, Camera.objects.get(pk=self.camera.pk).reading.pictured_s)
        frames_and_clips.attach_clip(alarm, self._feed, at_s)

    def _after_clip_ends(self, work: Callable[[], None]) -> None:
        def do() -> None:
            try:
                work()
            except Exception:
                logger.exception("A clip from %s was not kept.", self.camera)
            finally:
                connection.close()

        timer = threading.Timer(frames_and_clips.AFTER_S, do)
        timer.daemon = True
        timer.start()
