import dataclasses
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from apps.core.models import AuditEntry
from apps.datasets.models import Picture, Recording, SpanLabel
from apps.fire.review import queue
from apps.monitoring import frames_and_clips
from apps.monitoring.alarms import operator_actions
from apps.monitoring.alarms.summary import Summary
from apps.monitoring.capture import readings
from apps.monitoring.capture.monitor import Monitor
from apps.monitoring.history.values import no_signal
from apps.monitoring.models import (
    Alarm,
    Camera,
    Delivery,
    Destination,
    Priority,
    Reading,
    Shelf,
    utc_datetime,
)
from apps.monitoring.services import save_camera
from apps.plant.models import Burner
from ml.fire.inference.decisions import Decision, Reason
from ml.fire.inference.three_way import Domain
from ml.readers.feeds import ReplayFeed
from ml.readers.video import Video
from tests.apps.fire_runs import add_fire_run, image_set
from tests.apps.scripted_cameras import ScriptedCamera, live_values
from tests.samples import scene

DOUBTFUL_DECISION = Decision(
    p_fire=0.6,
    domain=Domain.BOUNDARY,
    reason=Reason.UNSURE,
    needs_review=True,
    p_first=0.6,
    p_second=0.6,
)


@pytest.fixture
def burner():
    Destination.objects.create(name="Control room", address="http://127.0.0.1:9/")
    return ScriptedCamera()


@pytest.fixture
def push(api, burner):
    def rates(*samples):
        """Each is (seconds before the camera's next second, value)."""
        values = [
            {
                "burner": "F3",
                "time": utc_datetime(burner.second - ago_s).isoformat(),
                "value": value,
            }
            for ago_s, value in samples
        ]
        assert (
            api.post("/api/v1/coal-rates/", {"values": values}, "application/json").status_code
            == 200
        )

    return rates


def sent():
    return [delivery.message["event"] for delivery in Delivery.objects.all()]


def test_delays_keep_a_wavering_flame_to_one_alarm(burner):
    assert burner.shows("..u.....u.....") == set()
    assert burner.shows("uu.....uu.........u" + "." * 9) == {"unstable"}
    assert burner.shows(".") == set()
    assert sent() == ["raised", "cleared"]


def test_an_intermittent_fault_still_raises_its_alarm(burner):
    assert burner.shows("u.u.u") == {"unstable"}


def test_semi_stable_is_an_alarm_only_when_it_lasts(burner):
    assert burner.shows("s" * 59) == set()
    assert burner.shows("s") == {"semi_stable"}


def test_neither_no_signal_nor_going_out_of_service_clears_an_alarm(burner, engineer):
    burner.shows("uu" + "." * 9)

    assert burner.shows("-" * 60 + "." * 4) == {"unstable", "camera_lost"}
    engineer.post(
        f"/live/burners/{burner.camera.burner_id}/service/", {"reason": "Trip", "minutes": 60}
    )
    assert burner.shows("u" * 60) == {"unstable"}
    engineer.post(f"/live/alarms/{Alarm.objects.get(kind='unstable').pk}/clear/")
    assert burner.shows("u" * 60) == set()


ZEROS = [(ago_s, 0.3) for ago_s in range(0, 361, 60)]


@pytest.mark.parametrize(
    ("samples", "priority"),
    [
        ([(5, 60)], Priority.CRITICAL),
        ([], Priority.CRITICAL),
        ([(5, "I/O Timeout")], Priority.CRITICAL),
        ([(ago_s + 120, value) for ago_s, value in ZEROS], Priority.CRITICAL),
        ([(20, 60), (8, 0)], Priority.HIGH),
        ([*ZEROS, (100, None)], Priority.HIGH),
        ([(360, 0), (0, 0)], Priority.HIGH),
        (ZEROS, None),
    ],
    ids=["flowing", "unknown", "bad", "stale", "trip", "one bad", "gap", "shut down"],
)
def test_only_a_fresh_good_and_sustained_zero_rate_suppresses_an_alarm(
    burner, push, samples, priority
):
    push(*samples)

    burner.shows("uuu")

    assert Alarm.objects.values_list("priority", flat=True).first() == priority


