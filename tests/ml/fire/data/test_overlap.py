from dataclasses import replace

from ml.fire.data.overlap import Overlap, overlaps
from ml.labels import Split
from tests.ml.fire.data.test_splitting import examples, stills

TRAINED_ON, SAME_SCENE, UNSEEN = Overlap(True, False), Overlap(False, True), Overlap(False, False)


def learnt(pictures):
    return [replace(picture, split=Split.TRAIN) for picture in pictures]


def test_a_photograph_is_trained_on_through_its_near_duplicate_and_a_cameras_still_is_not():
    photograph, resized, other, _ = examples(2, copies=2)
    samples = learnt([photograph, *stills(range(20), fire=())])

    found = overlaps([resized, other, *stills([19, 20], fire=())], samples)

    assert found == [TRAINED_ON, UNSEEN, TRAINED_ON, SAME_SCENE]


def test_a_few_learnt_stills_do_not_mark_their_whole_camera_as_trained_on():
    found = overlaps(stills(range(3, 50), fire=()), learnt(stills(range(3), fire=())))

    assert set(found) == {SAME_SCENE}


def test_the_next_frame_of_a_video_is_the_same_scene_however_alike_it_is():
    frame, alike, unlike, _ = (replace(each, video="flight") for each in examples(2, copies=2))

    assert overlaps([alike, unlike], learnt([frame])) == [SAME_SCENE] * 2


def test_an_image_that_set_the_thresholds_is_no_test():
    validation, tested = examples(2)
    samples = [replace(validation, split=Split.VALIDATION), replace(tested, split=Split.TEST)]

    assert overlaps([validation, tested], samples) == [TRAINED_ON, UNSEEN]
