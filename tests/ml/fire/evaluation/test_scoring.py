from types import SimpleNamespace

from ml.fire.evaluation.scoring import Evaluation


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