def test_coal_that_returns_to_a_lost_flame_escalates_its_alarm(burner, push, api):
    push((0, 60))
    burner.shows("uu")
    push((0, 0))
    api.post(f"/api/v1/alarms/{Alarm.objects.get().pk}/acknowledge/")
    burner.shows("u" * 200)
    push((0, 40))
    burner.shows("uu")

    assert sent() == ["raised", "acknowledged", "lowered", "escalated"]
    assert Alarm.objects.values_list("priority", "acknowledged").get() == (Priority.CRITICAL, False)


def test_coal_that_flows_to_a_lost_flame_raises_an_alarm_even_out_of_service(burner, push):
    Burner.objects.update(out_of_service_until=timezone.now() + timedelta(days=1))
    push((0, 60))

    assert burner.shows("uu") == {"unstable"}


def test_seconds_that_the_watchdog_covered_still_count_when_they_come():
    late = ScriptedCamera(ago_s=12)
    readings.record_for_stopped_monitors()
    assert Reading.objects.get().second > late.second + 3

    assert late.shows("uuu") == {"unstable"}


def test_states_that_come_too_late_to_be_shown_do_not_clear_the_alarm_for_no_signal():
    late = ScriptedCamera(ago_s=30)
    readings.record_for_stopped_monitors()

    assert late.shows("." * 20) == {"camera_lost"}


def test_late_states_clear_a_flame_alarm_though_each_was_first_reported_as_overdue():
    (late := ScriptedCamera()).shows("uu")
    for _ in range(4):
        readings.record(late.camera.pk, late.second, no_signal(1), owner=None)
        still_active = late.shows("...")

    assert still_active == set()


def test_a_gap_between_monitors_restarts_the_off_delay(burner):
    burner.shows("uu" + "." * 9)
    burner.second += 5

    assert burner.shows("." * 9) == {"unstable"}


def test_a_replays_alarm_does_not_stand_in_for_a_real_one_once_its_camera_is_live(burner, api):
    Camera.objects.update(replay=Recording.objects.first())
    burner.shows("uu")
    (camera := Camera.objects.get()).replay = None

    save_camera(camera, user=None)
    tags = api.get("/api/v1/tags/current/?tag=burner.F3.alarm_unstable_ac*").json()["results"]
    burner.shows("uu")

    assert [each["name"] for each in tags] == ["yes", "no"]  # acknowledged, and not active
    assert sent() == ["raised"]


def test_a_clock_that_is_set_back_leaves_no_stale_state_and_stops_no_alarm():
    burner = ScriptedCamera(ago_s=-600)
    burner.shows(".")
    assert Reading.objects.get().current["state"] == 3

    burner.second -= 600
    assert burner.shows("uu") == {"unstable"}


def test_fire_too_brief_for_its_own_alarm_is_still_a_possible_fire():
    assert ScriptedCamera("Yard", None).shows("..u..") == {"possible_fire"}


def test_a_shelved_alarm_is_silent_until_its_time_is_up(burner, api):
    burner.shows("uu")
    api.post(f"/api/v1/alarms/{Alarm.objects.get().pk}/shelve/", {"minutes": 15})
    burner.shows("." * 10 + "uu")
    operator_actions.end_expired_shelving()
    assert (Alarm.objects.count(), len(Summary().rows), sent()) == (
        2,
        0,
        ["raised", "shelved"],
    )

    Shelf.objects.update(until=timezone.now())
    operator_actions.end_expired_shelving()

    assert Delivery.objects.last().message.items() >= {"event": "unshelved", "active": True}.items()
    assert AuditEntry.objects.filter(topic="alarm").count() == 1


def test_a_verdict_labels_the_clip_even_if_given_before_the_clip_is_saved(
    burner, api, campaign_files
):
    burner.shows("uu")
    alarm, feed = Alarm.objects.get(), ReplayFeed(Video(campaign_files[0]))
    feed.start_s = burner.second - 60

    api.post(f"/api/v1/alarms/{alarm.pk}/judge/", {"verdict": "false_semi_stable"})
    frames_and_clips.attach_clip(alarm, feed, burner.second)

    span = SpanLabel.objects.get()
    assert (span.start_s, span.end_s, span.state, span.recording.seconds) == (6, 8, 1, 12)


