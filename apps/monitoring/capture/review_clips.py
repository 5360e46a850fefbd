"""Clips that burner cameras keep for the review queue: finding, saving and deleting them."""

from contextlib import suppress
from datetime import timedelta

import numpy as np
from django.db import transaction
from django.db.models import ProtectedError
from django.utils import timezone

from apps.burner.models import ReviewSpan
from apps.burner.review import queue
from apps.datasets.models import Recording
from apps.datasets.storage.files import delete_if_unused
from apps.monitoring.capture.readings import CAMERAS
from apps.monitoring.frames_and_clips import save_clip
from apps.monitoring.history import coal_rates
from apps.monitoring.history.values import Values
from apps.monitoring.models import Camera, utc_datetime
from ml.burner.evaluation.doubtful_spans import DoubtfulSpan, doubtful_spans
from ml.burner.states.predictions import is_uncertain
from ml.labels import UNLABELLED
from ml.readers.feeds import Feed

WINDOW_S = 10
"""A camera's seconds are searched for a doubtful span in windows of this length."""
CLIP_EVERY_S = 300
MAX_WAITING = 50
"""The most clips from one camera that may wait in the review queue."""


class DoubtfulSpanFinder:
    """Follows one burner camera's seconds, and picks a doubtful span now and then."""

    def __init__(self) -> None:
        self._parts: list[Values] = []
        self._next_s = self._due_s = 0

    def add(self, camera: Camera, start_s: int, values: Values) -> DoubtfulSpan | None:
        """Take the next seconds. A span that is returned has its times in seconds since 1970."""
        if start_s != self._next_s:
            self._parts = []
        self._next_s = start_s + len(values)
        if start_s < self._due_s:
            return None
        self._parts.append(values)
        if len(window := np.concatenate(self._parts)) < WINDOW_S:
            return None
        self._parts, first_s = [], self._next_s - len(window)
        camera = CAMERAS.get(pk=camera.pk)  # its model or its burner's bands may have changed
        # A replay shows the past, to which today's coal rates do not apply.
        implied = (
            None if camera.replay_id else coal_rates.states_implied(camera, first_s, len(window))
        )
        from_log = np.full(len(window), UNLABELLED, np.int8) if implied is None else implied
        spans = doubtful_spans(window["state"], from_log, is_uncertain(window))
        if (span := min(spans, key=lambda each: each.priority, default=None)) is None:
            return None
        self._due_s = self._next_s + CLIP_EVERY_S
        return span._replace(start_s=first_s + span.start_s, end_s=first_s + span.end_s)


def keep_clip_for_review(camera: Camera, feed: Feed, span: DoubtfulSpan) -> None:
    if queue.waiting_in(camera.dataset_id).count() >= MAX_WAITING:
        return
    name = f"review-{utc_datetime(span.start_s):%Y%m%dT%H%M%SZ}.mp4"
    if clip := save_clip(camera, feed, name, span.start_s, span.end_s):
        within = span._replace(start_s=0, end_s=min(span.end_s - span.start_s, clip.seconds))
        ReviewSpan.objects.create(recording=clip, **within._asdict())


def delete_old_clips() -> None:
    """Delete the expired review clips that have no label, and that no timeline uses."""
    for dataset, days in Camera.objects.values_list("dataset", "keep_days"):
        old = Recording.objects.filter(
            dataset=dataset,
            start__lt=timezone.now() - timedelta(days),
            pk__in=ReviewSpan.objects.filter(run=None).values("recording"),
            span_labels=None,
        )
        for pk, file in old.values_list("pk", "stored"):
            with suppress(ProtectedError), transaction.atomic():
                old.filter(pk=pk).delete()
            delete_if_unused([file])
