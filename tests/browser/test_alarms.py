"""An operator's open pages, while alarms come and go. The cameras' seconds are scripted."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import follow, press, sign_in, until
from tests.installation import PASSWORD

pytestmark = pytest.mark.slow


SET_UP = f"""
from apps.accounts.models import User
from tests.apps.scripted_cameras import ScriptedCamera
User.objects.create_user("ada", password={PASSWORD!r}, role="reviewer")
ScriptedCamera("Yard", None)
for number in range(20):
    ScriptedCamera(f"Camera {{number}}", f"F{{number}}")
"""
SHOW = """
from apps.monitoring.capture import readings
from apps.monitoring.models import Camera
from tests.apps.scripted_cameras import LETTERS, live_values
for camera in Camera.objects.filter(name__startswith="{name}"):
    values = live_values(list(map(LETTERS.index, "{letters}")))
    last_s = camera.reading.monitored_s or camera.reading.second - 900
    readings.record(camera.pk, last_s + 1, values, owner="")
"""
KEEP_SHOWING = """
import time
import numpy as np
from apps.monitoring.capture import readings
from apps.monitoring.models import Camera, Flag
from tests.apps.scripted_cameras import live_values
off, weak = (Camera.objects.get(name=f"Camera {number}").pk for number in (0, 1))
start_s = int(time.time()) - 600
Flag.objects.filter(name="firing").update(start_s=start_s)
falling = np.linspace(90, 40, 500).tolist() + [40] * 100
while True:
    for camera, state in (off, 2), (weak, 0):
        values = live_values([state] * len(falling), stability=falling, causes=3)
        readings.record(camera, start_s, values, owner="")
    start_s, falling = start_s + len(falling), [40]
    time.sleep(max(start_s - time.time(), 0))
"""
POSTPONE_NO_SIGNAL_ALARMS = """
from apps.monitoring.models import Delay
Delay.objects.create(kind="camera_lost", on_s=3600, off_s=1)
"""
COUNT_BEEPS = """
window.beeps = [];
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function () {
  beeps.push(this.frequency.value);
  start.call(this);
};
"""


@pytest.fixture
def server(installation, page):
    installation.environment["PYTHONPATH"] = str(Path(__file__).parents[2])
    installation.run("token", "create", "first")
    installation.python(POSTPONE_NO_SIGNAL_ALARMS + SET_UP)
    with installation.serving("--web-only") as server:
        sign_in(page, server, "ada")
        yield server


@pytest.fixture
def show(installation):
    return lambda name, letters: installation.python(SHOW.format(name=name, letters=letters))


def test_an_active_alarm_stays_in_sight_on_every_page_through_a_flood(
    server, page, new_page, show, look
):
    def open_page(path):
        (opened := new_page()).context.add_cookies(page.context.cookies())
        opened.goto(server.address + path)
        return opened

    show("Yard", "uuu")
    fire = server.api("alarms/?kind=fire")["results"][0]
    own = f"/live/alarms/{fire['id']}/"
    lists = {"/": "#attention", "/live/": "#standing", "/live/alarms/": "#now"}
    others = [own, f"/live/cameras/{fire['camera']}/", "/plant/", "/burner/", "/fire/", "/jobs/"]
    pages = {path: open_page(path) for path in [*lists, *others]}

    show("Camera", ("uu" + "." * 10) * 10)

    assert server.api("alarms/?kind=unstable")["count"] == 200
    for path, each in pages.items():
        expect(each.locator("#alarm-count")).to_have_text("22")
        if path in lists:
            expect(each.locator(f"{lists[path]} li").first).to_contain_text("Fire: Yard")
            expect(each.locator(f"{lists[path]} li").first).to_be_in_viewport()
    expect(pages["/live/alarms/"].locator("#list tbody tr")).to_have_count(50)

    show("Camera", "uu")  # now twenty of a higher priority are active beside it

    for each in pages.values():
        expect(each.locator("#active-alarms")).to_contain_text("and 19 more")
        for _ in ("top", "bottom"):
            expect(
                each.locator("#active-alarms a", has_text=re.compile("^Fire: Yard"))
            ).to_be_in_viewport()
            each.evaluate("scrollTo(0, document.body.scrollHeight)")
    for name, path in (("flood-home", "/"), ("flood-wall", "/live/"), ("flood", "/live/alarms/")):
        page.goto(server.address + path)
        look(name)

    row = page.locator("#now li", has_text="Camera 19")
    expect(row).to_contain_text("11 times")
    row.get_by_role("button", name="Acknowledge all").click()
    expect(row).to_contain_text("Active, acknowledged")
    show("Yard", "." * 30)
    expect(pages[own].locator("#status")).to_contain_text("Cleared")
    expect(pages[others[1]].locator("#alarms tr", has_text="Fire: Yard").last).to_contain_text(
        "Cleared"
    )

    server.process.terminate()
    for each in pages.values():
        expect(each.locator("#stale")).to_be_in_viewport()
        expect(each.locator("#stale")).to_contain_text("This page is stale")


def test_the_wall_sounds_until_acknowledged_and_when_it_loses_the_server(server, page, show):
    def is_silent():
        before = page.evaluate("beeps.length")
        page.wait_for_timeout(2200)
        return page.evaluate("beeps.length") == before

    page.add_init_script(COUNT_BEEPS)
    page.goto(f"{server.address}/live/")
    show("Camera 0", "uu")
    expect(page.locator("#standing")).to_contain_text("Unstable flame: Camera 0")
    assert is_silent()

    press(page, "Alarm sound is off")
    page.reload()
    page.get_by_role("heading", name="Live").click()
    until(page, "beeps.length > 1")
    press(page, "Acknowledge")
    expect(page.locator("#standing")).to_contain_text("Active, acknowledged")
    assert is_silent()

    server.process.terminate()
    until(page, "beeps.at(-1) === 440")


def test_a_burner_is_taken_out_of_service_and_put_back(server, page, show, look):
    page.goto(f"{server.address}/live/")
    follow(page.get_by_role("link", name="Camera 0"))
    page.get_by_label("Reason").fill("New <nozzle>")
    page.wait_for_timeout(2500)  # a refresh must leave what was typed
    look("camera-in-service")
    press(page, "Take the burner out of service")
    expect(page.locator("#service")).to_contain_text("New <nozzle>")

    page.goto(f"{server.address}/live/alarms/")
    expect(page.locator("#suppressed")).to_contain_text("F0 is out of service until")
    look("suppressed")
    press(page, "Put in service")
    expect(page.locator("#suppressed")).to_contain_text("no burner is out of service")


def test_a_tile_shows_the_stability_index_and_an_off_burner_looks_calm(
    server, page, installation, look
):
    page.goto(f"{server.address}/live/")
    server.api("burners/2/take-out-of-service/", {"reason": "Shut down", "minutes": 60})
    server.api("burners/3/stability-alarm/", {"threshold": 60})
    with installation.start("shell", "--no-imports", "-c", KEEP_SHOWING) as cameras:
        try:
            off, weak = (
                page.locator(".tile", has=page.get_by_role("link", name=name, exact=True))
                for name in ("Camera 0", "Camera 1")
            )
            expect(off.locator(".state")).to_have_text("Off")
            expect(weak.locator(".stability")).to_contain_text("Stability 40 of 100dimmer, lifted")
            expect(weak.locator(".line")).to_have_attribute("d", re.compile(r"^M.* 60h0$"))
            expect(weak.locator(".threshold")).to_have_attribute("d", "M0 40H60")
            expect(page.locator("#standing li")).to_contain_text(["Low stability: Camera 1"])
            look("wall-stability")
        finally:
            cameras.terminate()
