"""What the validation images settle: each precision's thresholds, and whether it may be used."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from ml.fire.calibration import Certificate, certify, temperature
from ml.fire.cascade import classify
from ml.fire.examples import Example, Label, in_batches
from ml.fire.measuring import Measurer
from ml.fire.model import Calibration, FireModel, Temperatures
from ml.fire.precision import Agreement, Finding, Precision
from ml.fire.recipe import FireMethod
from ml.fire.three_way import Thresholds
from ml.memo import Memo
from ml.progress import Report, divide

Certificates = dict[Label, Certificate]


@dataclass(frozen=True)
class Validated:
    model: FireModel
    certificates: Certificates
    """For each class, the bound on how many of its images land in the opposite domain."""
    agreements: dict[Precision, Agreement]
    """Of each faster precision that was tried, whether or not it passed."""


def validate(
    model: FireModel, examples: Sequence[Example], memo: Memo, progress: Report
) -> Validated:
    """Calibrate each of the model's precisions, and drop those that do not agree with float32."""
    calibrations, certificates, found = dict(model.calibrations), {}, {}
    reports = divide(progress, [1] * len(calibrations))
    for precision, report in zip(model.calibrations, reports, strict=True):
        calibrating, deciding = divide(report, [2, 1])
        if model.recipe.method is FireMethod.GUARDED:
            calibrations[precision], certificates[precision] = _calibrate(
                Measurer(model.only_in(precision), memo), examples, calibrating
            )
        if len(calibrations) > 1:
            variant = model.only_in(precision, calibrations[precision])
            found[precision] = _findings(variant, examples, memo, deciding)
    reference, is_fire = found.pop(Precision.FLOAT32, []), [each.is_fire for each in examples]
    agreements = {each: Agreement.of(own, reference, is_fire) for each, own in found.items()}
    for precision, agreement in agreements.items():
        if not agreement.passed:
            del calibrations[precision]
    model = replace(model, calibrations=calibrations)
    return Validated(model, certificates.get(model.precision, {}), agreements)


def _findings(
    model: FireModel, examples: Sequence[Example], memo: Memo, progress: Report
) -> list[Finding]:
    """Each is taken as a frame of video, so that tiles are checked however small the images are."""
    frames = [replace(example, video="validation") for example in examples]
    return list(map(Finding.of, classify(model, frames, memo=memo, progress=progress)))


def _calibrate(
    measurer: Measurer, examples: Sequence[Example], progress: Report
) -> tuple[Calibration, Certificates]:
    model, firsts, seconds, opinions = measurer.model, [], [], []
    for some in in_batches(examples, f"Calibrating in {model.precision}", progress):
        batch = measurer.batch(some, keep_squares=True)
        firsts.append(batch.first_look())
        seconds.append(batch.second_log_odds())
        if model.opinion:
            opinions.append(model.opinion.of_features(batch.dino_features()))
    looks, is_fire = np.concatenate(firsts), np.array([example.is_fire for example in examples])
    temperatures = Temperatures(
        first=temperature(looks["log_odds"], is_fire),
        second=temperature(np.concatenate(seconds), is_fire),
        opinion=temperature(np.concatenate(opinions), is_fire) if opinions else 1.0,
    )
    recipe, p_fire = model.recipe, expit(looks["log_odds"].astype(float) / temperatures.first)
    missed, false_alarms = (
        certify(p_wrong, rate=rate, confidence=recipe.confidence, fallback=recipe.alpha)
        for p_wrong, rate in (
            (1 - p_fire[is_fire], recipe.missed_fire_rate),
            (p_fire[~is_fire], recipe.false_alarm_rate),
        )
    )
    calibration = Calibration(
        Thresholds(fire=false_alarms.threshold, non_fire=missed.threshold),
        temperatures,
        model.novelty.limit_for(looks["embedding"]) if model.novelty else None,
    )
    return calibration, {Label.FIRE: missed, Label.NON_FIRE: false_alarms}
