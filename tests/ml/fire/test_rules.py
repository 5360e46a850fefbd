from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scipy.special import expit

from ml.fire.evaluation.scoring import Evaluation
from ml.fire.inference.embedding_hash import HammingIndex, embedding_hash
from ml.fire.inference.events import fire_events
from ml.fire.inference.out_of_distribution import OutOfDistributionDetector
from ml.fire.inference.three_way import Thresholds, partition
from ml.fire.inference.tiles import Tiling, candidate_tiles
from ml.fire.training.label_errors import label_error_probabilities
from ml.fire.training.temperature_scaling import fit_temperature
from ml.fire.training.threshold_selection import choose_threshold


def test_a_probability_equal_to_alpha_falls_in_the_boundary_domain():
    domains = partition([0.91, 0.9, 0.5, 0.1, 0.09], Thresholds.at(0.9))

    assert domains.tolist() == ["positive", "boundary", "boundary", "boundary", "negative"]


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(0, 2, 20_000)

    assert fit_temperature(3 * log_odds, rng.random(20_000) < expit(log_odds)) == pytest.approx(
        3, rel=0.05
    )


def test_too_few_images_fall_back_to_alpha_and_say_how_many_are_needed():
    # 0.99 ** 299 is the first power under 0.05.
    short, enough = (
        choose_threshold(np.full(n, 0.6), rate=0.01, confidence=0.95, fallback=0.9)
        for n in (298, 299)
    )

    assert (short.certified, short.threshold, short.needed) == (False, 0.9, 299)
    assert (enough.certified, enough.threshold) == (True, 0.6)


def test_a_certified_threshold_keeps_its_promise_as_often_as_it_says():
    rng = np.random.default_rng(0)

    # Scores are uniform, so the true share above a threshold t is 1 - t.
    rates = np.array(
        [
            1 - choose_threshold(rng.random(400), rate=0.05, confidence=0.9, fallback=1).threshold
            for _ in range(1000)
        ]
    )

    assert 0.03 < (rates > 0.05).mean() <= 0.11


def test_an_image_far_from_all_training_images_is_unfamiliar():
    rng = np.random.default_rng(0)
    scenes = rng.normal(size=(5, 64))

    def near(which, count):
        return (scenes[rng.choice(which, count)] + rng.normal(0, 0.3, (count, 64))).astype("f4")

    ood_detector = OutOfDistributionDetector.learn(near(range(4), 200))
    limit = ood_detector.limit_for(near(range(4), 200))

    assert (ood_detector.distance(near([4], 100)) > limit).all()
    assert (ood_detector.distance(near(range(4), 500)) > limit).mean() == pytest.approx(
        0.07, abs=0.05
    )


def test_an_evaluation_counts_what_the_second_stage_fixed_and_broke():
    rows = [
        (0.99, 0.99, 0.2, "positive"),
        (0.8, 0.4, 0.8, "boundary"),
        (0.7, 0.2, 0.7, "boundary"),
        (0.01, 0.01, 0.1, "negative"),
    ]
    decisions = [SimpleNamespace(p_fire=p, p_first=a, p_second=b, domain=d) for p, a, b, d in rows]

    evaluation = Evaluation(decisions, [True, True, False, False])
    scores = evaluation.summary()

    assert (scores["fixed"], scores["broken"]) == (1, 1)
    assert (scores["cascade"]["missed_fires"], scores["cascade"]["false_alarms"]) == (0, 1)
    assert (scores["first_stage"]["missed_fires"], scores["first_stage"]["false_alarms"]) == (1, 0)
    assert [evaluation.at_alpha(alpha)["cascade"]["hits"] for alpha in (0.75, 0.9, 0.995)] == [
        4,
        3,
        2,
    ]


def test_one_stray_frame_is_no_event_and_a_short_lull_does_not_end_one():
    assert fire_events([2, 20, 21, 22, 25, 26, 40, 41]) == [(20, 27, 5)]


def test_every_tile_worth_a_look_holds_the_flame_coloured_spot():
    image = Image.new("RGB", (1920, 1080), (40, 90, 50))
    assert candidate_tiles(image, Tiling()) == []
    image.paste((255, 140, 20), (1500, 200, 1530, 240))

    boxes = candidate_tiles(image, Tiling())

    assert {right - left for left, _, right, _ in boxes} == {540, 270}
    assert all(left < 1515 < right and top < 220 < bottom for left, top, right, bottom in boxes)


def test_the_labels_that_were_flipped_are_the_ones_in_doubt():
    is_fire = np.arange(200) % 2 == 0
    features = np.random.default_rng(0).normal(is_fire[:, None], size=(200, 64)).astype(np.float32)
    is_fire[[7, 100]] ^= True

    assert np.flatnonzero(label_error_probabilities(features, is_fire) > 0.5).tolist() == [7, 100]


def test_the_most_alike_image_is_the_one_with_nearly_the_same_features():
    rng = np.random.default_rng(0)
    embeddings = rng.gamma(1, size=(50, 512)).astype(np.float32)

    album = HammingIndex(list(map(embedding_hash, embeddings)))

    assert album.nearest(embedding_hash(3 * embeddings[17] + rng.random(512)), 1) == [17]
