"""Recordings whose frames lie hours apart."""

import csv
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from apps.burner.second_rows import SecondRows, as_csv
from apps.burner.timeline.plot_data import timeline
from apps.datasets.storage.second_cache import seconds_of
from apps.plant.models import Site
from ml.burner.emissions import emissions_of
from ml.burner.features.preprocessing import Preprocessing
from ml.burner.view import View
from ml.errors import InputError
from ml.labels import State
from ml.progress import silent
from ml.readers.video import Video
from tests.samples import grey_frames, write_video

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.fixture
def version(train, monkeypatch):
    trained = train().version
    monkeypatch.setattr("apps.burner.scoring.BLOCK_S", 3600)
    return trained


@pytest.fixture
def over_the_clock_change(version, imported, campaign_files, tmp_path):
    """2 s of flame from 00:30 on the night that Berlin's clocks go forward, and 2 s 5 h later."""
    Site.objects.filter(pk=Site.current().pk).update(time_zone="Europe/Berlin")
    pictures = [frame.rgb() for frame in Video(campaign_files[0]).frames()][:32]
    times_s = [n / 8 + 18_000 * (n >= 16) for n in range(32)]
    return imported(write_video(tmp_path / "=F,3,20250330003000.mkv", pictures, times_s=times_s))


def test_a_gap_is_neither_classified_nor_stored_at_length(
    version, over_the_clock_change, classify, monkeypatch
):
    seen = []
    monkeypatch.setattr(
        "ml.burner.watching.emissions_of",
        lambda model, windows, known: seen.extend(windows) or emissions_of(model, windows, known),
    )

    run = classify(over_the_clock_change, version)

    assert len(seen) == 4
    assert run.seconds["no_signal"] == 18_000
    stored = run.blocks.values_list("lanes", "predictions", "reference")
    assert sum(len(data) for block in stored for data in block) < 10_000
    assert timeline(run, 0, 100)["lanes"]["model"] == [
        (State.STABLE, 0, 2),
        (State.NO_SIGNAL, 2, 100),
    ]


def test_each_second_of_a_gap_has_its_own_row_with_its_time_and_label(
    version, over_the_clock_change, classify, label
):
    run = classify(over_the_clock_change, version)
    label(over_the_clock_change, 4000, 4010, State.UNSTABLE)

    rows = list(csv.DictReader("".join(as_csv(run)).splitlines()))

    start = datetime(2025, 3, 29, 23, 30, tzinfo=UTC)
    assert [(row["time"], int(row["offset_s"])) for row in rows] == [
        ((start + timedelta(seconds=n)).astimezone(BERLIN).isoformat(), n) for n in range(18_004)
    ]
    assert {(row["source"], row["state"], row["p_stable"]) for row in rows[2:-2]} == {
        ("'=F,3,20250330003000.mkv", "no_signal", "")
    }
    assert [n for n, row in enumerate(rows) if row["label"]] == list(range(4000, 4010))
    assert [row["label"] for row in SecondRows(run)[4009:4011]] == ["unstable", None]


@pytest.mark.django_db
def test_the_limit_on_gaps_counts_all_the_recordings_of_a_campaign(imported, tmp_path, monkeypatch):
    monkeypatch.setenv("FLAMEWEB_MAX_GAP_DAYS", "1")
    times_s = range(0, 84_000, 21_000)
    names = ("20250101000000.mkv", "20250102000000.mkv")
    paths = [write_video(tmp_path / name, grey_frames(4), times_s=times_s) for name in names]
    recordings = list(imported(*paths).recordings.all())

    with pytest.raises(InputError, match="FLAMEWEB_MAX_GAP_DAYS"):
        seconds_of(recordings, View(), Preprocessing(), silent)
