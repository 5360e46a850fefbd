import numpy as np

from ml.fire.inference.decisions import Decision, Reason
from ml.fire.inference.review_priority import review_priorities
from ml.fire.inference.three_way import Domain


def doubtful(p_fire, scene, *, needs_review=True, p_smoke=None):
    return Decision(
        p_fire=p_fire,
        p_first=p_fire,
        p_second=p_fire,
        p_smoke=p_smoke,
        domain=Domain.BOUNDARY,
        reason=Reason.UNSURE,
        needs_review=needs_review,
        embedding_hash=np.random.default_rng(scene).bytes(64),
    )


def order_of(*decisions):
    return np.argsort(review_priorities(decisions))[::-1].tolist()


def test_another_scene_comes_before_a_second_picture_of_the_most_doubtful_one():
    order = order_of(doubtful(0.5, scene=1), doubtful(0.51, scene=1), doubtful(0.7, scene=2))

    assert order == [0, 2, 1]


def test_a_common_scene_comes_before_a_rare_one_that_is_more_doubtful():
    common = [doubtful(0.7, scene=2)] * 3

    assert order_of(doubtful(0.5, scene=1), *common)[:2] == [1, 0]


def test_every_other_image_needs_a_person_however_like_another_it_is():
    decided = [doubtful(0.91, scene=scene, needs_review=False) for scene in (2, 3)]

    order = order_of(*decided, doubtful(0.5, scene=1), doubtful(0.6, scene=1))

    assert order[::2] == [2, 3]


def test_doubt_about_smoke_counts():
    assert order_of(doubtful(0.2, scene=1, p_smoke=0), doubtful(0.01, scene=2, p_smoke=0.5)) == [
        1,
        0,
    ]
