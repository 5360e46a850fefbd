"""A burner twice round the loop: review a day, retrain, compare on another, and promote."""

import random
import re
import time
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import numpy as np
import pytest
from playwright.sync_api import expect

from ml.burner.evaluation.coal_bands import Bands
from tests.altered_views import alter
from tests.browser.conftest import JOB_MS, follow, go, press, until

CLIP = "[data-recording]:not([hidden])"


@pytest.fixture
def knocked_days(campaign, tmp_path):
    """The files of two later days, after the camera has been knocked too far for the model."""
    days = []
    for n in (1, 2):
        day = replace(campaign, seed=n, start=campaign.start + timedelta(days=n))
        video, log = day.render(tmp_path / f"day{n + 1}")
        knocked = alter(video, tmp_path / video.name, "pad=122:80:26:0,crop=96:64:0:16")
        days.append((knocked, log))
    return days


def shown_seconds(page):
    """Play the clip to its end, and return the seconds that it shows."""
    until(page, f"document.querySelector('{CLIP} video').currentTime > 0")
    page.locator(f"{CLIP} video").evaluate("video => { video.playbackRate = 8; }")
    address = page.locator(f"{CLIP} video").get_attribute("src")
    start, length = map(int, re.search(r"(\d+)\.mp4\?seconds=(\d+)", address).groups())
    expect(page.locator(f"{CLIP} [data-played]")).to_have_text(str(length))
    return range(start, start + length)


def counts(row):
    return [int(text) for text in row.locator("td.number").all_inner_texts()[:3]]


def retrain_and_promote(page, server, look, name):
    """From the retraining form. Return what it listed for day 2, and the two accuracies."""
    day2, day3 = (page.locator(f"#plan [data-dataset='{pk}']") for pk in (2, 3))
    expect(day3.get_by_role("checkbox")).to_be_disabled()
    day2.get_by_role("checkbox").uncheck()
    expect(day2).not_to_contain_text("It gives")
    day2.get_by_role("checkbox").check()
    expect(day2).to_contain_text("only its labelled seconds")
    listed = counts(day2)
    look("burner-retrain")
    press(page, "Retrain", then="/compare/")
    press(page, "Evaluate", then="/jobs/")
    expect(page.locator("#conclusion")).to_be_visible(timeout=JOB_MS)
    expect(page.get_by_label("Test on")).to_have_value("3")
    old, new = (float(text.rstrip("%")) for text in page.locator(".figure").all_inner_texts())
    look("burner-compare")
    press(page, f"Promote {name}", then="/production/")
    follow(page.locator("#current a"))
    assert counts(page.locator("#learnt [data-dataset='2']")) == listed
    expect(page.locator("#learnt [data-dataset]")).to_have_count(2)
    expect(page.locator("#new-labels")).to_have_count(0)
    look("burner-learnt")
    return listed, old, new


@pytest.mark.slow
def test_labels_on_a_second_day_improve_a_third_twice(
    installation, set_up, page, look, campaign, campaign_files, knocked_days, tmp_path
):
    truth = Bands().label(campaign.coal_rate(np.arange(130) + 0.5 - campaign.lag_s))
    (video, log), ((day2, _), (day3, log3)) = campaign_files, knocked_days
    installation.run("burner", "train", video, "--log", log, "--name=F3", "--preset=quick")
    installation.run("model", "promote", "burner", "F3:1")
    classify = ("burner", "classify", "--model=F3", "--burner=F3", "--output=states.csv")
    installation.run(*classify, day2)
    installation.run(*classify, day3, "--log", log3)
    with installation.serving() as server:
        set_up(server, then="Sign out")
        page.goto(f"{server.address}/burner/campaigns/3/")
        page.get_by_label("Keep this campaign for testing").check()
        press(page, "Save the rules")
        expect(page.get_by_text("The rules are saved")).to_be_visible()

        go(page, "Review")
        follow(page.get_by_role("listitem").filter(has_text=day2.name).get_by_role("link"))
        shown_seconds(page)
        look("burner-review")
        given = np.full(130, -1)
        while page.locator(CLIP).count():
            seconds = shown_seconds(page)
            one_state = len(set(truth[seconds])) == 1
            given[seconds] = truth[seconds] if one_state else -1
            page.keyboard.press(str(truth[seconds[0]] + 1) if one_state else "c")
        expect(page.locator("#tally")).to_contain_text(" 0 waiting")
        follow(page.get_by_role("link", name="Retrain F3 v1"))
        listed, old, new = retrain_and_promote(page, server, look, "F3 v2")
        assert listed == np.bincount(given[given >= 0], minlength=3).tolist()
        assert new > old + 5

        page.goto(f"{server.address}/models/production/1/")
        press(page, "Roll back to F3 v1")
        expect(page.locator("#current")).to_have_text("F3 v1 is in production.")
        page.goto(f"{server.address}/burner/runs/2/?start=38&end=54")
        expect(page.locator("#span")).to_contain_text("08:00:38 to")
        page.keyboard.press("l")
        page.keyboard.press("2")
        given[38:54] = 1
        expect(page.locator("#totals")).to_contain_text(f"of {(given >= 0).sum()} labelled")
        look("burner-chosen-spans")
        follow(page.get_by_role("link", name="Retrain with these labels"))
        listed, old_again, newer = retrain_and_promote(page, server, look, "F3 v3")
        assert listed == np.bincount(given[given >= 0], minlength=3).tolist()
        assert old_again == old
        assert newer > max(old + 5, 90)

        page.goto(server.address)
        expect(page.get_by_role("row", name="F3 v3").first).to_contain_text(f"{newer}% of")
        look("home-burner-production")
        page.goto("about:blank")


def test_random_keys_under_latency_label_only_the_clips_that_were_shown(page, trained_installation):
    server, rng = trained_installation, random.Random(0)
    server.api("burner/runs/1/lag/", {"lag_s": 25})
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    slow = {"offline": False, "latency": 200, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", slow)
    page.goto(f"{server.address}/burner/campaigns/1/review/")
    # An observer of its own notes, at each key, which clip is up and how far it has played.
    page.evaluate(
        f"""addEventListener("keydown", ({{ key }}) => {{
          const clip = document.querySelector("{CLIP}");
          const played = clip?.querySelector("video").played;
          (window.presses ??= []).push([key, clip?.dataset.start, played?.length && played.end(0)]);
        }}, true)"""
    )

    for key in rng.choices("123csuu", k=60):
        page.keyboard.press(key)
        time.sleep(rng.choice([0, 0.05, 0.15]))

    page.keyboard.press("z")  # this key does nothing, and so shows what the last one left
    wanted, played_s = {}, {}
    for (key, clip, played), (_, following, _) in pairwise(page.evaluate("window.presses")):
        if key == "u":
            wanted.pop(following, None)
        elif key in "123" and following != clip:
            wanted[clip], played_s[clip] = int(key) - 1, played
    until(page, "dispatchEvent(new Event('beforeunload', {cancelable: true}))")
    stored = {f"{span['start_s']:.0f}": span for span in server.api("span-labels/")["results"]}

    assert wanted
    assert {clip: span["state"] for clip, span in stored.items()} == wanted
    assert all(s["end_s"] - s["start_s"] < played_s[clip] + 1.05 for clip, s in stored.items())
