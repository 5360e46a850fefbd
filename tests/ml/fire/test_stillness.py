import cv2
import numpy as np
import pytest

from ml.fire.stillness import Stillness
from ml.readers.frames import one_a_second
from ml.readers.video import Video
from tests.samples import scene, write_video


@pytest.mark.parametrize(("noise", "frozen"), [(3, False), (1, False), (0, True)])
@pytest.mark.parametrize("key_frame_s", [1, 2, 4])
def test_a_still_scene_is_live_and_a_frozen_one_with_a_clock_is_not(
    tmp_path, noise, frozen, key_frame_s
):
    rng = np.random.default_rng(0)
    view = np.asarray(scene(0, fire=False, size=(320, 240))) + rng.normal(0, 8, (240, 320, 1))
    pictures = []
    for number in range(80):
        picture = (view + rng.normal(0, noise, (240, 320, 1))).clip(0, 255).astype(np.uint8)
        pictures.append(
            cv2.putText(picture, f"14:00:{number // 5:02}", (4, 14), 0, 0.4, (255,) * 3)
        )
    video = Video(
        write_video(
            tmp_path / "yard.mp4", pictures, rate=5, g=str(5 * key_frame_s), tune="zerolatency"
        )
    )
    stillness = Stillness()

    said = [
        stillness.frozen(f.rgb(), after_key_frame=f.picture.key_frame)
        for f in one_a_second(video.frames())
    ]

    assert said[10:] == [frozen] * 6
    assert any(said) == frozen
