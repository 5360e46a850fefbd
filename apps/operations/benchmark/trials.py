"""The benchmark's trials, and the speed ratio that each aims for."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from enum import StrEnum

from apps.operations.benchmark.inputs import Inputs
from apps.operations.benchmark.processes import BenchmarkProcess


class Part(StrEnum):
    VIDEO = "video"
    IMAGES = "images"
    TRAINING = "training"
    LIVE = "live"


@dataclass(frozen=True)
class Trial:
    work: str
    unit: str
    baseline: str
    product: str
    """The names of functions in `baselines` and in `product`."""
    target: float


REAL_TIME, IMAGES = "times real time", "images/s"
TRIALS = {
    Part.VIDEO: [
        Trial("Video to seconds, beside OpenCV", REAL_TIME, "mean_frames", "mean_frames", 3),
        Trial("Video to seconds, beside decoding", REAL_TIME, "decoding", "mean_frames", 0.7),
        Trial("Video to states", REAL_TIME, "states", "states", 3),
    ],
    Part.IMAGES: [
        Trial("ResNet34 stage", IMAGES, "first_stage", "first_stage", 4),
        Trial("Whole cascade", IMAGES, "cascade", "cascade", 4),
    ],
    Part.TRAINING: [
        Trial("Auto-encoder epoch", IMAGES, "autoencoder_epoch", "autoencoder_epoch", 3.5),
        Trial("ResNet34 epoch", IMAGES, "resnet_epoch", "resnet_epoch", 3.5),
        Trial("DualArchClassNet epoch", IMAGES, "dual_arch_epoch", "dual_arch_epoch", 3.5),
    ],
}
LIVE = Trial("Live cameras, beside decoding", "cameras", "cameras_decoded", "", 0.6)


@dataclass(frozen=True)
class Result:
    trial: Trial
    baseline: float
    product: float

    @property
    def ratio(self) -> float:
        return self.product / self.baseline


def run(inputs: Inputs, parts: Collection[Part], say: Callable[[str], None]) -> Iterator[Result]:
    """Run baseline and FlameWeb in turn.

    Keep each one's best round, as other load only slows it.
    """
    rounds = range(inputs.workload.rounds)
    with BenchmarkProcess(plain=True) as plain, BenchmarkProcess() as product:
        say(product.call("product.hardware", inputs))
        if set(parts) - {Part.IMAGES}:
            product.call("input_generation.burner_inputs", inputs)
        if {Part.IMAGES, Part.TRAINING} & set(parts):
            product.call("input_generation.fire_inputs", inputs)
        if Part.IMAGES in parts:
            say(product.call("product.fire_path", inputs))
        for trial in (each for part in TRIALS if part in parts for each in TRIALS[part]):
            rates = [
                (
                    plain.call(f"baselines.{trial.baseline}", inputs),
                    product.call(f"product.{trial.product}", inputs),
                )
                for _ in rounds
            ]
            yield Result(trial, *map(max, zip(*rates, strict=True)))
        if Part.LIVE in parts:
            decoded = math.floor(
                max(plain.call(f"baselines.{LIVE.baseline}", inputs) for _ in rounds)
            )
            yield Result(LIVE, max(decoded, 1), _most_cameras(inputs, decoded))


def _most_cameras(inputs: Inputs, decoded: int) -> int:
    """Find by bisection how many cameras a monitor keeps up with. With one try, test one camera."""
    kept_up, too_many = 0, decoded + 1 if inputs.workload.live_tries > 1 else 2
    for _ in range(inputs.workload.live_tries):
        if (count := (kept_up + too_many) // 2) == kept_up:
            break
        with BenchmarkProcess(installation=inputs.folder / f"installation-{count}") as monitor:
            if monitor.call("live.keeps_up", inputs, count):
                kept_up = count
            else:
                too_many = count
    return kept_up
