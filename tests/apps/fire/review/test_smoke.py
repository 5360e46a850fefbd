import pytest

from apps.accounts.models import Role
from apps.datasets.labels import voting
from apps.datasets.labels.smoke_and_boxes import DrawnBox
from tests.apps.fire_runs import add_fire_run, image_set

PLUME = {"label": "smoke", "left": 0.0, "top": 0.0, "right": 1.0, "bottom": 0.5}


@pytest.fixture
def run(people):
    """A person boxed smoke in the first image and saw none in the second. The model saw it last."""
    run = add_fire_run(image_set(3), [0.5, 0.6, 0.7])
    first, second, third = run.dataset.pictures.values_list("pk", flat=True)
    voting.answer([first], boxes={first: [DrawnBox(**PLUME)]}, user=people[0])
    voting.answer([second], smoke=False, user=people[0])
    run.decisions.update(smoke=False, p_smoke=0.125)
    run.decisions.filter(picture=third).update(
        smoke=True, p_smoke=0.875, boxes=[PLUME | {"score": 0.875}]
    )
    return run


@pytest.mark.parametrize(
    ("query", "groups"),
    [
        ("smoke=true", [0]),
        ("smoke=false", [1]),
        ("smoke=none", [2]),
        ("boxes=true", [0]),
        ("boxes=false", [1, 2]),
        ("predicted_smoke=true", [2]),
        ("predicted_smoke=false&boxes=false", [1]),
    ],
)
def test_the_grid_filters_by_smoke_and_boxes(engineer, run, query, groups):
    page = engineer.get(f"{run.grid_url}&{query}").context["page"]

    assert sorted(picture.group for picture in page) == groups


def test_a_card_keeps_the_models_smoke_and_boxes_apart_from_peoples(api, run):
    reply = api.post(f"/api/v1/fire/sets/{run.dataset_id}/claim/", {"count": 3}).json()

    assert [
        (card["given_smoke"], len(card["given_boxes"]), card["p_smoke"], len(card["boxes"]))
        for card in sorted(reply["cards"], key=lambda card: card["picture"])
    ] == [(True, 1, 0.125, 0), (False, 0, 0.125, 0), (None, 0, 0.875, 1)]


def test_a_viewer_sees_the_chance_of_smoke_and_the_history_but_no_tools(signed_in, run):
    page = signed_in(Role.VIEWER).get(run.decisions.first().get_absolute_url()).text

    assert "<dt>Chance of smoke</dt><dd>12.5%</dd>" in page
    assert "1 box: ada" in page
    assert "Draw smoke" not in page
