import io
from itertools import islice

import cv2
import numpy as np
import pytest
from av import VideoFrame
from PIL import Image

from ml.fire.inference.freeze_detection import FreezeDetector
from ml.readers.frames import one_a_second
from ml.readers.video import Video
from tests.samples import encoded, scene, write_video

RATE = 5


def yard(seconds, *, noise, rate=RATE):
    rng = np.random.default_rng(0)
    view = np.asarray(scene(0, fire=False, size=(320, 240))) + rng.normal(0, 8, (240, 320, 1))
    for _ in range(seconds * rate):
        yield as_picture(view + rng.normal(0, noise, (240, 320, 1)))


def as_picture(levels):
    return levels.round().clip(0, 255).astype(np.uint8)


def denoised(pictures):
    """A running average, as in a camera's temporal noise filter."""
    average = None
    for picture in pictures:
        average = picture.astype(np.float32) if average is None else 0.9 * average + 0.1 * picture
        yield as_picture(average)


def with_clock(pictures, *, rate=RATE):
    for number, picture in enumerate(pictures):
        yield cv2.putText(picture.copy(), f"14:00:{number // rate:02}", (4, 14), 0, 0.4, (0,) * 3)


def frozen_seconds_of_h264(folder, pictures, *, key_frame_s, **options):
    path = write_video(
        folder / "feed.mp4",
        list(pictures),
        rate=RATE,
        g=str(RATE * key_frame_s),
        preset="veryfast",
        tune="zerolatency",
        threads="1",
        **options,
    )
    freeze_detector = FreezeDetector()
    return [
        frame.second
        for frame in one_a_second(Video(path).frames())
        if freeze_detector.frozen(
            frame.rgb(), key_frame=frame.picture if frame.picture.key_frame else None
        )
    ]


def frozen_seconds_of_key_frames(pictures):
    freeze_detector = FreezeDetector()
    return [
        n
        for n, each in enumerate(pictures)
        if freeze_detector.frozen(each, key_frame=VideoFrame.from_ndarray(each, "rgb24"))
    ]


def through_jpeg(pictures):
    return (np.asarray(Image.open(io.BytesIO(encoded(Image.fromarray(p))))) for p in pictures)


def speckled(picture, seconds):
    """Near copies: each second, another 1% of the pixels is off by one level."""
    rng = np.random.default_rng(0)
    return (picture ^ (rng.random((*picture.shape[:2], 1)) < 0.01) for _ in range(seconds))


@pytest.mark.parametrize("noise", [1, 3])
def test_a_still_scene_with_sensor_noise_is_live(tmp_path, noise):
    pictures = with_clock(yard(16, noise=noise))

    assert frozen_seconds_of_h264(tmp_path, pictures, key_frame_s=2) == []


@pytest.mark.parametrize("key_frame_s", [1, 4])
def test_a_still_scene_whose_noise_is_filtered_is_live(tmp_path, key_frame_s):
    pictures = with_clock(denoised(yard(50, noise=0.3)))

    assert frozen_seconds_of_h264(tmp_path, pictures, key_frame_s=key_frame_s) == []


def test_a_real_room_whose_noise_is_filtered_is_live(tmp_path, shared_data):
    frames = Video(shared_data / "fire/videos/quiet-room.mp4").frames()
    pictures = denoised(frame.rgb()[:, :256] for frame in islice(frames, 0, 600, 2))

    assert frozen_seconds_of_h264(tmp_path, pictures, key_frame_s=1, crf="23") == []


def test_a_night_scene_that_is_black_but_for_one_lit_corner_is_live():
    lit = np.zeros((240, 320, 1), np.uint8)
    lit[:40, :60] = 1

    assert frozen_seconds_of_key_frames(lit * each for each in yard(60, noise=1, rate=1)) == []


@pytest.mark.parametrize("clock", [False, True])
def test_identical_jpegs_are_frozen_after_five_seconds_and_until_the_feed_resumes(clock):
    live = list(yard(20, noise=3, rate=1))
    pictures = [*live[:10], *[live[10]] * 10, *live[11:]]
    if clock:
        pictures = with_clock(pictures, rate=1)

    assert frozen_seconds_of_key_frames(through_jpeg(pictures)) == [15, 16, 17, 18, 19]


