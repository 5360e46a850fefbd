"""A label goes to what was on the screen when its key was pressed, however slow the network is."""

import random
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import sign_in, until
from tests.installation import PASSWORD, Installation

pytestmark = pytest.mark.slow

SET_UP = f"""
import sys; sys.path.append({str(Path(__file__).parents[2])!r})
from apps.accounts.models import User
from django.db.models import F
from tests.apps.fire_runs import add_fire_run, image_set
User.objects.create_user("ada", password={PASSWORD!r}, role="reviewer")
scenes, stills = image_set(60), image_set(25, size=(960, 720))
scenes.pictures.filter(group__lt=30).update(fingerprint=0, group=F("group") / 3)
stills.pictures.update(fingerprint=0, group=0)
for dataset, size in (scenes, 60), (stills, 25):
    add_fire_run(dataset, [0.5 + n / 200 for n in range(size)])
"""
SCENES, STILLS = "/fire/sets/1", "/fire/sets/2"
LABELS = {"f": "fire", "n": "non_fire", "c": "unclear", "x": ""}

SLOW_NETWORK = """({ delays, failing }) => {
  const [real, wait] = [fetch, () => new Promise((done) => setTimeout(done, delays.at(turn++ % delays.length)))];
  let [turn, saves] = [0, 0];
  window.requests = 0;
  window.fetch = async (url, options) => {
    window.requests++;
    try {
      const fails = String(url).endsWith("/answers/") && failing.includes(saves++);
      await wait();
      if (fails) throw new TypeError("The network is down.");
      const response = await real(url, options);
      await wait();
      return response;
    } finally {
      setTimeout(() => window.requests--, 100);
    }
  };
  const decode = HTMLImageElement.prototype.decode;
  HTMLImageElement.prototype.decode = function () { return wait().then(() => decode.call(this)); };
}"""  # noqa: E501
PRESS = """async (presses) => {
  const screens = [];
  for (const [key, pause] of presses) {
    if (pause) await new Promise((done) => setTimeout(done, pause));
    const image = document.querySelector("#stage img");
    const shows = image?.checkVisibility({ visibilityProperty: true }) && image.naturalWidth;
    screens.push({
      card: shows ? Number(image.src.match(/pictures.(\\d+)/)[1]) : null,
      chosen: [...document.querySelectorAll(".choice :checked")].map((box) => Number(box.value)),
    });
    if (typeof key === "number") document.querySelectorAll("#grid input")[key].click();
    else document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  }
  return screens;
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("labelling") / "data")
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


def stored(page, server):
    pictures = page.request.get(f"{server.address}/api/v1/pictures/").json()["results"]
    return {picture["id"]: picture["label"] for picture in pictures if picture["label"]}


def on_stage(page, picture):
    expect(page.locator(f"#stage:visible img[src*='/{picture}/']")).to_be_visible()


def press_at_random(page, rng, keys):
    """Return each key with what was on the screen, and the numbers of the saves that failed."""
    failing = rng.sample(range(30), 4)
    delays = [rng.choice([0, 20, 80, 200]) for _ in range(97)]
    page.evaluate(SLOW_NETWORK, {"delays": delays, "failing": failing})
    presses = [("u", 0)] + [(rng.choice(keys), rng.choice([0, 30, 60, 150])) for _ in range(130)]
    screens = page.evaluate(PRESS, presses)
    until(page, "window.requests === 0")
    return [(key, screen) for (key, _), screen in zip(presses, screens, strict=True)], failing


@pytest.mark.parametrize("seed", [1, 2])
def test_random_keys_in_the_review_queue_act_on_what_was_on_the_screen(page, server, seed):
    page.goto(f"{server.address}{SCENES}/review/")
    on_stage(page, 1)

    presses, failing = press_at_random(page, random.Random(seed), "ffnncsuuuwwd")

    labels, history, saves, brought_back = {}, [], 0, None
    for key, screen in presses:
        card = screen["card"]
        assert not (card and brought_back) or card == brought_back
        if key == "u" and history:
            brought_back, labels = history.pop()
        elif key in "fncs" and card:
            history.append((card, labels))
            if key != "s" and saves not in failing:
                labels = labels | dict.fromkeys([card, *screen["chosen"]], LABELS[key])
            saves, brought_back = saves + (key != "s"), None
    assert stored(page, server) == labels
    assert saves > 15
    assert any(key in LABELS and not screen["card"] for key, screen in presses)
    assert any(key in LABELS and screen["card"] and screen["chosen"] for key, screen in presses)


def test_random_keys_in_the_grid_act_on_what_was_selected(page, server):
    page.goto(f"{server.address}{SCENES}/images/")

    presses, failing = press_at_random(page, random.Random(3), [*"fncxuua", *range(7)])

    labels, history, saves = {}, [], 0
    for key, screen in presses:
        if key == "u" and history:
            labels = history.pop()
        elif key in LABELS and screen["chosen"]:
            history.append(labels)
            if saves not in failing:
                labels = labels | dict.fromkeys(screen["chosen"], LABELS[key])
            saves += 1
    assert stored(page, server) == {picture: label for picture, label in labels.items() if label}
    assert saves > 15
    shown = [text.strip() != "Unlabelled" for text in page.locator(".given").all_inner_texts()]
    assert shown == [bool(labels.get(picture)) for picture in range(1, 61)]


def test_a_key_is_ignored_until_its_image_has_loaded_and_an_undo_is_not(page, server):
    held = []
    page.route("**/pictures/2/large.jpg", lambda route: held.append(route))
    page.route("**/pictures/3/large.jpg", lambda route: route.abort())
    page.goto(f"{server.address}{SCENES}/review/", wait_until="domcontentloaded")
    on_stage(page, 1)
    page.evaluate(SLOW_NETWORK, {"delays": [100], "failing": []})

    for key in "wfun":  # Image 2 is the first near-duplicate, and then the next card.
        page.keyboard.press(key)
        page.wait_for_timeout(150)
    page.keyboard.press("f")
    for route in held:
        route.continue_()
    on_stage(page, 2)
    page.keyboard.press("s")
    expect(page.get_by_text("This image could not be loaded")).to_be_attached()
    page.keyboard.press("f")

    until(page, "window.requests === 0")
    assert stored(page, server) == {1: "non_fire"}
    page.faults[:] = [fault for fault in page.faults if "ERR_FAILED" not in fault]


def test_a_label_goes_only_to_the_near_duplicates_that_were_chosen(page, server, look):
    page.goto(f"{server.address}{STILLS}/review/")
    on_stage(page, 61)
    tiles = page.locator("#near-duplicate-list .choice")
    expect(tiles).to_have_count(24)
    assert tiles.first.bounding_box()["width"] > 550

    page.keyboard.press("f")
    on_stage(page, 62)
    expect(tiles).to_have_count(23)
    page.keyboard.press("d")
    expect(tiles.nth(1)).to_be_in_viewport(ratio=0.95)
    expect(tiles.nth(1).get_by_role("checkbox")).to_be_enabled()
    page.keyboard.press("w")
    tiles.nth(20).evaluate("(tile) => tile.scrollIntoView({ block: 'nearest' })")
    expect(page.locator("#chosen")).to_have_text("Near-duplicate 21 of 23. You have chosen 1.")
    tiles.nth(20).get_by_role("checkbox").check()
    look("review-near-duplicates")
    page.keyboard.press("n")

    on_stage(page, 63)
    expect(page.locator("#tally")).to_have_text("21 waiting · 4 saved")
    assert stored(page, server) == {61: "fire"} | dict.fromkeys([62, 64, 83], "non_fire")
    expect(page.locator(".choice :checked")).to_have_count(0)


def test_the_grid_selects_only_images_that_have_been_on_the_screen(page, server, look):
    page.goto(f"{server.address}{SCENES}/images/")
    boxes = page.locator("#grid input")
    expect(boxes.first).to_be_in_viewport(ratio=1)
    until(page, "new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50, true)))")
    showing = boxes.evaluate_all(
        "(boxes) => boxes.filter((box) => box.getBoundingClientRect().top < innerHeight).length"
    )

    page.keyboard.press("a")
    expect(page.locator("#last")).to_contain_text("that you have not seen yet")
    page.keyboard.press("f")

    expect(page.locator("#last")).to_contain_text("Saved the label")
    assert 0 < max(stored(page, server)) <= showing < 60
    page.goto(f"{server.address}{STILLS}/images/?source=folder+0")
    page.keyboard.press("l")
    expect(page.locator("#grid img").first).to_have_attribute("src", re.compile("large"))
    assert boxes.first.bounding_box()["width"] > 500
    look("grid-large")
