"""Training the network on its three tasks at once."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from ml.burner.features.grey_maps import GreyMaps
from ml.burner.robust.batches import BatchSampler
from ml.burner.robust.network import FlameNetwork
from ml.checkpoint import Checkpoint
from ml.device import Compute
from ml.labels import UNLABELLED
from ml.progress import Report, silent
from ml.schedule import Schedule
from ml.training import train
from ml.weights import digest

EXAMPLES_PER_EPOCH = 4096
"""Every example is drawn afresh, so training takes as long for any length of video."""
DEPARTURES_WEIGHT, OUT_WEIGHT = 0.5, 0.3
LABEL_SMOOTHING = 0.002


def train_network(
    maps: GreyMaps,
    states: NDArray[np.int8],
    *,
    schedule: Schedule,
    seed: int,
    progress: Report = silent,
    checkpoint: Checkpoint | None = None,
) -> FlameNetwork:
    """`states` has a flame state for each of `maps`."""
    compute = Compute.detect()
    torch.manual_seed(seed)
    network, sampler = compute.place(FlameNetwork()), BatchSampler(maps, states)

    def batch_loss(indices: NDArray[np.intp]) -> Tensor:
        with torch.autocast(compute.device.type, enabled=False):
            batch = sampler.sample(len(indices))
        outputs = network(batch.maps)
        measured, known = (~each.isnan() for each in (batch.departures, batch.out))
        state_loss = functional.cross_entropy(
            outputs.states, batch.states, ignore_index=UNLABELLED, label_smoothing=LABEL_SMOOTHING
        )
        departures_loss = functional.smooth_l1_loss(
            outputs.departures[measured], batch.departures[measured]
        )
        out_loss = functional.binary_cross_entropy_with_logits(outputs.out[known], batch.out[known])
        return state_loss + DEPARTURES_WEIGHT * departures_loss + OUT_WEIGHT * out_loss

    content = digest({"maps": maps, "states": states})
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
