"""Deciding on images: ResNet34 where it is sure, and the second stage for the rest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from PIL import Image
from scipy.special import expit

from ml.fire import tiles
from ml.fire.decisions import Decision, Reason
from ml.fire.examples import Example, Label, in_batches
from ml.fire.likeness import likeness
from ml.fire.model import FireModel
from ml.fire.three_way import Domain, partition
from ml.fire.transforms import SIDE, to_input
from ml.progress import Report, silent

DUAL_ARCH_SAY = 0.25
"""DualArchClassNet's share in a decision beside DINOv2. It has none on an unfamiliar image,
because it sees through ResNet34's features and shares their blind spots."""
TILE_SURE = 0.9


def classify(
    model: FireModel,
    examples: Sequence[Example],
    *,
    thorough: bool = False,
    progress: Report = silent,
) -> list[Decision]:
    """Decide on each picture. `thorough` also asks DualArchClassNet about all, for evaluation."""
    decisions = []
    for batch in in_batches(examples, "Deciding on each image", progress):
        wholes = decide(model, [example.read(SIDE) for example in batch], thorough=thorough)
        for example, whole in zip(batch, wholes, strict=True):
            if _needs_a_closer_look(model, whole):
                image = example.read(at_least=max(tiles.SCALES) * SIDE)
                if example.video or min(image.size) >= tiles.LARGE:
                    whole = _after_a_closer_look(model, image, whole)
            decisions.append(whole)
    return decisions


def classify_frame(model: FireModel, image: Image.Image) -> Decision:
    """Decide on a live frame, as `classify` would on a frame of a file."""
    (whole,) = decide(model, [image])
    return (
        _after_a_closer_look(model, image, whole) if _needs_a_closer_look(model, whole) else whole
    )


@torch.inference_mode()
def decide(
    model: FireModel, images: Sequence[Image.Image], *, thorough: bool = False
) -> list[Decision]:
    """Decide on one batch of whole images."""
    inputs, temperatures = to_input(images), model.temperatures
    maps = model.first.features(inputs)
    first = model.first.head(maps).cpu().numpy().astype(float) / temperatures.first
    domains = partition(expit(first), model.thresholds)
    embeddings = maps.mean(dim=(2, 3)).cpu().numpy()
    evidence = model.first.evidence(maps).relu().cpu().numpy()
    unfamiliar = np.zeros(len(images), dtype=bool)
    if model.novelty:
        unfamiliar = model.novelty.unfamiliar(embeddings)
    deferred = unfamiliar | (domains == Domain.BOUNDARY)

    second, opinion = np.full((2, len(images)), np.nan)
    if (asked := deferred | thorough).any():
        second[asked] = model.second(inputs[asked], maps[asked]).cpu().numpy() / temperatures.second
    final = np.where(deferred, second, first)
    if model.opinion and deferred.any():
        opinion[deferred] = model.opinion.of_images(inputs[deferred]) / temperatures.opinion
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
            likeness=likeness(embeddings[n]),
            heat=(255 * evidence[n] / (evidence[n].max() + 1e-9)).astype(np.uint8).tobytes(),
        )
        for n in range(len(images))
    ]


def _needs_a_closer_look(model: FireModel, whole: Decision) -> bool:
    return model.opinion is not None and whole.label is not Label.FIRE


def _after_a_closer_look(model: FireModel, image: Image.Image, whole: Decision) -> Decision:
    p_fire = fire_in_tiles(model, image)
    if p_fire < TILE_SURE:
        return whole
    return replace(whole, p_fire=p_fire, domain=Domain.BOUNDARY, reason=Reason.TILE)


@torch.inference_mode()
def fire_in_tiles(model: FireModel, image: Image.Image) -> float:
    """The highest probability of fire in a tile that both ResNet34 and DINOv2 call fire."""
    assert model.opinion is not None
    if not (boxes := tiles.promising_tiles(image)):
        return 0.0
    inputs = to_input([image.crop(box) for box in boxes])
    suspect = inputs[model.first(inputs) > 0]
    if not len(suspect):
        return 0.0
    return float(expit(model.opinion.of_images(suspect).max() / model.temperatures.opinion))


def _probability(log_odds: float) -> float | None:
    return None if np.isnan(log_odds) else float(expit(log_odds))
