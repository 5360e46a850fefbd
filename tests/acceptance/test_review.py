"""How much 50 labels improve a model, in the queue's order and in a random one.

It measures the table in docs/measurements/review-queue.md.

This is the one use of a test-only set for training. Its models serve nothing else.
"""

import numpy as np
import pytest

from ml.fire.data.near_duplicates import duplicate_groups
from ml.fire.inference.cascade import classify
from ml.fire.inference.review_priority import review_priority
from ml.fire.recipe import FireMethod, FireRecipe
from ml.fire.training.fitting import fit
from ml.schedule import Preset
from tests.acceptance.figures import share_of
from tests.acceptance.image_sets import divided, examples_in

pytestmark = pytest.mark.acceptance

LABELS = 50
RECIPE = FireRecipe(method=FireMethod.PAPER, preset=Preset.QUICK)


def test_fifty_labels_in_queue_order_and_in_random_order(folder, checkpoint, record):
    training, validation, _ = divided(examples_in(folder("kaggle-fire")))
    forest = np.array(examples_in(folder("forest-web")))
    truth = np.array([example.is_fire for example in forest])
    groups = duplicate_groups([example.fingerprint for example in forest], [""] * len(forest))

    def decisions_after(labelled, asked):
        model = fit([*training, *labelled], validation, RECIPE, checkpoint=checkpoint).model
        return classify(model, list(forest[asked]))

    def right(decisions, asked):
        return np.array([decision.p_fire > 0.5 for decision in decisions]) == truth[asked]

    first = decisions_after([], slice(None))
    worth, outcomes = np.array(list(map(review_priority, first))), {}
    for seed in (0, 1):
        rng = np.random.default_rng(seed)
        half = rng.permutation(groups.max() + 1)[groups] % 2 == 0  # a group is never split
        for pool in (half, ~half):
            members = np.flatnonzero(pool)
            orders = {
                "queue": members[np.argsort(-worth[members])],
                "random": rng.permutation(members),
            }
            split = {"before": right(first, slice(None))[~pool]} | {
                name: right(decisions_after(forest[order[:LABELS]], ~pool), ~pool)
                for name, order in orders.items()
            }
            record(*(f"{name} {share_of(flags)};" for name, flags in split.items()))
            for name, flags in split.items():
                outcomes.setdefault(name, []).append(flags.mean())

    means = {name: np.mean(shares) for name, shares in outcomes.items()}
    record(means)
    assert means["queue"] > means["before"]
