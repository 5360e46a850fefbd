import re
import uuid
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.urls import reverse

from apps.accounts.models import Role, User
from apps.datasets.labels import voting
from apps.datasets.labels.smoke_and_boxes import DrawnBox
from apps.datasets.models import AnnotationChange, Picture
from ml.errors import InputError
from tests.apps.fire_runs import image_set

JSON = "application/json"
FLAME, PLUME = DrawnBox("fire", 0.25, 0.5, 0.5, 0.75), DrawnBox("smoke", 0, 0, 1, 0.5)


@pytest.fixture
def ada():
    return User.objects.create(username="ada", role=Role.REVIEWER)


@pytest.fixture
def bo():
    return User.objects.create(username="bo", role=Role.REVIEWER)


@pytest.fixture
def pk():
    return image_set(1).pictures.get().pk


def state(pk):
    picture = Picture.objects.get(pk=pk)
    return picture.label, picture.smoke, [DrawnBox(**box) for box in picture.boxes_as_json()]


def draw(pk, *boxes, user):
    return voting.answer([pk], boxes={pk: boxes}, user=user)


def test_a_label_says_nothing_of_smoke_and_smoke_says_nothing_of_fire(ada):
    one, other = image_set(2).pictures.values_list("pk", flat=True)

    voting.answer([one], "non_fire", user=ada)
    voting.answer([other], smoke=True, user=ada)

    assert [state(one), state(other)] == [("non_fire", None, []), ("", True, [])]


def test_a_box_gives_its_label_to_its_own_picture_only_and_is_undone_with_it(ada):
    one, other = image_set(2, labels=["non_fire"]).pictures.values_list("pk", flat=True)

    saved = voting.answer([one, other], boxes={one: [FLAME, PLUME]}, user=ada)
    assert [state(one), state(other)] == [("fire", True, [FLAME, PLUME]), ("", None, [])]

    assert voting.undo(saved.batch, user=ada) == 0
    assert state(one) == ("non_fire", None, [])
    assert [change.undone for change in AnnotationChange.objects.all()] == [True, True]


@pytest.mark.parametrize(
    ("said", "left"),
    [
        ({"label": "non_fire"}, ("non_fire", True, [PLUME])),
        ({"smoke": False}, ("fire", False, [FLAME])),
        ({"smoke": None}, ("fire", None, [FLAME])),
    ],
)
def test_a_label_removes_the_boxes_that_it_rules_out_until_it_is_undone(pk, ada, bo, said, left):
    draw(pk, FLAME, PLUME, user=ada)

    saved = voting.answer([pk], **said, user=bo)
    assert (saved.boxes_removed, state(pk)) == (1, left)

    voting.undo(saved.batch, user=bo)
    assert state(pk) == ("fire", True, [FLAME, PLUME])


def test_a_cards_label_button_offers_to_bring_back_the_boxes_that_it_removed(pk, ada, engineer):
    draw(pk, FLAME, PLUME, user=ada)
    address = reverse("datasets:label", args=[pk])

    card = engineer.post(address, {"label": "non_fire"}).text
    engineer.post(address, {"undo": re.search(r'name="undo" value="(.+?)"', card)[1]})

    assert state(pk) == ("fire", True, [FLAME, PLUME])


@pytest.mark.parametrize("said", [{"label": "non_fire"}, {"label": "unclear"}, {"smoke": False}])
def test_an_answer_that_contradicts_its_own_boxes_saves_nothing(pk, ada, said):
    with pytest.raises(InputError, match="or delete the box"):
        voting.answer([pk], **said, boxes={pk: [FLAME, PLUME]}, user=ada)

    assert state(pk) == ("", None, [])


def test_undo_never_takes_back_what_somebody_else_has_built_on(pk, ada, bo):
    fire = voting.answer([pk], "fire", user=ada)
    smoke = voting.answer([pk], smoke=True, user=ada)
    drawn = draw(pk, FLAME, PLUME, user=bo)

    assert [voting.undo(each.batch, user=ada) for each in (smoke, fire, drawn)] == [1, 1, 0]
    assert state(pk) == ("fire", True, [FLAME, PLUME])

    voting.undo(drawn.batch, user=bo)
    assert [voting.undo(each.batch, user=ada) for each in (smoke, fire)] == [0, 0]
    assert state(pk) == ("", None, [])


