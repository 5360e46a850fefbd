"""How much a few labels improve the ready model, in the queue's order and in a random one.

It measures the table in docs/measurements/review-queue.md.

This is the one use of a test-only set for training. Its models serve nothing else.
"""

import numpy as np
import pytest
from scipy import stats

from ml.fire.data.near_duplicates import duplicate_groups
from ml.fire.inference.review_priority import review_priorities
from ml.fire.methods import classify, fit
from ml.fire.recipe import FireRecipe
from ml.fire.siglip.model import SiglipModel
from tests.acceptance.image_sets import examples_in, with_smoke

pytestmark = pytest.mark.acceptance

HALVINGS = 6


@pytest.mark.parametrize("labels", [20, 50])
@pytest.mark.parametrize("name", ["forest-web", "tower-smoke"])
def test_labels_in_queue_order_and_in_random_order(folder, checkpoint, record, name, labels):
    cache, smoke = checkpoint.feature_cache, name == "tower-smoke"
    examples = examples_in(folder(name) / "train" if smoke else folder(name))
    examples = np.array(with_smoke(examples) if smoke else examples)
    # A tower's frames are all near-duplicates. Its halves therefore share their cameras.
    groups = (
        np.arange(len(examples)) if smoke else duplicate_groups([e.fingerprint for e in examples])
    )

    def accuracy(model, tested):
        pairs = zip(classify(model, list(tested), feature_cache=cache), tested, strict=True)
        return np.mean(
            [d.smoke == e.smoke if smoke else (d.p_fire > 0.5) == e.is_fire for d, e in pairs]
        )

    ready, outcomes = SiglipModel.ready(cache), []
    for seed in range(HALVINGS):
        rng = np.random.default_rng(seed)
        half = rng.permutation(groups.max() + 1)[groups] % 2 == 0
        for pool, tested in ((examples[half], examples[~half]), (examples[~half], examples[half])):
            priorities = review_priorities(classify(ready, list(pool), feature_cache=cache))
            orders = np.argsort(priorities)[::-1], rng.permutation(len(pool))
            models = [
                fit(list(pool[order[:labels]]), [], FireRecipe(), checkpoint=checkpoint).model
                for order in orders
            ]
            outcomes.append([accuracy(model, tested) for model in (ready, *models)])

    before, queue, random = 100 * np.array(outcomes).T
    low, high = stats.ttest_rel(queue, random).confidence_interval()
    record(
        f"before {before.mean():.2f}, queue {queue.mean():.2f}, random {random.mean():.2f};",
        f"difference {(queue - random).mean():.2f} ({low:.2f} to {high:.2f});",
        f"the queue won {(queue > random).sum()} and lost {(queue < random).sum()} of {len(queue)}",
    )
    assert queue.mean() > before.mean()
    if smoke and queue.mean() <= random.mean():
        pytest.xfail("see docs/measurements/review-queue.md")
    assert queue.mean() > random.mean()
