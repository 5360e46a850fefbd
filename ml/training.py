"""The training loop that every network shares."""

import math
import time
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from ml.checkpoint import Checkpoint
from ml.device import Compute
from ml.errors import InputError
from ml.progress import Progress, Report
from ml.schedule import Schedule

SAVE_EVERY_S = 30.0

BatchLoss = Callable[[NDArray[np.intp]], torch.Tensor]
"""The loss on the examples with these numbers."""


def train(
    network: nn.Module,
    batch_loss: BatchLoss,
    *,
    examples: int,
    schedule: Schedule,
    seed: int,
    stage: str,
    progress: Report,
    checkpoint: Checkpoint | None = None,
) -> None:
    """Train on shuffled batches, from where the checkpoint left off."""
    compute = Compute.detect()
    batches = math.ceil(examples / schedule.batch_size)
    epochs = schedule.epochs_for(examples)
    optimiser = _optimiser(network, schedule)
    done = checkpoint.restore(network, optimiser) if checkpoint else 0
    saved_at = time.monotonic()
    network.train()
    for epoch in range(done, epochs):
        # Seeded by epoch, so that a resumed training ends where an unbroken one would.
        rng = np.random.default_rng([seed, epoch])
        torch.manual_seed(rng.integers(2**31))
        # Equal batches: a last one of a single example would upset batch normalisation.
        shuffled = np.array_split(rng.permutation(examples), batches)
        for step, batch in enumerate(shuffled, epoch * batches):
            optimiser.param_groups[0]["lr"] = schedule.rate_at(step, batches, epochs)
            with compute.autocast():
                loss = batch_loss(batch)
            if not math.isfinite(value := loss.item()):
                raise InputError(f"{stage}: the loss stopped being a number. Try another seed.")
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            progress(Progress(stage, (step + 1) / (epochs * batches), loss=value))
        finished = epoch + 1 == epochs
        if checkpoint and (finished or time.monotonic() - saved_at >= SAVE_EVERY_S):
            checkpoint.save(network, None if finished else optimiser, epochs=epoch + 1)
            saved_at = time.monotonic()
    network.zero_grad()
    network.eval()


def _optimiser(network: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    learning = [parameter for parameter in network.parameters() if parameter.requires_grad]
    if schedule.optimiser == "sgd":
        return torch.optim.SGD(learning, lr=schedule.learning_rate, momentum=0.9, fused=True)
    return torch.optim.Adam(learning, lr=schedule.learning_rate, fused=True)
