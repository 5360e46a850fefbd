"""A fixed camera, twice round the loop: label, retrain, compare, promote."""

import csv
import io
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import JOB_MS, follow, go, press, sign_in
from tests.installation import PASSWORD, eventually
from tests.samples import camera_still, encoded, write_zip

pytestmark = pytest.mark.slow

STILLS_A_DAY, FIRE = 15, range(4, 9)
SAME_SCENE = "later pictures of the same scene"


def stills_of(day):
    """Each still's name, and its label. The fire burns for one stretch of each day."""
    return {
        f"202605{day:02}_12{minute:02}00.jpg": "fire" if minute in FIRE else "non_fire"
        for minute in range(STILLS_A_DAY)
    }


def write_day(folder, day, *, in_class_folders=False):
    members = {
        f"{label}/{name}" if in_class_folders else name: encoded(
            camera_still(100 * day + minute, fire=label == "fire")
        )
        for minute, (name, label) in enumerate(stills_of(day).items())
    }
    return write_zip(folder / f"day {day}.zip", members)


def label_in_the_grid(page, server, day):
    for key, label in (("f", "fire"), ("n", "non_fire")):
        page.goto(f"{server.address}/fire/sets/{day}/images/")
        if (near_duplicates := page.get_by_label("Label near-duplicates too")).count():
            near_duplicates.uncheck()
        for name in (name for name, its_label in stills_of(day).items() if its_label == label):
            page.get_by_role("checkbox", name=name).click()
        page.keyboard.press(key)
        eventually(lambda label=label: label in labels_of(server, day).values())
    assert labels_of(server, day) == stills_of(day)


def labels_of(server, day):
    return {p["path"]: p["label"] for p in server.api(f"pictures/?dataset={day}")["results"]}


def counts_in(table):
    """By set: the numbers of fire and not-fire labels in a table of sources."""
    return {
        int(row.get_attribute("data-dataset")): [
            int(text) for text in row.locator("td.number").all_inner_texts()[:2]
        ]
        for row in table.locator("tr[data-dataset]").all()
    }


def samples_of(page, server, version):
    table = page.request.get(f"{server.address}/api/v1/model-versions/{version}/lessons/").text()
    return {row["file"].rpartition("/")[2]: row for row in csv.DictReader(io.StringIO(table))}


def test_a_fixed_camera_goes_twice_round_the_loop(page, installation, pretrained, look, tmp_path):
    first_day = write_day(tmp_path, 1, in_class_folders=True)
    installation.run("fire", "train", first_day, "--name=Yard", "--method=paper", "--preset=quick")
    installation.python(
        "from apps.accounts.models import User\n"
        f"User.objects.create_user('pat', password={PASSWORD!r}, role='engineer')"
    )

    def go_round(day):
        """Day N makes version N, from version N - 1. Version 1 is in production meanwhile."""
        files = write_day(tmp_path, day)
        installation.run("fire", "classify", files, "--model=Yard@production", "--output=out.csv")
        label_in_the_grid(page, server, day)
        page.goto(f"{server.address}/fire/models/{day - 1}/")
        expect(page.locator("#new-labels")).to_contain_text(f"12 in day {day}")
        follow(page.get_by_role("link", name="Retrain", exact=True))
        listed = counts_in(page.locator("#plan"))
        assert listed == {each: [4, 8] for each in range(1, day + 1)}
        look("fire-retrain")
        press(page, "Retrain", then="/jobs/")

        expect(page.locator("#conclusion")).to_contain_text("Of 3 test images", timeout=JOB_MS)
        expect(page.locator("#same-scene")).to_contain_text(SAME_SCENE)
        page.get_by_label("Test on").select_option(str(day))
        press(page, "Compare", then=f"dataset={day}")
        expect(page.locator("#conclusion")).to_contain_text("that Yard v1 got wrong")
        look("fire-compare")
        press(page, f"Promote Yard v{day}", then="/production/")
        expect(page.locator("#current")).to_have_text(f"Yard v{day} is in production.")

        samples = samples_of(page, server, day)
        for each, counts in listed.items():
            truth = stills_of(each)
            assert {name: samples[name]["label"] for name in truth} == truth
            tested = [
                minute for minute, name in enumerate(truth) if samples[name]["split"] == "test"
            ]
            assert tested == [8, 13, 14]
            learnt = Counter(truth[name] for name in truth if samples[name]["split"] != "test")
            assert [learnt["fire"], learnt["non_fire"]] == counts
        assert len(samples) == day * STILLS_A_DAY
        return listed

    with installation.serving() as server:
        sign_in(page, server, "pat").goto(f"{server.address}/fire/models/1/")
        follow(page.get_by_role("link", name="Compare and promote"))
        press(page, "Promote Yard v1", then="/production/")

        go_round(2)
        press(page, "Roll back to Yard v1")
        expect(page.locator("#current")).to_have_text("Yard v1 is in production.")
        expect(page.locator("tbody tr")).to_contain_text(["Rolled back to", "Yard v2", "Yard v1"])
        look("alias")
        listed = go_round(3)

        with page.expect_response("**/new-labels/") as notice:
            follow(page.locator("#current a"))
        assert "new-labels" not in notice.value.text()
        assert counts_in(page.locator("#learnt")) == listed
        look("fire-version")
        page.goto(server.address)
        expect(page.get_by_role("row", name="of its test images")).to_contain_text(SAME_SCENE)
        look("home-production")
        go(page, "Models")
        expect(page.get_by_role("row", name="of a scene that it learnt")).to_have_count(3)
        page.goto("about:blank")
