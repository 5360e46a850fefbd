import json

import pytest

from apps.accounts.models import Role
from apps.core.models import AuditEntry
from apps.monitoring.models import Alarm, Camera
from apps.monitoring.services import save_camera
from tests.apps.scripted_cameras import ScriptedCamera
from tests.apps.scripted_fire_cameras import ScriptedFireCamera
from tests.detections import box, decided, plume

LEFT_HALF = {"left": 0, "top": 0, "right": 0.5, "bottom": 1}
RIGHT_HALF = {"left": 0.5, "top": 0, "right": 1, "bottom": 1}


@pytest.fixture
def yard():
    return ScriptedFireCamera()


@pytest.fixture
def put(api):
    def zones_and_masks(scripted, **boxes):
        url = f"/api/v1/cameras/{scripted.camera.pk}/zones/"
        return api.put(url, {"zones": [], "masks": []} | boxes, "application/json")

    return zones_and_masks


def test_a_mask_is_audited_and_shown_and_hides_only_what_is_under_it(yard, put, signed_in):
    saved = put(yard, masks=[LEFT_HALF]).json()

    assert saved == {"zones": [], "masks": [LEFT_HALF], "hidden_share": 0.5}
    assert AuditEntry.objects.filter(text__contains="hide 50.0% of its picture").count() == 1
    page = signed_in(Role.VIEWER).get(yard.camera.get_absolute_url()).text
    assert "50.0% of the picture is not watched" in page
    assert yard.sees(*[decided(box(2, 2), plume(2, 2))] * 5) == set()
    assert yard.sees(*[decided(box(2, 2), box(9, 2))] * 3) == {"fire", "possible_fire"}


def test_a_fire_whose_only_box_is_under_a_mask_goes_to_a_person(yard, put):
    put(yard, masks=[LEFT_HALF])

    yard.sees(decided(box(2, 2)))
    assert (yard.classifier.decision.needs_review, yard.classifier.decision.domain) == (
        True,
        "boundary",
    )

    yard.sees(decided(box(2, 2), box(9, 2)))
    assert not yard.classifier.decision.needs_review


def test_an_alarm_in_a_zone_has_its_box_and_its_frame_in_the_whole_picture(yard, put):
    put(yard, zones=[RIGHT_HALF])

    yard.sees(*[decided(plume(7, 7, 7))] * 3)

    alarm = Alarm.objects.get()
    assert alarm.box == {"left": 0.75, "top": 0.5, "right": 1, "bottom": 1}
    assert alarm.picture.decisions.get().boxes[0].items() >= alarm.box.items()


@pytest.mark.parametrize(
    "boxes",
    [
        {"masks": [LEFT_HALF, RIGHT_HALF]},
        {"masks": [LEFT_HALF | {"right": 2}]},
        {"masks": [LEFT_HALF | {"left": "NaN"}]},
        {"zones": [{"left": 0}, 3]},
        {"zones": None},
    ],
)
def test_bad_zones_and_masks_are_refused_by_the_api_and_the_page(yard, put, engineer, boxes):
    drawn = {"area": json.dumps({"zones": [], "masks": []} | boxes)}

    page = engineer.post(f"{yard.camera.get_absolute_url()}zones/", drawn, follow=True)

    assert put(yard, **boxes).status_code == 400
    assert 'class="notice error"' in page.text
    assert Camera.objects.get().watched_area.is_whole


def test_a_burners_camera_and_a_retired_one_take_no_masks(yard, put, api):
    api.post(f"/api/v1/cameras/{yard.camera.pk}/retire/")

    assert "is retired" in put(yard, masks=[LEFT_HALF]).json()["detail"]
    assert "watches a burner" in put(ScriptedCamera(), masks=[LEFT_HALF]).json()["detail"]


def test_masks_outlast_a_new_password_but_not_a_new_scene(yard, put):
    put(yard, masks=[LEFT_HALF])

    for address, masks in (("new:word@127.0.0.1:9/", [LEFT_HALF]), ("127.0.0.1:9/other", [])):
        yard.camera.address = f"rtsp://{address}"
        save_camera(yard.camera, user=None)
        assert Camera.objects.get().masks == masks


def test_only_a_false_alarm_offers_its_place_as_a_mask(yard, api, engineer, signed_in):
    lamp = decided(plume(7, 7, 2))
    yard.sees(lamp, lamp, lamp)
    alarm = Alarm.objects.get()
    url, page = f"/api/v1/alarms/{alarm.pk}/", alarm.get_absolute_url()

    api.post(f"{url}judge/", {"verdict": "real"})
    assert "Mask this place" not in engineer.get(page).text
    assert api.post(f"{url}mask/").status_code == 400

    api.post(f"{url}judge/", {"verdict": "false"})
    assert "Ask an engineer" in signed_in(Role.REVIEWER).get(page).text
    assert Camera.objects.get().masks == []
    assert [api.post(f"{url}mask/").status_code for _ in range(2)] == [200, 200]

    assert Camera.objects.get().masks == [alarm.box]
    assert "Mask this place" not in engineer.get(page).text
    assert yard.sees(*[lamp] * 30) == set()


def test_an_alarm_with_no_box_has_no_place_to_mask(yard, api):
    yard.shows("s")
    url = f"/api/v1/alarms/{Alarm.objects.get().pk}/"
    api.post(f"{url}judge/", {"verdict": "false"})

    assert "has no box" in api.post(f"{url}mask/").json()["detail"]
