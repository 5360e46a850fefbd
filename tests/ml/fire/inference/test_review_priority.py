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
    assert order_of(doubtful(0.5, scene=1), doubtful(0.51, scene=1), doubtful(0.7, scene=2)) == [
        0,
        2,
        1,
    ]


def test_an_image_that_needs_a_person_comes_first_however_like_another_it_is():
    decided = doubtful(0.91, scene=2, needs_review=False)

    assert order_of(decided, doubtful(0.5, scene=1), doubtful(0.6, scene=1)) == [1, 2, 0]


def test_doubt_about_smoke_counts():
    assert order_of(doubtful(0.2, scene=1, p_smoke=0), doubtful(0.01, scene=2, p_smoke=0.5)) == [
        1,
        0,
    ]
