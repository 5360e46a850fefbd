"""Both journeys, in a browser, against a real server and its workers."""

import re
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.conftest import JOB_MS, PASSWORD, follow, go, press, until
from tests.samples import scene, write_video

pytestmark = pytest.mark.slow


MARKUP = '<img src="x"><a href="//elsewhere.example">F3</a>'


@pytest.fixture
def server(installation, set_up, page):
    with installation.serving() as server:
        set_up(server)
        yield server
        page.goto("about:blank")  # or stopping the server cuts off what is still loading


def upload(page, files, kind="files"):
    page.locator(f"input[name={kind}]").set_input_files(files)
    press(page, "Upload", then=r"/jobs/")
    page.wait_for_url(re.compile(r"/(campaigns|sets)/"), timeout=JOB_MS)


def drag(page, element, start, end):
    """Between two points, given as shares of an element's width and height."""
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    for action, (x, y) in ((page.mouse.down, start), (page.mouse.up, end)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=4)
        action()


def test_from_burner_video_to_a_timeline_and_over_rest(page, server, campaign_files, look):
    look("home-empty")
    go(page, "Burner state")
    page.get_by_label("Burner", exact=True).fill("F3")
    look("burner-index")
    upload(page, campaign_files)
    expect(page.get_by_text("has 131 good values")).to_be_visible()
    press(page, "Draw a mask")
    drag(page, page.locator(".canvas"), (0.01, 0.01), (0.99, 0.2))
    press(page, "Save for F3")
    look("campaign")

    page.get_by_label("Training").first.select_option("quick")
    press(page, "Train", then=r"/jobs/")
    expect(page.locator("#curves .scatterlayer path").first).to_be_attached(timeout=JOB_MS)
    look("job")
    page.wait_for_url(re.compile(r"/burner/runs/"), timeout=JOB_MS)

    assert float(page.locator("#agreement").inner_text().rstrip("%")) > 92
    expect(page.get_by_role("columnheader", name="Recall")).to_be_visible()
    lanes = page.locator("#timeline .nsewdrag").first
    lanes.hover(position={"x": lanes.bounding_box()["width"] * 70.5 / 130, "y": 10}, force=True)
    expect(page.locator("#moment")).to_contain_text("Unstable")
    expect(page.locator("#frame")).to_have_attribute("src", re.compile(r"/70\.jpg"))
    look("burner-run")
    lanes.click(force=True)
    until(page, "document.getElementById('clip').currentTime > 0")

    page.keyboard.press("l")
    until(page, "document.getElementById('timeline').layout.dragmode === 'select'")
    drag(page, lanes, (10 / 130, 0.5), (20 / 130, 0.5))
    expect(page.locator("#span")).to_contain_text("08:00:10 to")
    page.keyboard.press("2")
    expect(page.locator("#timeline").get_by_text("Labels", exact=True)).to_be_visible()
    (span,) = server.api("span-labels/")["results"]
    assert (span["start_s"], span["end_s"], span["state"], span["author"]) == (10, 20, 1, "pat")
    look("burner-labelling")
    page.keyboard.press("l")
    until(page, "document.getElementById('timeline').layout.dragmode === 'zoom'")
    with page.expect_request(re.compile(r"timeline\.json\?start=(49|50)\.?\d*&end=(89|90)")):
        drag(page, lanes, (50 / 130, 0.5), (90 / 130, 0.5))

    follow(page.get_by_role("link", name="F3 v1"))
    expect(page.get_by_text("with 1 mask")).to_be_visible()
    press(page, "Confirm these names")
    expect(page.get_by_text("Confirmed by pat")).to_be_visible()
    look("burner-model")

    go(page, "Burner state")
    page.get_by_label("Burner", exact=True).fill("F3")
    page.get_by_label("Campaign name").fill(MARKUP)
    upload(
        page,
        [
            {
                "name": f"{MARKUP}.mp4",
                "mimeType": "video/mp4",
                "buffer": campaign_files[0].read_bytes(),
            }
        ],
    )
    press(page, "Classify", then=r"/burner/runs/2/")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page.locator("#moment")).to_contain_text("Stable")
    look("burner-run-no-log")
    assert (
        server.api("burner/runs/2/seconds/?offset=70&limit=1")["results"][0]["state"] == "unstable"
    )

    page.goto(f"{server.address}/burner/campaigns/1/")
    page.locator("#study_preset").select_option("quick")
    press(page, "Start the study", then=r"/burner/studies/")
    expect(page.locator("table.matrix")).to_have_count(9)
    expect(page.locator("#lanes").get_by_text("CAE + k-means")).to_be_visible()
    look("comparison")
    follow(page.locator("table.matrix a").first)
    expect(page.get_by_role("heading", level=1)).to_have_text("Labelled stable, decided stable")


def test_from_a_folder_of_images_to_labelled_boundary_cases(
    page, server, image_zip, pretrained, look, tmp_path
):
    zipfile.ZipFile(image_zip).extractall(tmp_path / "scenes")
    go(page, "Fire detection")
    look("fire-index")
    upload(page, tmp_path / "scenes", kind="folder")
    expect(page.get_by_role("row", name="Train 12 12")).to_be_visible()
    look("image-set")

    page.get_by_text("More settings").click()
    page.locator("[name=method]").select_option("guarded")
    page.get_by_label("Training").select_option("quick")
    press(page, "Train", then=r"/fire/runs/")
    expect(page.locator("#accuracy")).to_have_text("100.0%")
    expect(page.locator("table.matrix")).to_have_count(3)
    page.get_by_label("Any alpha").fill("1")
    expect(page.locator("#any-alpha td").nth(2)).to_have_text("8")
    look("fire-run")
    follow(page.get_by_role("link", name="Fire v1"))
    look("fire-model")

    scene(0, fire=False).effect_spread(80).save(tmp_path / "odd.png")
    write_video(
        tmp_path / "yard.mp4", [np.asarray(scene(90 + n, fire=n >= 3)) for n in range(7)], rate=1
    )
    go(page, "Fire detection")
    upload(page, [tmp_path / "odd.png", tmp_path / "yard.mp4"])
    press(page, "Classify", then=r"/fire/runs/2/")
    expect(page.get_by_text("Fire from 3")).to_be_visible()
    card = page.locator(".card", has_text="odd.png")
    card.get_by_role("button", name="Not fire").click()
    expect(card.get_by_role("button", name="Not fire")).to_have_attribute("aria-pressed", "true")
    look("fire-run-video")
    decisions = server.api("fire/runs/2/decisions/")["results"]
    assert [(d["domain"], d["given_label"]) for d in decisions if d["path"] == "odd.png"] == [
        ("boundary", "non_fire")
    ]

    follow(card.get_by_role("link"))
    press(page, "Show heat maps and feature maps", then=r"/jobs/")
    expect(page.get_by_text("Where ResNet34 looked")).to_be_visible(timeout=JOB_MS)
    look("decision")

    for name in ("Live", "Alarms", "Review", "Models", "Jobs", "Plant"):
        go(page, name)
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        look(name.lower())
    go(page, "System")
    for name in ("Users", "Tokens", "Audit trail", "Status"):
        follow(page.get_by_role("link", name=name, exact=True))
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        look(name.lower())
    follow(page.get_by_role("link", name="Browse the API"))
    expect(page.get_by_text("/api/v1/fire/runs/").first).to_be_visible()
    page.goto(server.address)
    press(page, "Sign out", then="sign-in")
    look("sign-in")
    page.get_by_label("Username").fill("pat")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    expect(page.get_by_role("heading", level=1)).to_have_text("Overview")
    look("home")
