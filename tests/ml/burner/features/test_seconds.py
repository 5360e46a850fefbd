import re
import sys
from pathlib import Path

import numpy as np
import pytest

from ml.box import Box
from ml.burner.features.seconds import SECOND, readings_of
from ml.burner.features.sparse_seconds import SparseSeconds
from ml.burner.second_cache import SecondCache
from ml.burner.view import View
from ml.errors import InputError
from ml.readers.video import Video
from tests.samples import grey_frames, write_video


def in_windows(seconds, window_s):
    sparse = SparseSeconds.of(seconds)
    return sparse.windows(window_s, sparse.window_numbers(window_s))


def test_the_cache_filled_while_measuring_holds_every_second_gaps_too(tmp_path, seconds_of):
    video = Video(write_video(tmp_path / "v.mkv", grey_frames(5), times_s=[0, 0.5, 9, 9.1, 9.2]))
    cache = SecondCache(video, View(), tmp_path, "v")

    info = video.describe(on_frames=cache.fill)

    assert info == video.describe()
    expected = seconds_of(video.path).tobytes()
    video.path.unlink()
    seconds = cache.read(duration_s=info.duration_s)
    assert seconds[:].tobytes() == expected
    assert seconds["frames"].tolist() == [2, *[0] * 8, 3]


def test_a_gap_takes_no_room_in_the_cache(tmp_path):
    video = Video(write_video(tmp_path / "v.mkv", grey_frames(3), times_s=[0, 21_000, 42_000]))

    seconds = SecondCache(video, View(), tmp_path, "v").read(duration_s=42_001)

    assert len(seconds) == 42_001
    assert next(tmp_path.glob("*.seconds")).stat().st_size < 4 * SECOND.itemsize


def test_a_video_that_claims_years_is_refused_before_its_end_with_the_limit(tmp_path):
    times_s = [21_000 * number for number in range(3000)]
    video = Video(write_video(tmp_path / "v.mkv", grey_frames(1) * 3000, times_s=times_s))
    frames = video.all_frames()

    with pytest.raises(InputError, match=r"limit of 60.*FLAMEWEB_MAX_GAP_DAYS"):
        SecondCache(video, View(), tmp_path, "v").fill(frames)

    assert len(list(frames)) > 2700


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("window_s", [1, 60])
def test_reading_through_a_mapped_file_does_not_keep_it_in_memory(tmp_path, window_s):
    def mapped_kb():
        mappings = Path("/proc/self/smaps").read_text()
        return int(re.search(r"long\.seconds\n(?:.*\n)*?Rss: +(\d+)", mappings)[1])

    np.ones(600, SECOND).tofile(tmp_path / "long.seconds")
    seconds = np.memmap(tmp_path / "long.seconds", SECOND, "r")
    assert seconds["mean"].all()
    assert mapped_kb() > 25_000

    readings_of(in_windows(seconds, window_s))

    assert mapped_kb() == 0


def test_each_second_is_the_mean_of_its_own_frames_and_a_gap_has_none(tmp_path, seconds_of):
    times_s = [0, 0.5, 1, 1.1, 1.2, 3.4]
    pictures = [np.full((48, 64, 3), level, np.uint8) for level in (20, 60, 100, 130, 160, 200)]

    seconds = seconds_of(write_video(tmp_path / "v.mkv", pictures, times_s=times_s))

    assert seconds["frames"].tolist() == [2, 3, 0, 1]
    assert seconds["mean"].mean(axis=(1, 2, 3)) == pytest.approx([40, 130, 0, 200], abs=2)
    assert in_windows(seconds, 2)["mean"].mean(axis=(1, 2, 3)) == pytest.approx([40, 130], abs=2)


def test_flicker_gives_the_size_and_the_frequency_of_a_pulsation(tmp_path, seconds_of):
    levels = 120 + 40 * np.sin(2 * np.pi * 7 * np.arange(50) / 25)
    pictures = [np.full((48, 64, 3), level, np.uint8) for level in levels]

    seconds = seconds_of(write_video(tmp_path / "v.mp4", pictures, rate=25))

    assert seconds["frequency_hz"].tolist() == [7, 7]
    assert seconds["flicker"] == pytest.approx(40 / np.sqrt(2), abs=1.5)


def test_nothing_outside_the_region_or_under_a_mask_is_seen(tmp_path, seconds_of):
    pictures = grey_frames(10, size=(128, 96))
    for picture in pictures:
        picture[40:, 56:] = 200
    view = View(Box(0.5, 0, 1, 1), masks=(Box(0, 0, 1, 0.5),))

    (second,) = seconds_of(write_video(tmp_path / "v.mp4", pictures, crf="1"), view)

    assert second["mean"][:64].max() == 0
    assert second["mean"][64:].min() > 195
    assert second["flicker"] < 0.5
