"""Frames and clips from live cameras: saving, labelling and deleting them."""

import io
from dataclasses import asdict
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from PIL import Image

from apps.core.batching import delete_in_batches
from apps.datasets.labels import editing, voting
from apps.datasets.models import Picture, PictureLabel, Recording
from apps.datasets.storage.files import delete_if_unused, store, store_image
from apps.fire.models import Decision, Run
from apps.fire.review import queue
from apps.fire.spot_checks import mark_as_spot_check
from apps.fire.training_samples import learnt_from
from apps.monitoring.alarms import events
from apps.monitoring.models import Alarm, AlarmKind, Camera, Verdict, utc_datetime
from ml.fire.inference import decisions
from ml.fire.inference.three_way import Domain
from ml.labels import State
from ml.readers import clips
from ml.readers.feeds import Feed, ReplayFeed
from ml.readers.images import fingerprint
from ml.readers.video import Video

BEFORE_S, AFTER_S = 8, 4
LABELLED_S = 2
"""A verdict labels this much of a burner's clip, up to the moment of its alarm."""
MAX_WAITING = 200
"""The most frames from one camera that may wait in the review queue."""
REAL_STATES = {
    AlarmKind.UNSTABLE.value: State.UNSTABLE,
    AlarmKind.SEMI_STABLE.value: State.SEMI_STABLE,
}
FALSE_STATES = {
    Verdict.FALSE.value: State.STABLE,
    Verdict.FALSE_SEMI_STABLE.value: State.SEMI_STABLE,
}


def keep_for_review(
    camera: Camera, version: int, second: int, image: Image.Image, decision: decisions.Decision
) -> None:
    """Add a frame to the review queue, unless that is full. A confident frame is a spot check."""
    if queue.waiting(camera.dataset) < MAX_WAITING:
        run = _live_run(camera, version)
        _keep(camera, run, second, image, decision, audit=decision.domain is not Domain.BOUNDARY)


def attach_frame(
    alarm: Alarm, version: int, second: int, image: Image.Image, decision: decisions.Decision
) -> None:
    """Alarms that one frame raised together share its picture."""
    camera = alarm.camera
    assert camera is not None
    run = _live_run(camera, version)
    kept = Picture.objects.filter(dataset=camera.dataset_id, taken_at=utc_datetime(second)).first()
    _attach(alarm, picture=kept or _keep(camera, run, second, image, decision, audit=False))


def attach_clip(alarm: Alarm, feed: Feed, at_s: float) -> None:
    assert alarm.camera is not None
    name = f"alarm-{alarm.pk}.mp4"
    if clip := save_clip(alarm.camera, feed, name, at_s - BEFORE_S, at_s + AFTER_S):
        _attach(alarm, clip=clip)


def save_clip(
    camera: Camera, feed: Feed, name: str, start_s: float, end_s: float
) -> Recording | None:
    """Keep a recent period of a feed in the camera's dataset, unless it had no frames."""
    frames = feed.between(start_s, end_s)
    if (first := next(frames, None)) is None:
        return None
    stored = store(io.BytesIO(clips.encoded(first, frames)))
    info = Video(stored.path).describe()
    return Recording.objects.create(
        dataset_id=camera.dataset_id,
        name=name,
        stored=stored,
        start=utc_datetime(first.offset_s),
        replay_of_id=camera.replay_id,
        replay_offset_s=first.offset_s - feed.start_s if isinstance(feed, ReplayFeed) else None,
        **{name: getattr(info, name) for name in ("duration_s", "frames", "width", "height")},
    )


def label_evidence(alarm: Alarm) -> None:
    """Turn the operator's verdict into a label on the alarm's picture or clip.

    A verdict on smoke says nothing about fire, and one on fire says nothing about smoke.
    """
    if (user := alarm.judged_by) is None:
        return
    if alarm.picture_id:
        real = alarm.verdict == Verdict.REAL
        # Everybody sees a verdict, so it cannot be a vote. The frame is in the review queue.
        if Picture.objects.get(pk=alarm.picture_id).dataset.double_review:
            return
        if alarm.kind == AlarmKind.SMOKE:
            voting.answer([alarm.picture_id], smoke=real, user=user)
        else:
            label = PictureLabel.FIRE if real else PictureLabel.NON_FIRE
            voting.answer([alarm.picture_id], label, user=user)
    elif alarm.kind in REAL_STATES and alarm.clip and alarm.clip.start:
        end_s = round((alarm.raised_at - alarm.clip.start).total_seconds())
        state = FALSE_STATES.get(alarm.verdict, REAL_STATES[alarm.kind])
        if 0 < end_s < alarm.clip.seconds + LABELLED_S:
            span = {"start_s": end_s - LABELLED_S, "end_s": end_s}
            editing.label_span(alarm.clip, **span, state=state, author=user)


def delete_old_pictures() -> None:
    """Delete expired pictures, except those with a label, a box, a reviewer's vote or an alarm."""
    for dataset, days in Camera.objects.values_list("dataset", "keep_days"):
        old = Picture.objects.filter(dataset=dataset, taken_at__lt=timezone.now() - timedelta(days))
        bare = old.filter(smoke=None, boxes=None, votes=None, alarms=None)
        untouched = bare.filter(label_history=None, annotation_history=None)
        files = list(untouched.values_list("stored", flat=True))
        delete_in_batches(untouched)
        delete_if_unused(files)


@transaction.atomic
def _attach(alarm: Alarm, **evidence: Picture | Recording) -> None:
    events.lock(alarm.source)
    Alarm.objects.filter(pk=alarm.pk).update(**evidence)
    alarm = Alarm.objects.get(pk=alarm.pk)
    if "picture" in evidence or not alarm.picture_id:
        label_evidence(alarm)  # the operator may already have given a verdict


def _live_run(camera: Camera, version: int) -> Run:
    fields = {
        "dataset_id": camera.dataset_id,
        "version_id": version,
        "job": None,
        "test_only": False,
    }
    return Run.objects.filter(**fields).first() or Run.objects.create(**fields)


def _keep(
    camera: Camera,
    run: Run,
    second: int,
    image: Image.Image,
    decision: decisions.Decision,
    *,
    audit: bool,
) -> Picture:
    stored = store_image(image)
    same_scene = learnt_from(run.version_id, run.dataset_id)
    with transaction.atomic():
        picture = Picture.objects.create(
            dataset_id=camera.dataset_id,
            path=f"{camera.key}/{utc_datetime(second):%Y%m%dT%H%M%SZ}.jpg",
            source=camera.key,
            stored=stored,
            fingerprint=fingerprint(image),
            # Never grouped with near-duplicates, as a small flame barely changes a fingerprint.
            group=second % 2**31,
            taken_at=utc_datetime(second),
            watched_area=None if camera.watched_area.is_whole else asdict(camera.watched_area),
        )
        row = Decision.of(picture, decision, trained_on=False, same_scene=same_scene)
        row.run = run
        if audit:
            mark_as_spot_check(row)
        row.save()
    return picture
