from datetime import timedelta

import pytest
from django.db.models import F

from apps.burner.retraining import plan_retraining
from apps.burner.review import queue
from apps.datasets.models import Dataset, Recording
from apps.monitoring import frames_and_clips
from apps.monitoring.capture import review_clips
from apps.monitoring.history import coal_rates
from apps.monitoring.models import Alarm, Camera, CoalSample
from apps.registry.models import ModelVersion
from ml.burner.evaluation.doubtful_spans import DoubtfulSpan
from ml.burner.states.reasons import Reason
from ml.readers.feeds import ReplayFeed
from ml.readers.video import Video
from tests.apps.scripted_cameras import ScriptedCamera, live_values

JSON = "application/json"


def spans_found(camera, values, start_s):
    finder = review_clips.DoubtfulSpanFinder()
    found = (finder.add(camera, start_s + at, values[at:][:1]) for at in range(len(values)))
    return [
        (span.start_s - start_s, span.end_s - start_s, span.log_state) for span in found if span
    ]


def test_a_camera_keeps_one_doubtful_span_in_five_minutes():
    north, values = ScriptedCamera(), live_values([0] * 400)
    assert spans_found(north.camera, values, north.second) == []

    values["reason"][24:] = Reason.UNFAMILIAR

    assert spans_found(north.camera, values, north.second) == [(24, 30, None), (330, 340, None)]


def test_a_camera_doubts_a_state_that_the_coal_rate_contradicts():
    north = ScriptedCamera()
    coal_rates.store(
        CoalSample(burner=north.camera.burner, time_s=north.second + at, rate=60)
        for at in range(30)
    )

    assert spans_found(north.camera, live_values([0] * 12 + [1] * 18), north.second) == [
        (12, 20, 0)
    ]


@pytest.fixture
def watched(api, work, imported, campaign_files):
    """A camera on a burner with a trained model, and a feed of that burner's video."""
    north = ScriptedCamera()
    request = {"dataset": imported(*campaign_files).pk, "name": "North", "method": "handcrafted"}
    api.post("/api/v1/burner/trainings/", request, JSON)
    feed = ReplayFeed(Video(campaign_files[0]))
    feed.start_s = north.second - 10
    return north, feed, ModelVersion.objects.get(pk=work().result["version"])


def test_verdicts_and_reviewed_clips_are_learnt_and_unanswered_clips_expire(watched, api, work):
    north, feed, version = watched
    north.shows("uu")
    frames_and_clips.attach_clip(alarm := Alarm.objects.get(), feed, north.second)
    for at in (north.second + 30, north.second + 80):
        review_clips.keep_clip_for_review(north.camera, feed, DoubtfulSpan(at, at + 6, 0, None, 0))
    assert (north.camera.dataset, 2) in queue.queues()
    first = queue.waiting().filter(recording__dataset=north.camera.dataset).first()

    api.post(f"/api/v1/alarms/{alarm.pk}/judge/", {"verdict": "false"})
    clip = {"recording": first.recording_id, "start_s": first.start_s, "end_s": first.end_s}
    api.post("/api/v1/burner/review-spans/answer/", clip | {"answer": "semi_stable"})
    (listed,) = plan_retraining(version, None).new_labels
    api.post("/api/v1/burner/retrainings/", {"version": version.pk}, JSON)
    learnt = ModelVersion.objects.get(pk=work().result["version"]).details["campaigns"][1]

    assert listed.dataset == north.camera.dataset
    assert list(listed.labels.values()) == learnt["from_people"] == [2, 6, 0]
    assert learnt["seconds"] == 8
    clips = Recording.objects.filter(dataset=north.camera.dataset)
    clips.update(start=F("start") - timedelta(days=15))
    review_clips.delete_old_clips()
    assert {clip.name for clip in clips} == {f"alarm-{alarm.pk}.mp4", first.recording.name}


def test_a_verdict_on_a_replay_of_a_test_day_is_not_learnt(watched, imported, campaign_files, api):
    north, feed, version = watched
    test_day = imported(campaign_files[0])
    Dataset.objects.filter(pk=test_day.pk).update(test_only=True)
    Camera.objects.update(replay=test_day.recordings.get())
    north.shows("uu")
    frames_and_clips.attach_clip(alarm := Alarm.objects.get(), feed, north.second)

    api.post(f"/api/v1/alarms/{alarm.pk}/judge/", {"verdict": "false"})

    kept = next(s for s in plan_retraining(version, None).sources if s.dataset.kept_live)
    assert (kept.chosen, kept.new) == (True, 0)
    assert "a test campaign has the same footage" in " ".join(kept.notes)
