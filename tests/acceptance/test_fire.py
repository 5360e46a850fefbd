"""The figures of docs/measurements/fire-accuracy.md: the ready model, and the default method."""

import json
import time
from functools import cache

import numpy as np
import pytest

from ml.fire.inference.detections import detections_from_json
from ml.labels import Hazard
from ml.readers.boxes import Edges
from tests.acceptance.figures import share_of
from tests.detections import decided, persistent_tracks
from tests.installation import read_csv

pytestmark = pytest.mark.acceptance

SETS = {
    "both": ["kaggle-fire", "deepfire"],
    "tower": ["tower-smoke"],
    "boxed": ["small-flames", "night-cameras"],
}
CLIPS = {
    "growing-fire.avi": True,
    "pale-flame.avi": True,
    "small-flame.avi": True,
    "house6.mp4": True,
    "distant-flame.avi": True,
    "neon-at-night.avi": False,
    "quiet-room.mp4": False,
    "car-detection.mp4": False,
}
both_models = pytest.mark.parametrize("name", ["ready", "both"])


@pytest.fixture(scope="module")
def classify(plant, shared_data, tmp_path_factory):
    @cache
    def model(name):
        if name != "ready":
            began = time.monotonic()
            zips = [shared_data / "fire" / f"{each}.zip" for each in SETS[name]]
            said = plant.run("fire", "train", *zips, "--name", name)
            print(f"\nFIGURE {name}: {time.monotonic() - began:.0f} s.", said, flush=True)
        return name

    def rows(name, path):
        output = tmp_path_factory.mktemp("table") / "out.csv"
        said = plant.run("fire", "classify", path, "--model", model(name), "--output", output)
        return read_csv(output), said

    return rows


def flags(rows):
    wrong = np.array([row["label"] != row["given_label"] for row in rows])
    reviewed = np.array([row["needs_review"] == "true" for row in rows])
    second = np.array([row["decided_by"] == "second_stage" for row in rows])
    return {
        "right": ~wrong,
        "wrong unseen": wrong & ~reviewed,
        "to a person": reviewed,
        "second stage": second,
        "wrong in the first stage": wrong & ~second,
    }


def describe(rows):
    fires = [row["label"] == "fire" for row in rows if row["given_label"] == "fire"]
    lines = [f"{name} {share_of(each)}" for name, each in flags(rows).items()]
    return "\n  " + "\n  ".join([*lines, f"fires found {share_of(fires) if fires else '-'}"])


def expect(met, what):
    if not met:
        pytest.xfail(f"{what}: see docs/measurements/fire-accuracy.md")


@both_models
@pytest.mark.parametrize(("images", "split"), [("kaggle-fire", "test"), ("deepfire", "Testing")])
def test_the_training_sets_own_test_images(classify, folder, record, name, images, split):
    rows, _ = classify(name, folder(images) / split)

    record(describe(rows))
    assert flags(rows)["right"].mean() >= 0.97
    if (name, images) == ("both", "kaggle-fire"):
        expect(flags(rows)["right"].mean() >= 0.995, "under 99.5%")


@both_models
@pytest.mark.parametrize("images", ["indoor-and-street", "forest-web"])
def test_unfamiliar_scenes(classify, folder, record, name, images):
    rows, _ = classify(name, folder(images))

    record(describe(rows))
    shares = {what: each.mean() for what, each in flags(rows).items()}
    assert shares["right"] >= 0.96
    expect(shares["right"] >= (0.97 if name == "ready" else 0.985), "accuracy")
    if name == "both":
        expect(shares["wrong unseen"] <= 0.005, "errors that no person sees")
        expect(shares["to a person"] <= 0.1, "the share for a person")


def boxes_in(row, hazard):
    return [b.edges for b in detections_from_json(json.loads(row["boxes"])) if b.label is hazard]


def overlaps(one, other):
    across = min(one.right, other.right) - max(one.left, other.left)
    return across > 0 and min(one.bottom, other.bottom) > max(one.top, other.top)


