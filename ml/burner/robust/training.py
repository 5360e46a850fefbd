"""Training the network on all its outputs at once."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from ml.burner.robust.batches import BatchSampler
from ml.burner.robust.examples import Examples
from ml.burner.robust.network import FlameNetwork, Outputs
from ml.checkpoint import Checkpoint
from ml.device import Compute
from ml.labels import State
from ml.progress import Report, silent
from ml.schedule import Schedule
from ml.training import train
from ml.weights import digest

EXAMPLES_PER_EPOCH = 4096
"""Every example is drawn afresh, so training takes as long for any length of video."""
DEPARTURES_WEIGHT, SEMI_STABLE_WEIGHT, OUT_WEIGHT = 0.5, 0.6, 0.3
AMPLE_SEMI_STABLE = 300
"""With fewer semi-stable examples than this, less of their gradient reaches the layers, which would
overfit them. They then train mainly the linear rule."""
LABEL_SMOOTHING = 0.0005


def train_network(
    examples: Examples,
    *,
    schedule: Schedule,
    seed: int,
    progress: Report = silent,
    checkpoint: Checkpoint | None = None,
) -> FlameNetwork:
    compute = Compute.detect()
    torch.manual_seed(seed)
    network, sampler = compute.place(FlameNetwork()), BatchSampler(examples)
    label_gradient = min(float(examples.counts[State.SEMI_STABLE]) / AMPLE_SEMI_STABLE, 1) ** 2

    def batch_loss(indices: NDArray[np.intp]) -> Tensor:
        with torch.autocast(compute.device.type, enabled=False):
            maps, targets = sampler.sample(len(indices))
        return _loss(network(maps, label_gradient), targets)

    content = digest(
        {"maps": examples.maps, "states": examples.states, "campaigns": examples.campaigns}
    )
    train(
        network,
        batch_loss,
        examples=EXAMPLES_PER_EPOCH,
        schedule=schedule,
        seed=seed,
        stage="Training the network",
        progress=progress,
        checkpoint=checkpoint and checkpoint.keyed_by(content, schedule, seed),
    )
    return network


def _loss(outputs: Outputs, targets: Outputs) -> Tensor:
    """Each output is scored on the examples for which its target is known."""

    def mean_where_known(loss: Callable[..., Tensor], output: Tensor, target: Tensor) -> Tensor:
        known = ~target.isnan()
        total = loss(output[known], target[known], reduction="sum")
        return total / known.sum().clamp(min=1)

    def cross_entropy(output: Tensor, target: Tensor) -> Tensor:
        smoothed = target.lerp(1 - target, LABEL_SMOOTHING)
        return mean_where_known(functional.binary_cross_entropy_with_logits, output, smoothed)

    departures = mean_where_known(functional.smooth_l1_loss, outputs.departures, targets.departures)
    return (
        DEPARTURES_WEIGHT * departures
        + SEMI_STABLE_WEIGHT * cross_entropy(outputs.semi_stable, targets.semi_stable)
        + cross_entropy(outputs.unstable, targets.unstable)
        + OUT_WEIGHT * cross_entropy(outputs.out, targets.out)
    )
