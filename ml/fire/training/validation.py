"""Calibrating each precision on the validation images, and checking it against float32."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from ml.feature_cache import FeatureCache
from ml.fire.data.examples import Example, batches_with_progress
from ml.fire.inference.cascade import classify
from ml.fire.inference.network_outputs import NetworkRunner
from ml.fire.inference.precision import Agreement, FinalLabel, Precision
from ml.fire.model import Calibration, ResNetModel, Temperatures
from ml.fire.recipe import FireMethod
from ml.fire.training.temperature_scaling import fit_temperature
from ml.fire.training.threshold_selection import ErrorBounds, error_bounds, thresholds_from
from ml.progress import Report, split_progress


@dataclass(frozen=True)
class Validated:
    model: ResNetModel
    error_bounds: ErrorBounds
    """For each class, the bound on how many of its images land in the opposite domain."""
    agreements: dict[Precision, Agreement]
    """The agreement with float32 of each faster precision that was tried, passed or not."""


def validate(
    model: ResNetModel, examples: Sequence[Example], feature_cache: FeatureCache, progress: Report
) -> Validated:
    """Calibrate each of the model's precisions, and drop those that do not agree with float32."""
    calibrations, bounds, found = dict(model.calibrations), {}, {}
    reports = split_progress(progress, [1] * len(calibrations))
    for precision, report in zip(model.calibrations, reports, strict=True):
        calibrating, deciding = split_progress(report, [2, 1])
        if model.recipe.method is FireMethod.GUARDED:
            calibrations[precision], bounds[precision] = _calibrate(
                NetworkRunner(model.with_precision(precision), feature_cache), examples, calibrating
            )
        if len(calibrations) > 1:
            variant = model.with_precision(precision, calibrations[precision])
            found[precision] = _final_labels(variant, examples, feature_cache, deciding)
    reference, is_fire = found.pop(Precision.FLOAT32, []), [each.is_fire for each in examples]
    agreements = {each: Agreement.of(own, reference, is_fire) for each, own in found.items()}
    for precision, agreement in agreements.items():
        if not agreement.passed:
            del calibrations[precision]
    model = replace(model, calibrations=calibrations)
    return Validated(model, bounds.get(model.precision, {}), agreements)


def _final_labels(
    model: ResNetModel, examples: Sequence[Example], feature_cache: FeatureCache, progress: Report
) -> list[FinalLabel]:
    """Classify each image as if it were a video frame, so that even small ones are tiled."""
    frames = [replace(example, video="validation") for example in examples]
    return list(
        map(FinalLabel.of, classify(model, frames, feature_cache=feature_cache, progress=progress))
    )


def _calibrate(
    runner: NetworkRunner, examples: Sequence[Example], progress: Report
) -> tuple[Calibration, ErrorBounds]:
    model, first_outputs, second_scores, probe_scores = runner.model, [], [], []
    for some in batches_with_progress(examples, f"Calibrating in {model.precision}", progress):
        batch = runner.batch(some, cache_resized=True)
        first_outputs.append(batch.first_stage_outputs())
        second_scores.append(batch.second_log_odds())
        if model.probe:
            probe_scores.append(model.probe.log_odds(batch.dino_features()))
    outputs, is_fire = (
        np.concatenate(first_outputs),
        np.array([example.is_fire for example in examples]),
    )
    temperatures = Temperatures(
        first=fit_temperature(outputs["log_odds"], is_fire),
        second=fit_temperature(np.concatenate(second_scores), is_fire),
        probe=fit_temperature(np.concatenate(probe_scores), is_fire) if probe_scores else 1.0,
    )
    p_fire = expit(outputs["log_odds"].astype(float) / temperatures.first)
    bounds = error_bounds(p_fire, is_fire, model.recipe)
    calibration = Calibration(
        thresholds_from(bounds),
        temperatures,
        model.ood_detector.threshold_for(outputs["embedding"]) if model.ood_detector else None,
    )
    return calibration, bounds
