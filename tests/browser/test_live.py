import re

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import JOB_MS, follow, go, press

pytestmark = pytest.mark.slow


def test_a_replay_on_the_wall_its_alarm_and_a_wall_that_goes_stale(
    page, trained_installation, look
):
    go(page, "Alarms")
    follow(page.get_by_role("link", name="Delays and destinations"))
    page.locator("form", has_text="Semi-stable").get_by_label("On", exact=True).fill("2")
    press(page, "Save: Semi-stable for too long")
    look("alarm-settings")
    go(page, "Live")
    follow(page.get_by_role("link", name="Add a camera"))
    page.get_by_label("Name").fill("North")
    page.get_by_label("What it watches").select_option(label="The burner F3")
    page.get_by_label("Or replay").select_option(index=1)
    look("camera-form")
    press(page, "Save", then="/cameras/1/")
    press(page, "Test", then="/jobs/")
    expect(page.locator("#tested")).to_contain_text(
        "96 by 64 pixels, about 8 times", timeout=JOB_MS
    )
    look("camera")

    go(page, "Live")
    expect(page.locator(".tile .state")).to_have_text(re.compile("table"), timeout=60_000)
    expect(page.locator(".tile")).to_contain_text("Replay")
    alarm = page.locator("#standing li", has_text="Semi-stable for too long")
    expect(alarm).to_be_visible(timeout=60_000)
    look("wall")
    page.route("**/wall.json", lambda route: route.fulfill(body="not the answer"))
    expect(page.locator("#stale")).to_contain_text("This page is stale")
    expect(page.locator(".tile .state")).to_have_text("Stale")

    follow(alarm.get_by_role("link"))
    press(page, "Acknowledge")
    press(page, "Real")
    press(page, "Shelve")
    expect(page.locator("#events dd")).to_contain_text(
        ["Raised", "Acknowledged by pat", "Real", "15 min"]
    )
    expect(page.locator("video")).to_be_visible()
    look("alarm")
    assert [span["state"] for span in trained_installation.api("span-labels/")["results"]] == [1]
    go(page, "Alarms")
    look("alarms")
