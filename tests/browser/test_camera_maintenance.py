"""A real monitor and a real model, on a replay of a steady flame whose lens fouls."""

from dataclasses import replace
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.altered_views import alter, during
from tests.browser.conftest import follow, go, press

pytestmark = pytest.mark.slow

FOULED = "gblur=sigma=1.5,lutyuv=y=30+(val-16)*0.7"
FOULED_FROM_S, CLEANED_AT_S, REPLAY_S = 8, 45, 150
SET_UP = """
from pathlib import Path
from apps.datasets.command_line import import_paths
from apps.monitoring.models import Camera, Delay
from apps.monitoring.services import save_camera
from apps.registry.models import ModelVersion
Delay.objects.create(kind="maintenance", on_s=5, off_s=3)
Delay.objects.create(kind="semi_stable", on_s=15, off_s=3)
day = import_paths([Path("fouling.mp4")], "campaign", burner="F3", note=print)
replay, version = day.recordings.get(), ModelVersion.objects.get(name="F3")
camera = Camera(name="North", burner=day.burner, replay=replay, pinned=version, enabled=False)
save_camera(camera, user=None)
"""


@pytest.fixture
def server(trained_installation, installation, campaign, tmp_path):
    feed, start = ((0, 63), (REPLAY_S, 63)), campaign.start + timedelta(days=1)
    steady, _ = replace(campaign, feed=feed, start=start).render(tmp_path / "steady")
    alter(steady, tmp_path / "fouling.mp4", during(FOULED_FROM_S, CLEANED_AT_S, FOULED))
    installation.python(SET_UP)
    return trained_installation


def test_a_fouled_lens_raises_only_the_maintenance_alarm_which_clears_when_it_is_cleaned(
    server, page, look
):
    page.goto(f"{server.address}/live/cameras/1/")
    press(page, "Play it")
    go(page, "Live")
    alarm = page.locator("#standing li", has_text="Camera needs maintenance: North")
    expect(alarm).to_contain_text("The view is dirty. Clean the lens.", timeout=90_000)
    expect(alarm).to_contain_text("Low")
    expect(alarm).to_contain_text("Active")
    look("wall-dirty")

    follow(page.get_by_role("link", name="View dirty"))
    expect(page.locator("#choice")).to_contain_text("Clean the lens first.")
    look("view-dirty")

    go(page, "Live")
    expect(alarm).to_contain_text("Cleared", timeout=60_000)
    expect(page.locator(".view-fault")).to_be_hidden()
    expect(page.locator(".tile .state")).to_have_text("Stable")
    assert [each["kind"] for each in server.api("alarms/")["results"]] == ["maintenance"]

    follow(alarm.get_by_role("link"))
    follow(page.get_by_role("link", name="Compare the view with its reference"))
    press(page, "Accept the present view")
    expect(page.locator("#condition")).to_contain_text("It matches the accepted view.")
    look("view-accepted")
    press(page, "Go back to the training view")
    expect(page.locator("#condition")).to_contain_text("It matches the training view.")