@pytest.mark.parametrize("key_frame_s", [1, 2, 4])
def test_a_freeze_encoded_at_a_fixed_quality_shows_within_ten_seconds(tmp_path, key_frame_s):
    live = list(yard(5, noise=3))
    pictures = [*live, *[live[-1]] * 15 * RATE]

    frozen = frozen_seconds_of_h264(tmp_path, pictures, key_frame_s=key_frame_s, qp="23")

    assert frozen[0] >= 10
    assert frozen[-5:] == [15, 16, 17, 18, 19]


@pytest.mark.parametrize("key_frame_s", [1, 4, 10])
def test_a_freeze_with_a_running_clock_shows_within_a_minute(tmp_path, key_frame_s):
    pictures = with_clock([next(yard(1, noise=3))] * 65 * RATE)

    frozen = frozen_seconds_of_h264(tmp_path, pictures, key_frame_s=key_frame_s)

    assert frozen[-5:] == [60, 61, 62, 63, 64]


@pytest.mark.parametrize("key_frame_s", [1, 2])
def test_a_noisy_camera_that_freezes_under_a_clock_shows_within_ten_seconds(tmp_path, key_frame_s):
    live = list(yard(42, noise=5))
    pictures = with_clock([*live, *[live[-1]] * 15 * RATE])

    frozen = frozen_seconds_of_h264(tmp_path, pictures, key_frame_s=key_frame_s, qp="20")

    assert frozen[0] >= 46
    assert frozen[-5:] == [52, 53, 54, 55, 56]


def test_noise_that_stops_is_frozen_after_five_seconds_and_until_the_feed_resumes():
    live = list(yard(45, noise=3, rate=1))

    frozen = frozen_seconds_of_key_frames([*live[:40], *speckled(live[40], 70), *live[41:]])

    assert frozen == list(range(45, 110))


@pytest.mark.parametrize(("seconds", "noise"), [(15, 3), (45, 0.7)])
def test_noise_that_was_brief_or_faint_is_not_learnt(seconds, noise):
    live = list(yard(seconds, noise=noise, rate=1))

    assert frozen_seconds_of_key_frames([*live, *speckled(live[-1], 12)]) == []


def test_a_camera_whose_fine_texture_goes_with_its_noise_is_live():
    filtered = speckled(next(yard(1, noise=0)), 20)

    assert frozen_seconds_of_key_frames([*yard(45, noise=5, rate=1), *filtered]) == []


def test_a_camera_whose_noise_falls_as_the_lights_come_on_is_live():
    dim = (each // 2 for each in yard(45, noise=6, rate=1))

    assert frozen_seconds_of_key_frames([*dim, *speckled(next(yard(1, noise=0)), 20)]) == []


def test_someone_who_leaves_a_filtered_scene_is_not_taken_for_noise():
    pictures = list(speckled(next(yard(1, noise=0)), 65))
    rng = np.random.default_rng(0)
    for picture in pictures[:45]:
        picture[:, :128] = rng.integers(0, 256, (240, 128, 1))

    assert frozen_seconds_of_key_frames(pictures) == []


def test_near_copies_are_frozen_only_after_forty_seconds_and_until_something_moves():
    picture = next(yard(1, noise=0))

    frozen = frozen_seconds_of_key_frames([*speckled(picture, 50), picture[::-1]])

    assert frozen == list(range(40, 50))


def test_near_copies_under_slowly_changing_light_are_live():
    pictures = speckled(next(yard(1, noise=0)) // 2, 70)

    assert frozen_seconds_of_key_frames(p + n // 20 for n, p in enumerate(pictures)) == []


def test_a_large_picture_is_sampled_without_averaging_its_noise_away():
    rng = np.random.default_rng(0)
    picture = np.full((720, 1280, 3), 100, np.uint8)
    pictures = (picture + (rng.random((720, 1280, 1)) < 0.01) for _ in range(8))

    assert frozen_seconds_of_key_frames(pictures) == []
    assert frozen_seconds_of_key_frames([picture] * 8) == [5, 6, 7]


def test_a_change_of_resolution_starts_the_count_again():
    picture = next(yard(1, noise=0))

    frozen = frozen_seconds_of_key_frames([picture] * 35 + [picture[:120]] * 7)

    assert frozen == [*range(5, 35), 40, 41]
