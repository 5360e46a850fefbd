"""The job that samples a campaign's seconds, and suggests a region from them."""

from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from apps.burner.campaigns import Campaign
from apps.burner.models import RegionSuggestion
from apps.jobs.attempt import Attempt
from ml.burner.camera.region_suggestion import suggest_region
from ml.burner.features.preprocessing import Preprocessing
from ml.burner.features.seconds import Seconds, seconds_with_frames
from ml.burner.view import View
from ml.progress import Progress
from ml.readers.video import Video

CANDIDATES = 100_000
"""The coal rate is looked up at up to this many seconds."""
EVENLY_IN_TIME, EVENLY_IN_RATE = 120, 80


def run_suggestion(attempt: Attempt, *, dataset: int) -> None:
    campaign = Campaign.whole(dataset)
    lag_s = campaign.dataset.lag_s or 0
    places = choose_seconds(campaign, lag_s)
    records, rates = [], []
    for done, (number, offset_s) in enumerate(places):
        attempt.report(Progress("Looking for the flame", done / len(places)))
        second, record = _second_from(campaign.recordings[number].video, offset_s)
        records.append(record)
        rates.append(campaign.truths[number].coal_rate_at(np.array([second]), lag_s))
    coal_rate = np.concatenate(rates)
    with_coal_rate = not np.isnan(coal_rate).all()
    region = suggest_region(np.concatenate(records), coal_rate if with_coal_rate else None)
    with attempt.writing():
        suggestion = RegionSuggestion.objects.create(
            dataset=campaign.dataset,
            region=region and asdict(region),
            sampled_s=len(records),
            with_coal_rate=with_coal_rate,
        )
        attempt.succeed(suggestion, suggestion=suggestion.pk)


def choose_seconds(campaign: Campaign, lag_s: int) -> list[tuple[int, int]]:
    """(the recording's number, the offset), spread over the time and over the coal rates.

    Without the second spread, weeks of steady running would crowd out a short turndown.
    """
    firsts = np.cumsum([0, *(recording.seconds for recording in campaign.recordings)])
    positions = _evenly(firsts[-1], CANDIDATES)
    numbers = np.searchsorted(firsts, positions, "right") - 1
    offsets_s = positions - firsts[numbers]
    parts = np.split(offsets_s, np.searchsorted(positions, firsts[1:-1]))
    rates = np.concatenate(
        [truth.coal_rate_at(own, lag_s) for truth, own in zip(campaign.truths, parts, strict=True)]
    )
    chosen = set(_evenly(len(positions), EVENLY_IN_TIME).tolist())
    if not np.isnan(rates).all():
        for rate in np.linspace(np.nanmin(rates), np.nanmax(rates), EVENLY_IN_RATE):
            chosen.add(int(np.nanargmin(np.abs(rates - rate))))
    return [(int(numbers[each]), int(offsets_s[each])) for each in sorted(chosen)]


def _evenly(length: int, most: int) -> NDArray[np.int64]:
    return np.linspace(0, length - 1, min(length, most)).round().astype(np.int64)


def _second_from(video: Video, offset_s: int) -> tuple[int, Seconds]:
    """The first whole-picture record from this offset on that has enough frames for its flicker."""
    preprocessing, frames = Preprocessing(), 0
    for found in seconds_with_frames(video.frames_from(offset_s), View(), preprocessing):
        frames += int(found[1]["frames"][0])
        if frames >= preprocessing.min_frames:
            break
    return found
