"""The stability index and the lanes on a timeline, and the suggested region."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import follow, press, until
from tests.browser.test_journeys import drag

MAKE_UP_VALUES = """
import numpy as np
from apps.burner.models import StateBlock, unpack
from apps.burner.scoring import block_columns
block = StateBlock.objects.get()
predictions, reference = unpack(block.predictions), unpack(block.reference)
predictions["stability"] = np.choose(predictions["state"], [92, 48, 3, np.nan])
predictions["causes"] = np.choose(predictions["state"], [0, 3, 16, 0])
predictions["view"] = np.repeat([0, 1, 0, 2], [35, 30, 45, 20])
reference["firing"][68:80] = 0
StateBlock.objects.update(**block_columns(predictions, reference))
"""


@pytest.fixture
def server(installation, set_up, page, campaign_files):
    video, log = campaign_files
    installation.run("burner", "train", video, "--log", log, "--name=F3", "--method=handcrafted")
    with installation.serving() as running:
        set_up(running, then="Sign out")
        yield running
        page.goto("about:blank")


def point_at(page, second, plot):
    area = page.locator(f"#timeline .draglayer .{plot} .nsewdrag")
    area.hover(position={"x": area.bounding_box()["width"] * second / 130, "y": 20}, force=True)


def test_a_timeline_gives_the_index_its_causes_and_the_view_or_says_that_it_has_none(
    page, server, installation, look
):
    page.goto(f"{server.address}/burner/runs/1/")
    expect(page.get_by_text("This timeline has no stability index")).to_be_visible()
    expect(page.locator("#timeline .y5title")).to_have_count(0)
    look("timeline-without-index")

    installation.python(MAKE_UP_VALUES)
    page.reload()
    expect(page.locator("#timeline .bartext", has_text="Moved")).to_be_visible()
    expect(page.locator("[data-without]:visible")).to_have_count(0)
    point_at(page, 45.5, "xy5")
    for shown in ("#timeline .hovertext", "#moment"):
        expect(page.locator(shown)).to_contain_text("Stability 48 of 100 (dimmer, lifted)")
    expect(page.locator("#moment")).to_contain_text("Burner: Firing · Camera view: Dirty")
    point_at(page, 70.5, "xy")
    expect(page.locator("#moment")).to_contain_text("Burner: Off · Camera view: OK")
    look("timeline-with-index")

    page.keyboard.press("l")
    until(page, "document.getElementById('timeline').layout.dragmode === 'select'")
    drag(page, page.locator("#timeline .nsewdrag").first, (10 / 130, 0.5), (20 / 130, 0.5))
    expect(page.locator("#span")).to_contain_text("08:00:10 to")
    page.keyboard.press("2")
    expect(page.locator("#timeline").get_by_text("Labels", exact=True)).to_be_visible()
    look("timeline-labelled")


def test_a_suggested_region_is_shown_and_saved_only_once_it_is_chosen(page, server, look):
    def region():
        return json.loads(page.locator("#region [name=view]").input_value())["region"]

    page.goto(f"{server.address}/burner/campaigns/1/")
    press(page, "Suggest a region", then="#region")
    expect(page.locator(".canvas .suggested")).to_be_visible()
    suggested = server.api("burner/region-suggestions/1/")["region"]
    assert region() == {"left": 0, "top": 0, "right": 1, "bottom": 1} != suggested

    press(page, "Use the suggestion")
    assert region() == suggested
    across = (suggested["left"] + suggested["right"]) / 2
    drag(page, page.locator(".canvas"), (across, suggested["bottom"] - 0.01), (across, 0.6))
    look("suggested-region")
    follow(page.get_by_role("button", name="Save for F3"))

    assert region() == pytest.approx(suggested | {"bottom": 0.6}, abs=0.01)
