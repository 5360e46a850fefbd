"""The training loop that every network shares."""

import math
import os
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

SAVE_EVERY_S = float(os.environ.get("FLAMEWEB_CHECKPOINT_EVERY_S", 30))

BatchLoss = Callable[[NDArray[np.intp]], torch.Tensor]
"""Returns the mean loss on the examples at these indices."""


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
    batches = math.ceil(examples / schedule.batch_size)
    epochs = schedule.epochs_for(examples)
    optimiser = _optimiser(network, schedule)
    done = checkpoint.restore(network, optimiser) if checkpoint else 0
    if 0 < done < epochs:
        progress(Progress(stage, done / epochs, notice=f"{stage}: resumed after epoch {done}."))
    saved_at, micro_batch_size = time.monotonic(), schedule.batch_size
    network.train()
    for epoch in range(done, epochs):
        # Seeded by epoch, so that a resumed training ends where an unbroken one would.
        rng = np.random.default_rng([seed, epoch])
        torch.manual_seed(rng.integers(2**31))
        # Equal batches: a last one of a single example would upset batch normalisation.
        shuffled = np.array_split(rng.permutation(examples), batches)
        for step, batch in enumerate(shuffled, epoch * batches):
            optimiser.param_groups[0]["lr"] = schedule.rate_at(step, batches, epochs)
            while (
                value := _accumulate_gradients(batch_loss, batch, optimiser, micro_batch_size)
            ) is None:
                micro_batch_size = math.ceil(micro_batch_size / 2)
                notice = (
                    f"{stage}: the GPU ran out of memory, "
                    f"so each batch now runs in parts of {micro_batch_size} images."
                )
                progress(Progress(stage, step / (epochs * batches), notice=notice))
            if not math.isfinite(value):
                raise InputError(f"{stage}: the loss became NaN or infinite. Try another seed.")
            optimiser.step()
            progress(Progress(stage, (step + 1) / (epochs * batches), loss=value))
        finished = epoch + 1 == epochs
        if checkpoint and (finished or time.monotonic() - saved_at >= SAVE_EVERY_S):
            checkpoint.save(network, None if finished else optimiser, epochs=epoch + 1)
            saved_at = time.monotonic()
    network.zero_grad()
    network.eval()


def _accumulate_gradients(
    batch_loss: BatchLoss,
    batch: NDArray[np.intp],
    optimiser: torch.optim.Optimizer,
    micro_batch_size: int,
) -> float | None:
    """Backpropagate in micro-batches. Return the batch's loss, or None if out of GPU memory."""
    optimiser.zero_grad()
    total = 0.0
    try:
        for part in np.array_split(batch, math.ceil(len(batch) / micro_batch_size)):
            with Compute.detect().autocast():
                loss = batch_loss(part) * (len(part) / len(batch))
            loss.backward()  # type: ignore[no-untyped-call]
            total += loss.item()
    except torch.OutOfMemoryError:
        if micro_batch_size == 1:
            raise
        return None
    return total


def _optimiser(network: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    trainable = [parameter for parameter in network.parameters() if parameter.requires_grad]
    if schedule.optimiser == "sgd":
        return torch.optim.SGD(trainable, lr=schedule.learning_rate, momentum=0.9, fused=True)
    return torch.optim.Adam(trainable, lr=schedule.learning_rate, fused=True)
