"""Deciding on images: ResNet34 where it is sure, and the second stage for the rest."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
from PIL import Image
from scipy.special import expit

from ml.fire.decisions import Decision, Reason
from ml.fire.examples import Example, Label, in_batches, in_groups
from ml.fire.likeness import likeness
from ml.fire.measuring import Batch, Measurer
from ml.fire.model import FireModel
from ml.fire.three_way import Domain, partition
from ml.memo import Memo
from ml.progress import Report, silent

DUAL_ARCH_SAY = 0.25
"""DualArchClassNet's share in a decision beside DINOv2. It has none on an unfamiliar image,
because it sees through ResNet34's features and shares their blind spots."""
TILE_SURE = 0.9
DECIDED_TOGETHER = 64
"""So many that the few which are deferred still make a fair batch for the second stage."""


def classify(
    model: FireModel,
    examples: Sequence[Example],
    *,
    thorough: bool = False,
    keep_squares: bool = False,
    memo: Memo = Memo(),
    progress: Report = silent,
) -> list[Decision]:
    """Decide on each picture. `thorough` also asks DualArchClassNet about all, for evaluation."""
    measurer, decisions = Measurer(model, memo), []
    wholes = chain.from_iterable(
        _decide(model, measurer.batch(group, keep_squares=keep_squares), thorough=thorough)
        for group in in_groups(examples, DECIDED_TOGETHER)
    )
    for some in in_batches(examples, "Deciding on each image", progress):
        decisions += [
            _after_a_closer_look(model, next(wholes), partial(measurer.fire_in_tiles, example))
            for example in some
        ]
    return decisions


def classify_frame(model: FireModel, image: Image.Image) -> Decision:
    """Decide on a live frame, as `classify` would on a frame of a file."""
    measurer = Measurer(model)
    (whole,) = _decide(model, measurer.batch_of([image]))
    return _after_a_closer_look(model, whole, partial(measurer.fire_in, image))


def _decide(model: FireModel, batch: Batch, *, thorough: bool = False) -> list[Decision]:
    """Decide on whole images."""
    calibration, looks = model.calibration, batch.first_look()
    temperatures = calibration.temperatures
    first = looks["log_odds"].astype(float) / temperatures.first
    domains = partition(expit(first), calibration.thresholds)
    evidence = looks["evidence"].clip(min=0)
    unfamiliar = np.zeros(len(looks), dtype=bool)
    if model.novelty and calibration.unfamiliar_beyond is not None:
        unfamiliar = model.novelty.distance(looks["embedding"]) > calibration.unfamiliar_beyond
    deferred = unfamiliar | (domains == Domain.BOUNDARY)

    second, opinion = np.full((2, len(looks)), np.nan)
    asked = deferred | thorough
    second[asked] = batch.second_log_odds(asked) / temperatures.second
    final = np.where(deferred, second, first)
    if model.opinion:
        features = batch.dino_features(deferred)
        opinion[deferred] = model.opinion.of_features(features) / temperatures.opinion
        say = np.where(unfamiliar, 0.0, DUAL_ARCH_SAY)
        final = np.where(deferred, say * second + (1 - say) * opinion, first)

    return [
        Decision(
            p_fire=float(expit(final[n])),
            domain=Domain.BOUNDARY if deferred[n] else Domain(domains[n]),
            reason=Reason.UNFAMILIAR
            if unfamiliar[n]
            else Reason.UNSURE
            if deferred[n]
            else Reason.NONE,
            p_first=float(expit(first[n])),
            p_second=_probability(second[n]),
            p_opinion=_probability(opinion[n]),
            likeness=likeness(looks["embedding"][n]),
            heat=(255 * evidence[n] / (evidence[n].max() + 1e-9)).astype(np.uint8).tobytes(),
        )
        for n in range(len(looks))
    ]


def _after_a_closer_look(
    model: FireModel, whole: Decision, fire_in_tiles: Callable[[], float]
) -> Decision:
    if model.opinion is None or whole.label is Label.FIRE:
        return whole
    p_fire = float(expit(fire_in_tiles() / model.calibration.temperatures.opinion))
    if p_fire < TILE_SURE:
        return whole
    return replace(whole, p_fire=p_fire, domain=Domain.BOUNDARY, reason=Reason.TILE)


def _probability(log_odds: float) -> float | None:
    return None if np.isnan(log_odds) else float(expit(log_odds))
