"""Accepting a view, with a real model and real video. The test plays the camera's worker."""

import io
import time
from dataclasses import asdict, replace
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone
from PIL import Image

from apps.accounts.models import Role
from apps.core.models import AuditEntry
from apps.monitoring.capture import readings
from apps.monitoring.capture.reference_sync import ReferenceSync
from apps.monitoring.capture.stream_classifiers import BurnerStreamClassifier, classifier_for
from apps.monitoring.models import AcceptedView, Camera, Reading, ViewRequest
from apps.monitoring.services import save_camera
from apps.registry.models import ModelVersion
from apps.registry.services import load_bundle
from ml.box import Box
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.model import BurnerModel
from ml.burner.view import View
from ml.readers.images import as_jpeg
from ml.readers.video import Video
from tests.altered_views import alter
from tests.apps.scripted_cameras import ScriptedCamera

KNOCKED = "pad=108:72:12:8,crop=96:64:0:0"
STEADY_S = 28


@pytest.fixture(scope="module")
def knocked(campaign_files, tmp_path_factory):
    target = tmp_path_factory.mktemp("knocked") / "knocked.mp4"
    return alter(campaign_files[0], target, KNOCKED, seconds=STEADY_S)


@pytest.fixture
def camera(api, work, imported, campaign_files):
    dataset = imported(*campaign_files)
    request = {"dataset": dataset.pk, "name": "F3", "method": "handcrafted"}
    api.post("/api/v1/burner/trainings/", request, "application/json")
    camera = Camera(name="North", burner=dataset.burner, pinned_id=work().result["version"])
    camera.address = "rtsp://user:secret@127.0.0.1:9/one"
    return save_camera(camera, user=None)


class Worker:
    """What a camera's worker does with each second, without its threads and its clock."""

    def __init__(self, camera, classifier=None):
        self.camera, self._sync = camera, ReferenceSync(camera)
        self.classifier = classifier or classifier_for(camera.version)

    def watches(self, video):
        """Return the view at the video's end, which becomes the camera's latest reading."""
        for sample in self.classifier.samples(Video(video).frames()):
            self._sync.update(self.classifier)
            values = self.classifier.classify([sample])
        now_s, picture = int(time.time()), as_jpeg(sample.preview)
        Reading.objects.update(second=now_s - 1)
        readings.record(self.camera.pk, now_s, values, owner="", picture=picture)
        return ViewCondition(values["view"][0]).slug


def route(camera, name):
    return f"/api/v1/cameras/{camera.pk}/{name}/"


def with_model(camera, **changes):
    model = BurnerModel.from_bundle(load_bundle(camera.version))
    return BurnerStreamClassifier(replace(model, **changes))


def test_an_accepted_view_is_the_reference_until_the_engineer_goes_back(camera, knocked, api):
    def picture(which):
        answer = api.get(route(camera, "view-picture"), {"which": which})
        return np.asarray(Image.open(io.BytesIO(answer.content)), float)

    worker = Worker(camera)
    assert worker.watches(knocked) == "moved"
    assert api.get(route(camera, "view")).json()["reference"] == "training"

    answer = api.post(route(camera, "accept-view"), {"confirm": True})
    assert (answer.status_code, answer.json()["request"]) == (202, "waiting")
    assert worker.watches(knocked) == "ok"
    status = api.get(route(camera, "view")).json()
    assert (status["view"], status["reference"], status["request"]) == ("ok", "accepted", None)
    present, accepted, training = map(picture, ("present", "accepted", "training"))
    assert present.shape == accepted.shape == training.shape == (320, 480, 3)
    assert np.abs(present - accepted).mean() < np.abs(present - training).mean() / 2

    assert Worker(camera).watches(knocked) == "ok"  # as after a restart
    worker.classifier = classifier_for(camera.version)  # as after a promotion
    assert worker.watches(knocked) == "ok"

    assert api.post(route(camera, "reset-view")).json()["reference"] == "training"
    assert worker.watches(knocked) == "moved"
    entries = AuditEntry.objects.filter(text__contains="view of North").order_by("pk")
    assert [(each.text.split()[0], bool(each.user)) for each in entries] == [
        ("Accepted", True),
        ("Discarded", True),
    ]


