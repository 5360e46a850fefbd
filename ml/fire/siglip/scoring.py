"""What one reading of an image gives: the log odds of each concept, and where the evidence lies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ml.feature_cache import FeatureCache
from ml.fire.siglip.features import Features
from ml.fire.siglip.localisation import Heat, smoothed
from ml.fire.siglip.model import Reading, SiglipModel
from ml.fire.siglip.phrases import Concept
from ml.fire.siglip.sources import ImageSource, read_squares
from ml.labels import Hazard


class Scores(NamedTuple):
    fire: float
    smoke: float
    aerial: float
    """-inf for a scene that the model has learnt from, which it can therefore judge."""
    heat: dict[Hazard, Heat]
    embedding: NDArray[np.float32]


def extract(
    model: SiglipModel, sources: Sequence[ImageSource], reading: Reading, cache: FeatureCache
) -> Features:
    return model.extractor.cached(
        [source.key for source in sources],
        lambda missing: read_squares([sources[n] for n in missing]),
        model.patches(reading),
        cache,
    )


def log_odds(
    model: SiglipModel, embeddings: NDArray[np.float32], reading: Reading
) -> dict[str, NDArray[np.float32]]:
    """The zero-shot log odds (n,) of each concept, corrected by whatever labels were learnt."""
    found = model.zero_shot.log_odds(embeddings)
    for hazard in Hazard:
        if head := model.heads.get((reading, hazard)):
            found[hazard] += head.correction(embeddings)
    if head := model.heads.get((reading, Hazard.FIRE)):
        known = head.similarity_to_nearest(embeddings) >= model.settings.same_scene
        found[Concept.AERIAL][known] = -np.inf
    return found


def score(
    model: SiglipModel, sources: Sequence[ImageSource], reading: Reading, cache: FeatureCache
) -> list[Scores]:
    if not sources:
        return []
    features = extract(model, sources, reading, cache)
    found = log_odds(model, np.ascontiguousarray(features["embedding"]), reading)
    return [
        Scores(
            **{str(concept): float(values[n]) for concept, values in found.items()},
            heat=dict(zip(Hazard, map(smoothed, row["heat"]), strict=True)),
            embedding=row["embedding"],
        )
        for n, row in enumerate(features)
    ]


def with_probes(
    model: SiglipModel, source: ImageSource, scores: Scores, cache: FeatureCache
) -> Scores:
    """Add what the patch probes see: finer heat maps, and faint smoke."""
    (patches,) = model.patch_extractor.cached([source], cache)
    heat = scores.heat | {hazard: probe.heat(patches) for hazard, probe in model.probes.items()}
    if not model.smoke_fusion:
        return scores._replace(heat=heat)
    best_patch = float(model.probes[Hazard.SMOKE].log_odds(patches).max())
    return scores._replace(heat=heat, smoke=model.smoke_fusion.log_odds(best_patch, scores.smoke))
