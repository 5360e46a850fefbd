"""Reviewers label smoke and draw boxes, and only what they said is saved."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import drag, follow, sign_in, until
from tests.installation import PASSWORD, Installation

pytestmark = pytest.mark.slow

PLUME = {"label": "smoke", "left": 0.5, "top": 0.125, "right": 0.875, "bottom": 0.5}
SET_UP = f"""
import sys; sys.path.append({str(Path(__file__).parents[2])!r})
from apps.accounts.models import User
from tests.apps.fire_runs import add_fire_run, image_set
User.objects.create_user("ada", password={PASSWORD!r}, role="reviewer")
for rules in {{}}, {{"double_review": True}}:
    run = add_fire_run(image_set(4, size=(960, 540), **rules), [0.5, 0.52, 0.54, 0.56])
    boxes = [{PLUME!r} | {{"score": 0.75}}]
    run.decisions.update(smoke=True, p_smoke=0.75, boxes=boxes, heat=bytes(range(196)))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("boxes") / "data")
    installation.new_token()
    installation.python(SET_UP)
    return installation.folder


@pytest.fixture
def server(folder, installation, page):
    shutil.copytree(folder, installation.folder)
    with installation.serving("--web-only") as running:
        sign_in(page, running, "ada")
        yield running
        page.goto("about:blank")


@pytest.fixture
def stored(page, server):
    """A picture's label, its smoke label, and its boxes with their edges in percent."""

    def of(pk):
        route = f"{server.address}/api/v1/pictures/{pk}/"
        picture, boxes = (page.request.get(route + part).json() for part in ("", "boxes/"))
        drawn = [
            (box.pop("label"), *(round(100 * e) for e in box.values())) for box in boxes["boxes"]
        ]
        return picture["label"], picture["smoke"], drawn

    return of


def on_stage(page, picture):
    expect(page.locator(f"#stage:visible img[src*='/{picture}/']")).to_be_visible()


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)


def test_the_queue_saves_smoke_and_boxes_only_as_the_reviewer_gave_them(page, server, stored, look):
    page.goto(f"{server.address}/fire/sets/1/review/")
    on_stage(page, 1)
    expect(page.locator("#predicted-smoke")).to_contain_text("The chance of smoke is 75.0%")
    expect(page.locator(".box.predicted")).to_have_count(1)
    keys(page, "h")
    expect(page.locator("#heat")).to_have_attribute("width", "14")
    keys(page, "h", "n")

    on_stage(page, 2)
    keys(page, "g", "+", "+", "ArrowRight", "r")
    drag(page, (0.4, 0.4), (0.6, 0.55))
    look("review-boxes")
    keys(page, "n")
    expect(page.locator("#last")).to_contain_text("This image has a fire box")
    keys(page, "f")

    on_stage(page, 3)
    keys(page, "b")
    expect(page.locator(".box")).to_have_count(0)
    expect(page.locator("#predicted-smoke")).to_be_hidden()
    keys(page, "g", "m", "k", "n")

    on_stage(page, 4)
    expect(page.locator("#no-smoke")).to_have_attribute("aria-pressed", "false")
    expect(page.locator("#tally")).to_have_text("1 waiting · 3 saved")
    assert [stored(pk) for pk in (1, 2, 3)] == [
        ("non_fire", None, []),
        ("fire", True, [("smoke", 50, 12, 88, 50), ("fire", 40, 40, 60, 55)]),
        ("non_fire", False, []),
    ]

    keys(page, "u", "u")
    on_stage(page, 2)
    expect(page.locator("#tally")).to_have_text("3 waiting · 1 saved")
    expect(page.locator(".box")).to_have_count(2)
    assert stored(2) == stored(3) == ("", None, [])


def test_a_box_is_drawn_moved_resized_and_deleted_on_the_decision_page(page, server, stored, look):
    def saved(*expected):
        expect(page.locator("#last")).to_contain_text("Saved.")
        page.locator("#last").evaluate("(status) => status.replaceChildren()")
        assert stored(1) == expected

    page.goto(f"{server.address}/fire/decisions/1/")
    until(page, "document.getElementById('stage').style.getPropertyValue('--shape') > 1")
    keys(page, "r")
    drag(page, (0.3, 0.8), (0.1, 0.6))
    saved("fire", None, [("fire", 10, 60, 30, 80)])
    drag(page, (0.2, 0.7), (0.3, 0.99))
    saved("fire", None, [("fire", 20, 80, 40, 100)])
    drag(page, (0.2, 0.8), (0.1, 0.5))
    saved("fire", None, [("fire", 10, 50, 40, 100)])
    keys(page, "m")
    saved("fire", True, [("fire", 10, 50, 40, 100)])
    look("decision-boxes")

    keys(page, "n")
    expect(page.locator("#last")).to_contain_text("That removed 1 box")
    expect(page.get_by_role("button", name="Fire box")).to_have_count(0)
    keys(page, "u")
    expect(page.locator("#last")).to_have_text("Undone.")
    page.get_by_role("button", name="Fire box").focus()
    keys(page, "Shift+ArrowUp")
    saved("fire", True, [("fire", 10, 50, 40, 99)])
    keys(page, "Delete")
    saved("fire", True, [])


def test_the_grid_labels_smoke_for_many_images_and_shows_their_boxes(page, server, stored, look):
    page.goto(f"{server.address}/fire/sets/1/images/")
    follow(page.get_by_role("link", name="folder 3/3.jpg"))
    until(page, "document.getElementById('stage').style.getPropertyValue('--shape') > 1")
    keys(page, "e")
    drag(page, (0.25, 0.25), (0.75, 0.5))
    expect(page.locator("#last")).to_have_text("Saved.")

    page.goto(f"{server.address}/fire/sets/1/images/?run=1")
    expect(page.locator("#grid .box.smoke")).to_have_count(1)
    for checkbox in page.locator("#grid input").all():
        checkbox.check()
    keys(page, "k")
    expect(page.locator("#last")).to_contain_text("smoke label for 4 images. That removed 1 box")
    expect(page.locator(".given")).to_have_text(["Unlabelled No smoke"] * 4)
    expect(page.locator("#grid .box")).to_have_count(0)
    assert [stored(pk) for pk in range(1, 5)] == [("", False, [])] * 4

    keys(page, "u")
    expect(page.locator("#grid .box.smoke")).to_have_count(1)
    assert [stored(1), stored(4)] == [("", None, []), ("", True, [("smoke", 25, 25, 75, 50)])]
    look("grid-boxes")


def test_under_double_review_the_queue_takes_smoke_but_no_fire_box(page, server, stored):
    page.goto(f"{server.address}/fire/sets/2/review/")
    on_stage(page, 5)

    expect(page.locator("#draw-fire")).to_be_disabled()
    keys(page, "m", "f")

    expect(page.locator("#last")).to_contain_text("Saved: fire, smoke")
    assert stored(5) == ("", True, [])