@pytest.mark.parametrize("name", ["ready", "both", "boxed"])
def test_small_flames(classify, folder, record, name):
    test = folder("small-flames") / "test"
    rows, _ = classify(name, test / "images")

    found = [row for row in rows if row["label"] == "fire"]
    on_the_flame, areas = [], []
    for row in found:
        labels = (test / "labels" / row["path"].rpartition("/")[2]).with_suffix(".txt")
        truth = [Edges.from_centre(*line[1:]) for line in np.loadtxt(labels, ndmin=2)]
        best = boxes_in(row, Hazard.FIRE)[0]
        on_the_flame.append(any(overlaps(best, each) for each in truth))
        areas.append((best.right - best.left) * (best.bottom - best.top))
    record(
        "found",
        share_of([row["label"] == "fire" for row in rows]),
        "found or reviewed",
        share_of([r["label"] == "fire" or r["needs_review"] == "true" for r in rows]),
        "best box on a flame",
        share_of(on_the_flame),
        f"median area {np.median(areas):.1%}",
    )
    assert len(found) / len(rows) >= 0.9
    assert np.mean(on_the_flame) >= 0.7
    expect(len(found) / len(rows) >= 0.95, "under 95%")


@both_models
def test_night_cameras(classify, folder, record, name):
    rows, _ = classify(name, folder("night-cameras") / "test")

    record(describe(rows), "\n  smoke", share_of([row["smoke"] == "true" for row in rows]))
    called_fire = 1 - flags(rows)["right"].mean()
    assert called_fire <= 0.05
    expect(called_fire <= (0.02 if name == "ready" else 0.01), "false alarms")


@both_models
@pytest.mark.parametrize("clip", CLIPS)
def test_videos(classify, shared_data, record, name, clip):
    rows, said = classify(name, shared_data / "fire" / "videos" / clip)

    record(
        "fire in",
        share_of([row["label"] == "fire" for row in rows]),
        f"by flicker {sum('flickers' in row['reason'] for row in rows)},",
        f"to a person {sum(row['needs_review'] == 'true' for row in rows)}.",
        said,
    )
    assert (": fire from" in said) == CLIPS[clip]


@pytest.mark.parametrize("name", ["ready", "tower"])
def test_distant_smoke(classify, folder, record, name):
    rows, _ = classify(name, folder("tower-smoke") / "test")

    found, flagged = (
        [row["smoke"] == "true" for row in rows if row["given_smoke"] == given]
        for given in ("true", "false")
    )
    plumes = [row for row in rows if row["given_smoke"] == "true"]
    record(
        f"plumes found {share_of(found)}, found or reviewed",
        share_of(["true" in (row["smoke"], row["needs_review"]) for row in plumes]),
        f"plain frames flagged {share_of(flagged)}",
        describe(rows),
    )
    assert np.mean(found) > np.mean(flagged)
    if name == "tower":
        expect(np.mean(found) >= 0.85 and np.mean(flagged) <= 0.1, "plumes or plain frames")


@pytest.mark.parametrize("name", ["ready", "tower"])
def test_minutes_to_the_first_smoke_alarm(classify, folder, record, name):
    """A frame's name ends with the seconds from the first visible plume."""
    rows, _ = classify(name, folder("tower-sequence"))

    timed = sorted(
        (int(row["path"].rpartition("_")[2].partition(".")[0]) / 60, row) for row in rows
    )
    decisions = [
        decided(*detections_from_json(json.loads(row["boxes"])), p_smoke=float(row["p_smoke"]))
        for _, row in timed
    ]
    minutes = np.array([minute for minute, _ in timed])
    seen = np.array([row["smoke"] == "true" for _, row in timed])
    alarmed = np.array([bool(track) for track in persistent_tracks(decisions, Hazard.SMOKE)])
    for what, flagged in (("seen", seen), ("in alarm", alarmed)):
        record(
            f"first {what} at minute {min(minutes[flagged & (minutes >= 0)], default=None)};",
            f"before the plume {share_of(flagged[minutes < 0])},",
            f"after it {share_of(flagged[minutes >= 0])}",
        )
    assert name == "ready" or alarmed[minutes >= 0].any()
