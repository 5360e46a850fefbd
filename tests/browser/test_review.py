"""The daily loop: review, label, and look behind a score."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import follow, go, press, sign_in, until

pytestmark = pytest.mark.slow


QUEUE = "/fire/sets/3/review/"


def shown(page):
    """While the next image loads, the stage is hidden, and still holds the last one."""
    image = page.locator("#stage:visible img[src]")
    return int(re.search(r"\d+", image.get_attribute("src"))[0])


def labels(server):
    pictures = server.api("pictures/?dataset=3")["results"]
    return {picture["id"]: picture["label"] for picture in pictures if picture["label"]}


def answer(page, key):
    """Press a key for the image on screen, and wait for the next."""
    picture = shown(page)
    page.keyboard.press(key)
    expect(page.locator(f"#stage:visible img[src*='/{picture}/']")).to_have_count(0)
    return picture


def test_review_by_keys_with_undo_and_a_save_that_fails(page, trained_installation, look):
    look("home-trained")
    page.get_by_role("listitem").get_by_role("link", name="Review").press("Enter")
    expect(page.locator("#tally")).to_have_text("12 waiting · 0 saved")
    expect(page.locator("#similar img")).to_have_count(6)
    expect(page.locator("#chances dt")).to_have_text(
        ["Whole model", "ResNet34", "DualArchClassNet"]
    )
    page.keyboard.press("h")
    page.keyboard.press("+")
    expect(page.locator("#heat")).to_be_visible()
    expect(page.locator("#zoomed")).to_have_css("transform", re.compile(r"^matrix\(1.4,"))
    page.keyboard.press("0")
    look("review")
    page.keyboard.press("b")
    for giveaway in ("#answer", "#heat", "#similar", "#name"):
        expect(page.locator(giveaway)).to_be_hidden()

    fire, non_fire, skipped, unclear = (answer(page, key) for key in "fnsc")
    expect(page.locator("#tally")).to_have_text("9 waiting · 3 saved")
    assert labels(trained_installation) == {fire: "fire", non_fire: "non_fire", unclear: "unclear"}

    for picture in (unclear, skipped, non_fire):
        answer(page, "u")
        assert shown(page) == picture
    expect(page.locator("#tally")).to_have_text("11 waiting · 1 saved")
    assert labels(trained_installation) == {fire: "fire"}

    page.route("**/answers/", lambda route: route.abort(), times=1)
    answer(page, "n")
    expect(page.get_by_role("alert")).to_contain_text("was not saved")
    expect(page.locator("#tally")).to_have_text("11 waiting · 1 saved")
    answer(page, "f")
    assert answer(page, "n") == non_fire
    expect(page.locator("#tally")).to_have_text("9 waiting · 3 saved")
    assert labels(trained_installation)[non_fire] == "non_fire"
    page.faults.remove("Failed to load resource: net::ERR_FAILED")


def test_two_reviewers_share_the_queue_and_an_engineer_settles_their_conflict(
    page, new_page, trained_installation, look
):
    ada, bo = (sign_in(new_page(), trained_installation, name) for name in ("ada", "bo"))

    def review(reviewer, keys):
        seen = [answer(reviewer, key) for key in keys]
        expect(reviewer.locator("#tally")).to_contain_text(re.compile(r"saved$"))
        return seen

    for reviewer in (ada, bo):
        reviewer.goto(trained_installation.address + QUEUE)
        expect(reviewer.locator("#tally")).to_contain_text("12 waiting")
    his = review(bo, "ff")
    expect(bo.get_by_text("Nothing is left for you to review")).to_be_visible()
    hers = review(ada, "ssssssssnn")
    assert len({*his, *hers}) == 12

    page.goto(f"{trained_installation.address}/fire/sets/3/")
    page.get_by_label("two reviewers").check()
    press(page, "Save the rules")
    for reviewer in (ada, bo):
        reviewer.reload()
        expect(reviewer.locator("#tally")).to_contain_text("8 waiting")
    both = review(ada, "fff")
    expect(ada.locator("#tally")).to_contain_text("5 waiting")
    assert len(labels(trained_installation)) == 4
    assert review(bo, "ffn") == both

    page.reload()
    expect(page.locator("#agreement")).to_contain_text("66.7% of 3")
    look("image-set-agreement")
    go(page, "Review")
    look("queues")
    follow(page.get_by_role("link", name="Settle"))
    expect(page.locator(".given")).to_have_text(
        re.compile(r"Unlabelled\s+ada: Fire\s*bo: Not fire")
    )
    page.locator("#grid input").check()
    page.keyboard.press("n")
    expect(page.locator(".given")).to_have_text("Not fire by pat")
    assert [labels(trained_installation)[picture] for picture in both] == [
        "fire",
        "fire",
        "non_fire",
    ]


def test_open_a_matrix_cell_label_in_the_grid_and_read_the_report(
    page, trained_installation, look, tmp_path
):
    page.goto(f"{trained_installation.address}/fire/runs/1/")
    with page.expect_download() as report:
        page.get_by_role("link", name="Download report").click()
    report.value.save_as(tmp_path / "report.html")
    follow(page.locator("table.matrix").nth(1).get_by_role("link").first)
    expect(page.locator(".card .path")).to_have_text([re.compile("test/fire/")] * 4)

    page.goto(f"{trained_installation.address}/fire/sets/3/images/?run=2")
    page.get_by_label("The model said").select_option("fire")
    page.get_by_label("According to").select_option("p_first")
    press(page, "Filter", then="predicted=fire")
    boxes = page.locator("#grid input")
    boxes.nth(1).click()
    boxes.nth(3).click(modifiers=["Shift"])
    page.keyboard.press("Shift+ArrowRight")
    look("grid")
    for key, told in (("n", "Saved the label for 4"), ("u", "Undone"), ("a", "6 selected")):
        page.keyboard.press(key)
        expect(page.locator("#last")).to_contain_text(told)
    assert labels(trained_installation) == {}
    page.keyboard.press("f")
    expect(page.locator(".given")).to_have_text(["Fire by pat"] * 6)

    page.goto(f"{trained_installation.address}/fire/models/2/")
    expect(page.locator("#new-labels")).to_contain_text("6 in yard")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("table.matrix")).to_have_count(3)
    look("fire-report")


def test_burner_spans_are_reached_and_labelled_by_keys(page, trained_installation, look, tmp_path):
    page.goto(f"{trained_installation.address}/burner/runs/1/")
    follow(page.get_by_role("row", name=re.compile("^Unstable")).get_by_role("link").last)
    expect(page.get_by_role("heading", level=1)).to_have_text("Labelled unstable, decided unstable")
    look("spans")
    follow(page.locator(".card a").first)
    expect(page.locator("#moment")).to_contain_text("Unstable")
    out, back = [
        e
        for e in trained_installation.api("burner/runs/1/episodes/")["results"]
        if e["start_s"] > 50
    ][:2]

    page.keyboard.press("l")
    page.keyboard.press("w")
    expect(page.locator("#span")).to_contain_text(f"{back['start'][11:19]} to")
    page.keyboard.press("q")
    expect(page.locator("#span")).to_contain_text(f"{out['start'][11:19]} to")
    page.keyboard.press("Shift+ArrowLeft")
    look("burner-stepping")
    page.keyboard.press("2")
    expect(page.locator("#timeline").get_by_text("Labels", exact=True)).to_be_visible()
    expect(page.locator("#timeline").get_by_text("From the log")).to_be_visible()
    (span,) = trained_installation.api("span-labels/")["results"]
    assert (span["start_s"], span["end_s"], span["state"]) == (out["start_s"], out["end_s"] - 1, 1)
    page.keyboard.press("p")
    until(page, "document.getElementById('clip').currentTime > 0")

    with page.expect_download() as report:
        page.get_by_role("link", name="Download report").click()
    report.value.save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("svg.bars")).to_have_count(3)
    look("burner-report")
