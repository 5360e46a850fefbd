from dataclasses import replace

import numpy as np
import pytest

from ml.burner.evaluation.coal_bands import Bands
from ml.burner.evaluation.ground_truth import GroundTruth
from ml.burner.features.preprocessing import Preprocessing
from ml.burner.features.seconds import reduce_to_seconds
from ml.burner.second_cache import SecondCache
from ml.burner.view import View
from ml.labels import State
from ml.readers.log.options import LogOptions
from ml.readers.log.reading import Log
from ml.readers.video import Video
from tests.samples import write_video


@pytest.fixture(scope="session")
def seconds_of():
    def reduce(path, view=None):
        return np.concatenate(
            list(reduce_to_seconds(Video(path).frames(), view or View(), Preprocessing()))
        )

    return reduce


@pytest.fixture(scope="session")
def seconds(campaign_files, seconds_of):
    return seconds_of(campaign_files[0])


@pytest.fixture(scope="session")
def pictures(campaign_files):
    """Eight to a second."""
    return [frame.rgb() for frame in Video(campaign_files[0]).frames()]


@pytest.fixture(scope="session")
def logged(campaign_files):
    log = Log(campaign_files[1]).series("", LogOptions())
    return GroundTruth(start_s=log.times_s[0], logs=[log])


@pytest.fixture(scope="session")
def other_day(campaign, seconds_of, tmp_path_factory):
    """Its seconds and their true states. The flame is blown off from 10 s to 16 s."""
    feed = ((0, 64), (30, 62), (33, 41), (50, 41), (52, 0), (70, 0))
    day = replace(campaign, feed=feed, blow_offs=((10, 16),), seed=1)
    truth = Bands().label(day.coal_rate(np.arange(70) + 0.5 - day.lag_s))
    truth[10:16] = State.UNSTABLE
    return seconds_of(day.render(tmp_path_factory.mktemp("day"))[0]), truth


@pytest.fixture(scope="session")
def with_gaps(pictures, tmp_path_factory):
    """The campaign, less 1 s and then 7 s of every 20 s, as its cache holds it."""
    kept = [n for n in range(len(pictures)) if n // 8 % 20 not in (3, *range(9, 16))]
    folder = tmp_path_factory.mktemp("gaps")
    path = write_video(folder / "v.mkv", [pictures[n] for n in kept], times_s=[n / 8 for n in kept])
    return SecondCache(Video(path), View(), folder, "v").read(duration_s=130)
