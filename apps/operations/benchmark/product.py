"""FlameWeb's side of each trial: the calls that its jobs make, timed with empty caches."""

import math
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import torch

from apps.operations.benchmark.inputs import BATCH, Inputs, timing
from ml.bundle import Bundle
from ml.burner import watching
from ml.burner.features.sparse_seconds import SparseSeconds
from ml.burner.fitting import fit_encoder
from ml.burner.model import BurnerModel
from ml.burner.recipe import BurnerRecipe
from ml.burner.second_cache import SecondCache
from ml.burner.training_set import Footage, TrainingSet
from ml.burner.view import View
from ml.checkpoint import Checkpoint
from ml.device import Compute
from ml.fire.data.examples import Example
from ml.fire.inference.three_way import Domain, Thresholds
from ml.fire.methods import FireModel, classify, model_from_bundle
from ml.fire.model import ResNetModel
from ml.fire.networks.resnet import FirstStage
from ml.fire.recipe import FireRecipe
from ml.fire.training.trainer import Trainer
from ml.progress import Progress, Report
from ml.readers.video import Video


def hardware(_: Inputs) -> str:
    compute, cpu = Compute.detect(), torch.backends.cpu.get_cpu_capability()
    return (
        f"{torch.get_num_threads()} threads, {cpu}, torch {torch.__version__}. "
        f"Training: {compute}{', with frozen layers in int8' * compute.prefers_int8}."
    )


def fire_path(inputs: Inputs) -> str:
    model = _fire_model(inputs)
    decisions = classify(model, examples_of(inputs.images))
    deferred = sum(decision.domain is Domain.BOUNDARY for decision in decisions)
    precision = model.precision if isinstance(model, ResNetModel) else model.compute
    return (
        f"The fire model runs in {precision}, and sends {deferred} of {len(decisions)} "
        "images to its second stage."
    )


def mean_frames(inputs: Inputs) -> float:
    with _empty_cache(inputs) as cache, timing(inputs.workload.video_s) as stopwatch:
        seconds_of(inputs, cache.folder)
    return stopwatch.rate


def states(inputs: Inputs) -> float:
    with _empty_cache(inputs) as cache:
        model = BurnerModel.from_bundle(
            Bundle.load(inputs.burner_model, kind="burner"), cache.feature_cache
        )
        with timing(inputs.workload.video_s) as stopwatch:
            watching.classify(model, seconds_of(inputs, cache.folder))
    return stopwatch.rate


def first_stage(inputs: Inputs) -> float:
    """ResNet34 alone, with thresholds set so that no image reaches the second stage."""
    if not isinstance(model := _fire_model(inputs), ResNetModel):
        model = ResNetModel.from_bundle(Bundle.load(inputs.untrained_resnet_model, kind="fire"))
    sure = replace(model.calibration, thresholds=Thresholds.at(0), ood_threshold=None)
    return _inference_rate(inputs, replace(model.with_precision(model.precision, sure), probe=None))


def cascade(inputs: Inputs) -> float:
    return _inference_rate(inputs, _fire_model(inputs))


def autoencoder_epoch(inputs: Inputs) -> float:
    data = TrainingSet([Footage(seconds_of(inputs, inputs.folder))])
    return _training_rate(len(data), lambda report: fit_encoder(data, BurnerRecipe(), None, report))


def resnet_epoch(inputs: Inputs) -> float:
    with _empty_cache(inputs) as cache:
        trainer = Trainer(examples_of(inputs.epoch), FireRecipe(), cache)
        return _training_rate(
            len(inputs.epoch), lambda report: trainer.fine_tuned(FirstStage(), report)
        )


def dual_arch_epoch(inputs: Inputs) -> float:
    first = Compute.detect().place(FirstStage()).eval()
    with _empty_cache(inputs) as cache:
        trainer = Trainer(examples_of(inputs.epoch), FireRecipe(), cache)
        return _training_rate(len(inputs.epoch), lambda report: trainer.second_stage(first, report))


def seconds_of(inputs: Inputs, folder: Path) -> SparseSeconds:
    """The video's per-second features, computed in the same decoding pass as an import uses."""
    cache = SecondCache(Video(inputs.video), View(), folder, "video")
    return cache.read(duration_s=cache.video.describe(on_frames=cache.fill).duration_s)


def examples_of(paths: Sequence[Path]) -> list[Example]:
    return [Example(path=path, key=str(n), is_fire=n % 2 == 1) for n, path in enumerate(paths)]


def _fire_model(inputs: Inputs) -> FireModel:
    return model_from_bundle(Bundle.load(inputs.fire_model, kind="fire"))


@contextmanager
def _empty_cache(inputs: Inputs) -> Iterator[Checkpoint]:
    with tempfile.TemporaryDirectory(dir=inputs.folder) as folder:
        yield Checkpoint(Path(folder))


def _inference_rate(inputs: Inputs, model: FireModel) -> float:
    examples = examples_of(inputs.images)
    classify(model, examples[:BATCH])
    with _empty_cache(inputs) as cache, timing(len(examples)) as stopwatch:
        classify(model, examples, feature_cache=cache.feature_cache)
    return stopwatch.rate


class _StopTrainingError(Exception):
    pass


def _training_rate(examples: int, train: Callable[[Report], object]) -> float:
    """Images per second in the second epoch. The first is a warm-up."""
    steps, ended_at = math.ceil(examples / BATCH), []

    def report(_: Progress) -> None:
        ended_at.append(time.perf_counter())
        if len(ended_at) == 2 * steps:
            raise _StopTrainingError

    with suppress(_StopTrainingError):
        train(report)
    return examples / (ended_at[-1] - ended_at[steps - 1])
