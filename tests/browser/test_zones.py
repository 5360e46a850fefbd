"""Drawing zones and masks, and masking a false alarm. The camera's decisions are scripted."""

import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import follow, press, sign_in
from tests.installation import PASSWORD

pytestmark = pytest.mark.slow

SET_UP = f"""
import time
from apps.accounts.models import User
from apps.monitoring.models import Delay
from tests.apps.scripted_fire_cameras import ScriptedFireCamera
from tests.detections import decided, plume
User.objects.create_user("eve", password={PASSWORD!r}, role="engineer")
Delay.objects.create(kind="camera_lost", on_s=3600, off_s=1)
yard, smoke = ScriptedFireCamera(ago_s=3), decided(plume(7, 2, 3))
yard.sees(smoke, smoke, smoke)
print("ready", flush=True)
while True:
    time.sleep(max(yard.second - time.time(), 0))
    yard.sees(smoke)
"""


@pytest.fixture
def server(installation, page):
    installation.environment["PYTHONPATH"] = str(Path(__file__).parents[2])
    installation.run("token", "create", "first")
    script = ("shell", "--no-imports", "-v0", "-c", SET_UP)
    with installation.start(*script, stdout=subprocess.PIPE) as camera:
        try:
            assert camera.stdout.readline() == "ready\n"
            with installation.serving("--web-only") as server:
                sign_in(page, server, "eve")
                yield server
                page.goto("about:blank")
        finally:
            camera.kill()


def drag(page, left, top, right, bottom):
    canvas = page.locator(".canvas").bounding_box()
    for x, y, button in ((left, top, page.mouse.down), (right, bottom, page.mouse.up)):
        page.mouse.move(canvas["x"] + x * canvas["width"], canvas["y"] + y * canvas["height"])
        button()


def edges(boxes):
    return [[round(edge, 2) for edge in box.values()] for box in boxes]


def test_a_false_alarm_is_masked_and_zones_are_drawn_beside_its_mask(server, page, look):
    page.goto(f"{server.address}/live/cameras/1/")
    expect(page.locator(".tile .state")).to_have_text("Smoke")
    look("camera-smoke")

    follow(page.locator("#alarms").get_by_role("link", name="Smoke: Yard"))
    expect(page.locator("#mask-offer")).to_be_hidden()
    press(page, "False")
    expect(page.locator("#mask-offer .mask")).to_be_visible()
    look("alarm-mask-offer")
    follow(page.get_by_role("button", name="Mask this place"))
    expect(page.locator(".tile .mask")).to_be_visible()
    expect(page.locator(".tile .state")).to_have_text("No fire")

    follow(page.get_by_role("link", name="Draw zones and masks"))
    drag(page, 0.01, 0.01, 0.99, 0.99)
    follow(page.get_by_role("button", name="Save"))
    expect(page.locator("main .notice.error:visible")).to_contain_text("hide nearly all")
    press(page, "Remove Mask 2")
    press(page, "Draw a zone")
    drag(page, 0.4, 0.1, 0.9, 0.6)
    drag(page, 0.3, 0.9, 0.1, 0.5)
    look("zones")
    follow(page.get_by_role("button", name="Save"))

    expect(page.locator(".tile .zone")).to_have_count(2)
    expect(page.locator("#watched-area")).to_contain_text("There are 2 zones and 1 mask.")
    look("camera-zones")
    saved = server.api("cameras/1/zones/")
    assert edges(saved["zones"]) == [[0.4, 0.1, 0.9, 0.6], [0.1, 0.5, 0.3, 0.9]]
    assert edges(saved["masks"]) == [[0.5, 0.14, 0.71, 0.36]]