def test_it_gives_an_older_model_a_reference_but_does_not_fit_another_region(
    camera, knocked, api, engineer
):
    worker = Worker(camera, with_model(camera, view_reference=None))
    assert worker.watches(knocked) is None
    api.post(route(camera, "accept-view"), {"confirm": True})
    assert worker.watches(knocked) == "ok"

    masked = View(masks=(Box(0, 0, 0.5, 0.2),))
    recipe = replace(BurnerModel.from_bundle(load_bundle(camera.version)).recipe, view=masked)
    ModelVersion.objects.update(settings=asdict(recipe))
    worker.classifier = with_model(camera, view_reference=None, recipe=recipe)

    assert worker.watches(knocked) is None
    assert "another region or other masks" in engineer.get(f"{camera.get_absolute_url()}view/").text


def test_a_late_request_or_a_damaged_reference_leaves_the_training_view_in_use(
    camera, knocked, api
):
    (worker := Worker(camera)).watches(knocked)
    api.post(route(camera, "accept-view"), {"confirm": True})
    ViewRequest.objects.update(at=timezone.now() - timedelta(seconds=31))

    assert worker.watches(knocked) == "moved"
    assert api.get(route(camera, "view")).json()["request"] == "expired"

    api.post(route(camera, "accept-view"), {"confirm": True})
    assert worker.watches(knocked) == "ok"
    AcceptedView.objects.update(arrays=b"damaged")
    assert Worker(camera).watches(knocked) == "moved"


@pytest.mark.parametrize(
    ("letter", "view", "warning"),
    [
        (".", ViewCondition.DIRTY, "Clean the lens first"),
        ("u", ViewCondition.MOVED, "steady flame"),
    ],
)
def test_a_poor_view_is_accepted_only_after_a_warning(api, engineer, letter, view, warning):
    (north := ScriptedCamera(ago_s=1)).shows(letter, view=view)
    page = f"{north.camera.get_absolute_url()}view/"

    assert warning in api.post(route(north.camera, "accept-view")).json()["detail"]
    engineer.post(f"{page}accept/")  # from a page that did not show the warning yet
    assert not ViewRequest.objects.exists()

    assert 'name="confirm"' in engineer.get(page).text
    engineer.post(f"{page}accept/", {"confirm": ""})
    assert warning in ViewRequest.objects.get().despite


def test_there_is_nothing_to_accept_with_no_signal_or_from_a_fire_camera(api, signed_in):
    north, yard = ScriptedCamera(), ScriptedCamera("Yard", None, ago_s=1)
    yard.shows(".")
    viewer = signed_in(Role.VIEWER)

    for camera, why in ((north.camera, "has no signal"), (yard.camera, "Only a burner's camera")):
        assert why in api.post(route(camera, "accept-view"), {"confirm": True}).json()["detail"]
    assert "has no signal" in viewer.get(f"{north.camera.get_absolute_url()}view/").text
    assert viewer.get(f"{yard.camera.get_absolute_url()}view/").status_code == 404
    for which, status in (("present", 404), ("training", 404), ("accepted", 404), ("other", 400)):
        assert api.get(route(north.camera, "view-picture"), {"which": which}).status_code == status


@pytest.mark.parametrize(
    ("address", "kept"),
    [
        ("rtsp://new:password@127.0.0.1:9/", True),
        ("rtsp://127.0.0.1:9/two", False),
        ("rtsp://127.0.0.1:10/", False),
    ],
)
def test_another_source_discards_the_accepted_view(engineer, address, kept):
    camera = ScriptedCamera().camera
    user = engineer.get("/").wsgi_request.user
    AcceptedView.objects.create(camera=camera, region_and_masks={}, arrays=b"", by=user)

    engineer.post(camera.get_edit_url(), {"name": "North", "keep_days": 1, "new_address": address})

    assert (Camera.objects.get().address, AcceptedView.objects.exists()) == (address, kept)
