import io

import numpy as np
import pytest
from PIL import Image

from apps.datasets.models import Picture
from apps.monitoring.history.values import FireState, unpack
from apps.monitoring.models import Alarm, Delay, Delivery, Priority, Reading
from ml.burner.states import reasons
from ml.fire.inference.decisions import Reason
from tests.apps.scripted_fire_cameras import ScriptedFireCamera
from tests.detections import CORNERS, box, decided, plume

FIRE, SMOKE, NOTHING = decided(box(7, 7, 2)), decided(plume(3, 3, 2)), decided()
JUMPING = [decided(box(*corner), plume(*corner)) for corner in CORNERS] * 5
BOTH_FIRE_ALARMS = {"fire", "possible_fire"}


@pytest.fixture
def yard():
    return ScriptedFireCamera()


def latest():
    return unpack(Reading.objects.get().value, 1)[0]


def test_detections_that_jump_about_raise_no_alarm_but_are_still_recorded(yard):
    assert yard.sees(*JUMPING) == set()
    assert latest()["state"] == FireState.FIRE


def test_a_fire_in_one_place_is_raised_after_its_on_delay_and_no_later(yard):
    assert yard.sees(FIRE, FIRE) == set()
    assert yard.sees(FIRE) == BOTH_FIRE_ALARMS
    assert Picture.objects.get().alarms.count() == 2


def test_a_fire_that_is_missed_in_one_frame_is_raised(yard):
    assert yard.sees(FIRE, NOTHING, FIRE, FIRE, FIRE) == BOTH_FIRE_ALARMS


def test_seconds_that_were_skipped_are_not_looks(yard):
    assert yard.sees(FIRE, FIRE, seconds=5) == set()
    assert yard.sees(FIRE, seconds=5) == BOTH_FIRE_ALARMS


def test_a_camera_that_sends_a_picture_a_minute_raises_smoke_at_the_third(yard):
    active = [(yard.sees(SMOKE), yard.shows("-" * 59))[0] for _ in range(3)]

    assert ["smoke" in each for each in active] == [False, False, True]


def test_detections_that_jump_about_do_not_shorten_a_long_on_delay(yard):
    Delay.objects.create(kind="fire", on_s=10, off_s=30)

    assert yard.sees(*JUMPING, *[FIRE] * 9) == {"possible_fire"}
    assert yard.sees(FIRE) == BOTH_FIRE_ALARMS


def test_an_alarm_stays_while_fire_is_detected_anywhere_and_clears_after_it(yard):
    assert yard.sees(*[FIRE] * 3, *JUMPING * 2) == BOTH_FIRE_ALARMS
    assert yard.sees(NOTHING, seconds=30) == set()


def test_a_model_without_boxes_raises_a_possible_fire_from_one_frame(yard):
    fire = decided(p_fire=0.9, p_smoke=None)

    assert yard.sees(fire) == {"possible_fire"}
    assert yard.sees(fire, fire) == BOTH_FIRE_ALARMS
    assert [alarm.box for alarm in Alarm.objects.all()] == [None, None]


def test_doubt_about_fire_in_one_place_is_a_possible_fire(yard):
    doubt = decided(box(7, 7), p_fire=0.4, reason=Reason.UNSURE)

    assert (yard.sees(doubt, doubt), yard.sees(doubt)) == (set(), {"possible_fire"})


@pytest.mark.parametrize("reason", [Reason.SMOKE, Reason.AERIAL])
def test_doubt_that_is_not_about_fire_is_no_fire_with_uncertain_quality(yard, reason):
    assert yard.sees(*[decided(reason=reason)] * 5) == set()
    assert (latest()["state"], latest()["reason"]) == (FireState.NON_FIRE, reasons.Reason.UNSURE)


def test_doubt_about_smoke_does_not_hide_a_fire(yard):
    assert yard.sees(*[decided(box(7, 7), reason=Reason.SMOKE)] * 3) == BOTH_FIRE_ALARMS


def test_smoke_raises_its_own_alarm_which_is_sent_and_outlasts_a_lost_signal(yard, add):
    add("https://127.0.0.1:9/hook")

    assert yard.sees(SMOKE, SMOKE, SMOKE) == {"smoke"}
    assert Alarm.objects.get().priority == Priority.MEDIUM
    assert Delivery.objects.get().message["text"] == "Raised. Smoke: Yard."
    assert yard.shows("-" * 40) == {"smoke", "camera_lost"}
    assert yard.sees(NOTHING, seconds=30) == set()


def test_smoke_that_appears_in_a_picture_that_reads_as_frozen_is_reported(yard):
    yard.sees(NOTHING, frozen=True)

    assert latest()["state"] == FireState.NO_SIGNAL
    assert yard.sees(SMOKE, SMOKE, SMOKE, frozen=True) == {"smoke"}


@pytest.mark.parametrize(
    ("kind", "verdict", "labels"),
    [
        ("smoke", "real", ("", True)),
        ("smoke", "false", ("", False)),
        ("fire", "false", ("non_fire", None)),
    ],
)
def test_a_verdict_labels_only_the_hazard_of_its_alarm(yard, api, kind, verdict, labels):
    yard.sees(*[decided(box(7, 7), plume(3, 3))] * 3)

    api.post(f"/api/v1/alarms/{Alarm.objects.get(kind=kind).pk}/judge/", {"verdict": verdict})

    assert Picture.objects.values_list("label", "smoke").get() == labels


def test_the_alarms_picture_shows_the_box_that_persisted_and_what_is_stored_does_not(
    yard, api, engineer
):
    yard.image = Image.new("RGB", (280, 280), (90, 90, 90))
    yard.sees(*(decided(plume(*corner), plume(7, 7, 2)) for corner in CORNERS[:3]))
    alarm = Alarm.objects.get()

    sent = api.get(f"/api/v1/alarms/{alarm.pk}/still/").content
    rows, columns = np.nonzero(np.asarray(Image.open(io.BytesIO(sent)).convert("L")) > 200)

    assert api.get(f"/api/v1/alarms/{alarm.pk}/").json()["box"] == plume(7, 7, 2).edges._asdict()
    assert (rows.min(), columns.min(), rows.max(), columns.max()) == (137, 137, 182, 182)
    assert engineer.get(f"{alarm.get_absolute_url()}still.jpg").content == sent
    for stored in (io.BytesIO(alarm.still), alarm.picture.stored.path):
        assert np.asarray(Image.open(stored)).max() < 95


@pytest.mark.parametrize(
    ("decision", "shown"),
    [
        (SMOKE, ("Smoke", "smoke", 0.875)),
        (decided(box(7, 7), plume(3, 3)), ("Fire and smoke", "unstable", 0.875)),
        (decided(reason=Reason.AERIAL), ("No fire", "stable", None)),
    ],
)
def test_the_tile_names_smoke_and_is_not_sure_of_what_it_cannot_judge(engineer, decision, shown):
    ScriptedFireCamera(ago_s=3).sees(decision, decision, decision)

    (tile,) = engineer.get("/live/wall.json").json()["tiles"].values()

    assert (tile["label"], tile["colour"], tile["confidence"]) == shown
    assert tile["trend"][-1][0] == shown[1]
