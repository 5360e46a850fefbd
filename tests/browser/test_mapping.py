"""A plant's own export: mapped in the browser, trained on, and brought again."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import JOB_MS, follow, go, press


def own_export(log, target, title):
    """Two mills in one table, with headings, codes and a unit that FlameWeb does not know."""
    lines = [title, "", "Wann;Quelle;Menge;Kz;Einheit"]
    for number, (time, rate) in enumerate(list(csv.reader(log.open()))[1:]):
        cells = "0;7" if number == 5 else f"{float(rate) / 3.6:.3f};4"
        lines += [f"{time};Z6;{cells};Sack/h", f"{time};Z5;1;4;Sack/h"]
    target.write_text("\n".join(lines), encoding="cp1252")
    return target


def upload(page, files):
    go(page, "Burner state")
    page.get_by_label("Burner", exact=True).fill("F3")
    page.locator("input[name=files]").set_input_files(files)
    press(page, "Upload", then="/jobs/")
    page.wait_for_url(re.compile("/campaigns/"), timeout=JOB_MS)


@pytest.mark.slow
def test_a_log_with_unknown_headings_is_mapped_trained_on_and_brought_again(
    installation, set_up, page, look, campaign, campaign_files, tmp_path
):
    video, log = campaign_files
    named = tmp_path / f"k2 {campaign.start:%d.%m.%y %H%M}.mp4"
    named.write_bytes(video.read_bytes())
    with installation.serving() as server:
        set_up(server)
        upload(page, [named, own_export(log, tmp_path / "monday.csv", "Mühle F")])
        look("mapping-campaign")

        follow(page.get_by_role("link", name="Read the starts from the names"))
        page.get_by_label("Pattern").fill("k2 {DD.MM.YY} {hhmm}")
        press(page, "Preview the times", then="pattern=")
        expect(page.get_by_role("cell", name=f"{campaign.start:%-d %b %Y, %H:%M}")).to_be_visible()
        look("name-pattern")
        press(page, "Use these times", then="/campaigns/")

        follow(page.get_by_role("link", name="Check the columns"))
        page.get_by_label("Role of Kz").select_option("quality")
        read_again(page)
        page.get_by_label("Coal-rate tag").select_option("Z6")
        page.get_by_label("Kz: 4").select_option("good")
        page.get_by_label("Kz: 7").select_option("bad")
        look("mapping")
        read_again(page)
        expect(page.get_by_role("alert").filter(has_text="Sack/h")).to_be_visible()
        page.get_by_label("Unit of the coal rate").fill("kg/s")
        press(page, "Read it again", then="/campaigns/")
        expect(page.get_by_text("and 1 bad value.")).to_be_visible()

        page.get_by_label("Training").first.select_option("quick")
        press(page, "Train", then="/burner/runs/")
        assert float(page.locator("#agreement").inner_text().rstrip("%")) > 90

        upload(page, [video, own_export(log, tmp_path / "friday.csv", "Mühle F\nFreitag")])
        expect(page.get_by_text("choices that were made for monday.csv")).to_be_visible()
        expect(page.get_by_text("and 1 bad value.")).to_be_visible()
        expect(page.locator("main .notice.warning")).to_have_count(0)
        look("mapping-remembered")
        page.goto("about:blank")


def read_again(page):
    with page.expect_navigation(url=re.compile("/jobs/")):
        press(page, "Read it again")
    page.wait_for_url(re.compile("/tables/"), timeout=JOB_MS)
