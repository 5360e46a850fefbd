from apps.monitoring.alarms.summary import Summary
from apps.monitoring.capture.monitor import Monitor
from apps.monitoring.models import Alarm, AlarmEvent, Camera, Reading
from apps.plant.models import Burner
from apps.registry.models import ModelVersion
from tests.apps.historian.reading import at
from tests.apps.scripted_cameras import ScriptedCamera

NEW = {"name": "North", "new_address": "rtsp://127.0.0.1:9/new", "keep_days": 1, "enabled": "on"}


def recorded(api, tag, start_s):
    answer = api.get("/api/v1/tags/recorded/", {"tag": tag, "start": at(start_s)}).json()
    return [row["name"] for row in answer["results"]]


def test_a_replaced_camera_keeps_its_alarms_and_its_burner_keeps_its_tags(engineer, api):
    script = ScriptedCamera()
    old, start_s = script.camera, script.second
    script.shows("uuu")
    refusal = engineer.post(f"{old.get_absolute_url()}delete/", follow=True)
    assert "Retire it instead" in refusal.text

    engineer.post(f"{old.get_absolute_url()}replace/", NEW)
    script.camera, script.second = Camera.objects.get(retired_at=None), script.second + 5
    Reading.objects.filter(camera=script.camera).update(second=script.second - 1)
    script.shows("..")

    assert (script.camera.burner, script.camera.version) == (old.burner, script.version)
    assert Alarm.objects.get(cleared_at__isnull=False).camera == old
    for owner in ("burner.F3", "camera.North", "camera.North_2"):
        states = recorded(api, f"{owner}.state", start_s)
        assert states == ["unstable", "no_signal", "stable", "no_signal"]
    assert list(engineer.get("/live/wall.json").json()["tiles"]) == [str(script.camera.pk)]
    assert "Unstable flame: North" in engineer.get(old.get_absolute_url()).text


def test_a_retired_camera_has_its_alarms_acknowledged_and_cleared_in_the_users_name(engineer):
    (script := ScriptedCamera()).shows("uu" + "." * 10 + "uu")

    engineer.post(f"{script.camera.get_absolute_url()}retire/")

    assert Summary().rows == []
    by_hand = AlarmEvent.objects.filter(by__username="engineer").values_list("step", flat=True)
    assert list(by_hand) == ["acknowledged", "acknowledged", "cleared"]


def test_a_retired_camera_holds_no_password_or_model_and_cannot_be_watched(engineer, api):
    camera = ScriptedCamera("Yard", None).camera

    api.post(f"/api/v1/cameras/{camera.pk}/retire/")
    engineer.post(f"{camera.get_absolute_url()}switch/", {"on": ""})
    Monitor().renew_leases()

    left = Camera.objects.values_list("encrypted_address", "pinned", "enabled", "owner")
    assert left.get() == ("", None, False, "")
    assert ModelVersion.objects.exists()


def test_a_burner_takes_one_camera_and_a_name_is_used_once(engineer):
    burner = ScriptedCamera().camera.burner

    form = engineer.post("/live/cameras/new/", NEW | {"burner": burner.pk}).context["form"]

    assert form.errors.keys() == {"name", "burner"}


def test_a_retired_burner_keeps_its_tags_and_carries_on_when_it_is_brought_back(engineer, api):
    script = ScriptedCamera()
    burner, start_s = script.camera.burner, script.second
    script.shows("ss")
    fields = NEW | {"burner": burner.pk}

    assert api.post(f"/api/v1/burners/{burner.pk}/retire/").json()["retired_at"]
    assert "burner" in engineer.post("/live/cameras/new/", fields).context["form"].errors
    again = {"name": "F3", "unit": "t/h", "semi_stable_from": 27, "stable_from": 53}
    assert "bring it back" in engineer.post("/plant/burners/new/", again).text
    assert recorded(api, "burner.F3.state", start_s) == ["semi_stable", "no_signal"]

    api.post(f"/api/v1/burners/{burner.pk}/reinstate/")
    engineer.post("/live/cameras/new/", fields)

    assert Camera.objects.get(retired_at=None).series == Burner.objects.get().series == "burner.F3"
