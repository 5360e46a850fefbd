"""Training the auto-encoder on mean frames."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from ml.burner.features.autoencoder import AutoEncoder
from ml.burner.training_set import TrainingSet
from ml.checkpoint import Checkpoint
from ml.device import Compute
from ml.progress import Report
from ml.schedule import Schedule
from ml.training import train


def train_autoencoder(
    data: TrainingSet,
    *,
    latent_size: int,
    schedule: Schedule,
    seed: int,
    progress: Report,
    checkpoint: Checkpoint | None = None,
    stage: str = "Training the auto-encoder",
) -> AutoEncoder:
    """Minimise binary cross entropy between each frame and its reconstruction."""
    compute = Compute.detect()
    torch.manual_seed(seed)
    network = compute.place(AutoEncoder(latent_size))
    # Initialising the output bias to the mean colour avoids the large early gradients that cause
    # dead ReLUs.
    colour = compute.pixels(data.sample_frames(64)).mean(dim=(0, 2, 3))
    network.decoder.output.bias = torch.nn.Parameter(colour.logit(eps=0.01))

    def batch_loss(batch: NDArray[np.intp]) -> torch.Tensor:
        pixels = compute.pixels(data.frames(batch))
        return functional.binary_cross_entropy_with_logits(network(pixels).float(), pixels)

    train(
        network,
        batch_loss,
        examples=len(data),
        schedule=schedule,
        seed=seed,
        stage=stage,
        progress=progress,
        checkpoint=checkpoint and checkpoint.keyed_by(data.digest, latent_size, schedule, seed),
    )
    return network
