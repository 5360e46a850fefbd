"""The paper's two experiments: six methods side by side, and the choice of latent size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ml.burner.features.autoencoder_training import train_autoencoder
from ml.burner.fitting import fit_encoder, fit_states
from ml.burner.model import BurnerModel
from ml.burner.recipe import BurnerMethod, BurnerRecipe
from ml.burner.training_set import TrainingSet
from ml.checkpoint import Checkpoint
from ml.progress import Report, silent, split_progress

ERROR_FRAMES = 256
SHOWN_FRAMES = 8


def fit_every_method(
    data: TrainingSet,
    recipe: BurnerRecipe,
    checkpoint: Checkpoint | None,
    progress: Report = silent,
) -> list[BurnerModel]:
    """Train a model of each method, all with the same frames, auto-encoder and lag."""
    # The first method estimates the lag for all. The robust one goes last, so that the paper's
    # methods get a lag from the auto-encoder's features.
    methods = sorted(BurnerMethod, key=lambda method: method is BurnerMethod.ROBUST)
    weights = [3 * recipe.schedule.epochs_for(len(data)), *[0.5] * (len(methods) - 1), 10]
    training, *reports = split_progress(progress, weights)
    encoder = fit_encoder(data, recipe, checkpoint, training)
    models = {}
    for method, report in zip(methods, reports, strict=True):
        model = fit_states(data, encoder, replace(recipe, method=method), report, checkpoint)
        models[method], recipe = model, replace(recipe, lag_s=model.lag_s or 0)
    return [models[method] for method in BurnerMethod]


@dataclass(frozen=True)
class LatentTrial:
    size: int
    error: float
    """The mean squared error of reconstructed training frames, with pixels from 0 to 1."""
    live_units: int
    reconstructions: NDArray[np.uint8]
    """(n, 128, 128, 3): the reconstructions of `data.sample_frames(SHOWN_FRAMES)`."""


def latent_trials(
    data: TrainingSet,
    recipe: BurnerRecipe,
    checkpoint: Checkpoint | None,
    progress: Report = silent,
    *,
    sizes: Sequence[int],
) -> Iterator[LatentTrial]:
    frames, shown = data.sample_frames(ERROR_FRAMES), data.sample_frames(SHOWN_FRAMES)
    for size, report in zip(sizes, split_progress(progress, [1.0] * len(sizes)), strict=True):
        network = train_autoencoder(
            data,
            latent_size=size,
            schedule=recipe.schedule,
            seed=recipe.seed,
            progress=report,
            checkpoint=checkpoint,
            stage=f"Training at latent size {size}",
        )
        yield LatentTrial(
            size=size,
            error=float(np.mean((network.reconstruct(frames) - frames / 255) ** 2)),
            live_units=int((network.encoder.encode(frames).std(axis=0) > 1e-6).sum()),
            reconstructions=(255 * network.reconstruct(shown)).round().astype(np.uint8),
        )