def test_old_frames_are_deleted_unless_labelled_or_attached_to_an_alarm(api):
    yard = ScriptedCamera("Yard", None)
    assert yard.shows("s") == {"possible_fire"}
    camera, version, alarm = yard.camera, yard.camera.pinned_id, Alarm.objects.get()
    frames_and_clips.attach_frame(
        alarm, version, yard.second, scene(0, fire=True), DOUBTFUL_DECISION
    )
    for number in (1, 2, 3):
        frames_and_clips.keep_for_review(
            camera, version, yard.second + number, scene(number, fire=True), DOUBTFUL_DECISION
        )
    proof, labelled, untouched, recent = Picture.objects.all()
    assert queue.waiting(camera.dataset) == 4
    api.post(f"/api/v1/pictures/{labelled.pk}/label/", {"label": "unclear"})
    Picture.objects.exclude(pk=recent.pk).update(taken_at=timezone.now() - timedelta(days=15))
    file = untouched.stored.path

    frames_and_clips.delete_old_pictures()
    api.post(f"/api/v1/alarms/{alarm.pk}/judge/", {"verdict": "false"})

    assert dict(Picture.objects.values_list("pk", "label")) == {
        proof.pk: "non_fire",
        labelled.pk: "unclear",
        recent.pk: "",
    }
    assert not file.exists()


def test_a_cameras_queue_is_full_whichever_versions_filled_it(monkeypatch):
    monkeypatch.setattr(frames_and_clips, "MAX_WAITING", 5)
    yard = ScriptedCamera("Yard", None)
    first, second = yard.camera.pinned_id, add_fire_run(image_set(1), [0.5]).version_id

    sizes = []
    for number, version in enumerate([first, first, second, second, first, first, second]):
        frames_and_clips.keep_for_review(
            yard.camera, version, yard.second + number, scene(number, fire=True), DOUBTFUL_DECISION
        )
        sizes.append(queue.waiting(yard.camera.dataset))

    assert sizes == [1, 2, 3, 4, 5, 5, 5]


def test_under_double_review_a_verdict_is_no_vote_and_its_frame_waits_for_two_reviewers(api):
    yard = ScriptedCamera("Yard", None)
    yard.shows("s")
    alarm, dataset = Alarm.objects.get(), yard.camera.dataset
    sure = dataclasses.replace(DOUBTFUL_DECISION, domain=Domain.POSITIVE)
    frames_and_clips.attach_frame(
        alarm, yard.camera.pinned_id, yard.second, scene(0, fire=True), sure
    )
    assert queue.waiting(dataset) == 0
    dataset.double_review = True
    dataset.save()

    api.post(f"/api/v1/alarms/{alarm.pk}/judge/", {"verdict": "real"})

    assert (Alarm.objects.get().verdict, Picture.objects.get().votes.count()) == ("real", 0)
    assert queue.waiting(dataset) == 1


def test_a_camera_has_one_owner_and_a_former_one_cannot_write(burner):
    first, second = Monitor(), Monitor()
    for monitor in (first, second):
        monitor.renew_leases()
    assert Camera.objects.get().owner == first.owner

    Camera.objects.update(owned_until=timezone.now() - timedelta(seconds=1))
    for monitor in (second, first):
        monitor.renew_leases()

    assert Camera.objects.get().owner == second.owner
    with pytest.raises(readings.NotOwnerError):
        readings.record(burner.camera.pk, burner.second, live_values([0]), owner=first.owner)


def test_live_accuracy_is_against_the_pushed_rate(burner, push, engineer):
    burner.shows("." * 40 + "u" * 20)
    push(*((ago_s, 60 if ago_s > 30 else 0) for ago_s in range(0, 61, 10)))

    scores = engineer.get(burner.camera.get_absolute_url()).context["agreement"]

    assert np.array(scores["matrix"])[[0, 2, 2], [0, 0, 2]].tolist() == [30, 10, 20]


def test_an_old_frame_with_only_a_smoke_label_or_a_box_is_kept():
    yard = ScriptedCamera("Yard", None)
    for number in range(3):
        frame = yard.second + number, scene(number, fire=True), DOUBTFUL_DECISION
        frames_and_clips.keep_for_review(yard.camera, yard.camera.pinned_id, *frame)
    labelled, boxed, _ = Picture.objects.all()
    Picture.objects.filter(pk=labelled.pk).update(smoke=False)
    boxed.boxes.create(label="fire", left=0, top=0, right=0.5, bottom=0.5)
    Picture.objects.update(taken_at=timezone.now() - timedelta(days=15))

    frames_and_clips.delete_old_pictures()

    assert set(Picture.objects.all()) == {labelled, boxed}