def test_a_repeated_batch_does_not_overwrite_a_later_smoke_label(pk, ada, bo):
    batch = uuid.uuid4()
    voting.answer([pk], smoke=True, user=ada, batch=batch)
    voting.answer([pk], smoke=False, user=bo)

    voting.answer([pk], smoke=True, user=ada, batch=batch)

    history = AnnotationChange.objects.values_list("author", "replaced", "value")
    assert list(history) == [(bo.pk, True, False), (ada.pk, None, True)]


def test_under_double_review_smoke_needs_no_vote_and_a_fire_box_waits_for_the_votes(ada, bo):
    pk = image_set(1, double_review=True).pictures.get().pk
    with pytest.raises(InputError, match="once two reviewers have agreed"):
        voting.answer([pk], "fire", boxes={pk: [FLAME]}, user=ada)

    voting.answer([pk], "fire", boxes={pk: [PLUME]}, user=ada)
    assert state(pk) == ("", True, [PLUME])

    voting.answer([pk], "fire", user=bo)
    drawn = draw(pk, FLAME, user=bo)
    assert state(pk) == ("fire", True, [FLAME])

    assert voting.undo(drawn.batch, user=bo) == 0
    assert state(pk) == ("fire", True, [PLUME])


def test_rest_changes_smoke_only_if_it_is_sent(api, pk):
    def post(*arguments):
        reply = api.post(f"/api/v1/pictures/{pk}/label/", *arguments).json()
        return reply["label"], reply["smoke"]

    assert post({"smoke": "true"}) == ("", True)
    assert post({"label": "fire"}) == post({"label": "fire"}, JSON) == ("fire", True)
    assert api.get("/api/v1/pictures/?smoke=false").json()["count"] == 0
    assert post({"smoke": None}, JSON) == ("fire", None)
    assert api.post(f"/api/v1/pictures/{pk}/label/", {}, JSON).status_code == 400


def test_rest_replaces_reads_and_undoes_boxes(api, pk):
    route = f"/api/v1/pictures/{pk}/boxes/"
    api.put(route, {"boxes": [vars(FLAME)]}, JSON)

    saved = api.put(route, {"boxes": [vars(PLUME) | {"score": 0.9}]}, JSON).json()
    assert saved["boxes"] == api.get(route).json()["boxes"] == [vars(PLUME)]

    api.delete(f"/api/v1/answers/{saved['batch']}/")
    assert state(pk) == ("fire", None, [FLAME])


@pytest.mark.parametrize(
    "fault", [{"right": 0.25}, {"bottom": 120}, {"top": "NaN"}, {"label": "steam"}, {"left": None}]
)
def test_rest_refuses_a_box_that_is_not_one(api, pk, fault):
    reply = api.put(f"/api/v1/pictures/{pk}/boxes/", {"boxes": [vars(FLAME) | fault]}, JSON)

    assert (reply.status_code, state(pk)) == (400, ("", None, []))


def test_an_answer_cannot_draw_on_a_picture_that_it_does_not_list(api):
    one, other = image_set(2).pictures.values_list("pk", flat=True)
    request = {"pictures": [one], "drawings": [{"picture": other, "boxes": [vars(FLAME)]}]}

    assert api.post("/api/v1/answers/", request, JSON).status_code == 400
    assert state(other) == ("", None, [])


def test_an_upgrade_moves_the_fire_boxes_of_a_relabelled_picture_to_its_history(pk, ada):
    Picture.objects.update(label="non_fire", labelled_by=ada, smoke=True)
    for box in (FLAME, PLUME):
        Picture.objects.get().boxes.create(**vars(box))
    migration = import_module("apps.datasets.migrations.0014_remove_contradicted_boxes")

    migration.remove_contradicted_boxes(apps, SimpleNamespace(connection=connection))

    assert state(pk) == ("non_fire", True, [PLUME])
    assert AnnotationChange.objects.get().replaced == [vars(FLAME), vars(PLUME)]
