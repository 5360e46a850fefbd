"""The cascade: ResNet34 decides where it is confident, and the second stage decides the rest."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
from PIL import Image
from scipy.special import expit

from ml.feature_cache import FeatureCache
from ml.fire.data.examples import Example, batches, batches_with_progress
from ml.fire.inference.decisions import Decision, Reason
from ml.fire.inference.embedding_hash import embedding_hash
from ml.fire.inference.network_outputs import Batch, NetworkRunner
from ml.fire.inference.three_way import Domain, partition
from ml.fire.model import ResNetModel
from ml.labels import Label
from ml.progress import Report, silent

CASCADE_BATCH_SIZE = 64
"""Large enough that the few deferred images still form an efficient second-stage batch."""


def classify(
    model: ResNetModel,
    examples: Sequence[Example],
    *,
    second_stage_on_all: bool = False,
    cache_resized: bool = False,
    feature_cache: FeatureCache = FeatureCache(),
    progress: Report = silent,
) -> list[Decision]:
    """Decide on each image. An evaluation sets `second_stage_on_all`, to score both networks."""
    runner, decisions = NetworkRunner(model, feature_cache), []
    whole_image_decisions = chain.from_iterable(
        _decide(
            model,
            runner.batch(group, cache_resized=cache_resized),
            second_stage_on_all=second_stage_on_all,
        )
        for group in batches(examples, CASCADE_BATCH_SIZE)
    )
    for some in batches_with_progress(examples, "Classifying each image", progress):
        decisions += [
            _with_tiles(model, next(whole_image_decisions), partial(runner.tile_log_odds, example))
            for example in some
        ]
    return decisions


def classify_frame(model: ResNetModel, image: Image.Image) -> Decision:
    """Decide on a live frame, as `classify` would on a frame of a file."""
    runner = NetworkRunner(model)
    (whole,) = _decide(model, runner.batch_of([image]))
    return _with_tiles(model, whole, partial(runner.tile_log_odds_of_image, image))


def _decide(
    model: ResNetModel, batch: Batch, *, second_stage_on_all: bool = False
) -> list[Decision]:
    """Classify whole images, without tiling."""
    calibration, outputs = model.calibration, batch.first_stage_outputs()
    temperatures, rule = calibration.temperatures, model.decision_rule
    first = outputs["log_odds"].astype(float) / temperatures.first
    domains = partition(expit(first), calibration.thresholds)
    cam = outputs["cam"].clip(min=0)
    out_of_distribution = np.zeros(len(outputs), dtype=bool)
    if model.ood_detector and calibration.ood_threshold is not None:
        out_of_distribution = (
            model.ood_detector.distance(outputs["embedding"]) > calibration.ood_threshold
        )
    deferred = out_of_distribution | (domains == Domain.BOUNDARY)

    second, probe = np.full((2, len(outputs)), np.nan)
    needs_second = deferred | second_stage_on_all
    second[needs_second] = batch.second_log_odds(needs_second) / temperatures.second
    final = np.where(deferred, second, first)
    if model.probe:
        features = batch.dino_features(deferred)
        probe[deferred] = model.probe.log_odds(features) / temperatures.probe
        weight = np.where(
            out_of_distribution, rule.dual_arch_weight_out_of_distribution, rule.dual_arch_weight
        )
        final = np.where(deferred, weight * second + (1 - weight) * probe, first)
    p_fire = expit(final).tolist()
    return [
        Decision(
            p_fire=p_fire[n],
            domain=Domain.BOUNDARY if deferred[n] else Domain(domains[n]),
            reason=_reason(out_of_distribution=out_of_distribution[n], deferred=deferred[n]),
            needs_review=bool(deferred[n]) and rule.is_doubtful(p_fire[n]),
            p_first=float(expit(first[n])),
            p_second=_probability(second[n]),
            p_opinion=_probability(probe[n]),
            embedding_hash=embedding_hash(outputs["embedding"][n]),
            heat=(255 * cam[n] / (cam[n].max() + 1e-9)).astype(np.uint8).tobytes(),
        )
        for n in range(len(outputs))
    ]


def _with_tiles(
    model: ResNetModel, whole: Decision, tile_log_odds: Callable[[], float]
) -> Decision:
    """Change a non-fire decision to fire, for review, if a tile is confidently fire."""
    if model.probe is None or whole.label is Label.FIRE:
        return whole
    p_fire = float(expit(tile_log_odds() / model.calibration.temperatures.probe))
    if p_fire < model.decision_rule.min_tile_p_fire:
        return whole
    return replace(
        whole, p_fire=p_fire, domain=Domain.BOUNDARY, reason=Reason.TILE, needs_review=True
    )


def _reason(*, out_of_distribution: bool, deferred: bool) -> Reason:
    if out_of_distribution:
        return Reason.UNFAMILIAR
    return Reason.UNSURE if deferred else Reason.NONE


def _probability(log_odds: float) -> float | None:
    return None if np.isnan(log_odds) else float(expit(log_odds))
