"""Training the patch probes on the boxes that a set has."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold

from ml.feature_cache import FeatureCache
from ml.fire.data.examples import Example, batches_with_progress
from ml.fire.networks.dinov2 import Dinov2
from ml.fire.siglip.kernel_head import KernelHead
from ml.fire.siglip.model import Reading, SiglipModel, SmokeFusion
from ml.fire.siglip.patch_probe import PATCHES, SIDE, Floats, Patches, PatchProbe, box_coverage
from ml.fire.siglip.scoring import extract
from ml.fire.siglip.sources import ImageSource
from ml.labels import Hazard
from ml.pretrained import DINOV2_SMALL
from ml.progress import Report, split_progress
from ml.weights import export_weights

MIN_IMAGES, MAX_IMAGES = 10, 300
"""Of the images with a hazard's boxes, and again of those without the hazard."""
SCENES, FOLDS = 16, 4
WHOLE_WEIGHT = 0.5


def images_for_probes(examples: Sequence[Example]) -> dict[Hazard, list[Example]]:
    """For each hazard that has enough boxes, its boxed images and some that do not show it."""
    chosen = {}
    for hazard in Hazard:
        boxed = [each for each in examples if each.boxes_of(hazard)][:MAX_IMAGES]
        plain = [each for each in examples if each.shows(hazard) is False]
        images = [*boxed, *plain[: MAX_IMAGES if hazard is Hazard.SMOKE else len(boxed)]]
        if len(boxed) >= MIN_IMAGES and _have_background(images, hazard):
            chosen[hazard] = images
    return chosen


def _have_background(images: Sequence[Example], hazard: Hazard) -> bool:
    """Whether one image's worth of their patches lies outside the boxes. A probe needs both."""
    return bool(sum((box_coverage(each.boxes_of(hazard)) == 0).mean() for each in images) >= 1)


def learn_boxes(
    model: SiglipModel, images: dict[Hazard, list[Example]], cache: FeatureCache, progress: Report
) -> SiglipModel:
    if not images:
        return model
    downloading, *reports = split_progress(progress, [20, *map(len, images.values())])
    DINOV2_SMALL.find(progress=downloading)
    model = replace(model, dinov2_weights=export_weights(Dinov2.pretrained(SIDE)))
    probes, fusion, seed = {}, None, model.recipe.seed
    for (hazard, examples), report in zip(images.items(), reports, strict=True):
        patches = _patches_of(model, examples, cache, f"Learning the {hazard} boxes", report)
        coverage = np.stack([box_coverage(each.boxes_of(hazard)) for each in examples])
        probes[hazard] = PatchProbe.fit(patches, coverage, np.arange(len(examples)), seed)
        if hazard is Hazard.SMOKE and (~coverage.any(axis=1)).sum() >= MIN_IMAGES:
            sources = list(map(ImageSource.of_example, examples))
            embeddings = extract(model, sources, Reading.FULL, cache)["embedding"]
            fusion = _fit_fusion(model, np.ascontiguousarray(embeddings), patches, coverage)
    return replace(model, probes=probes, smoke_fusion=fusion)


def _patches_of(
    model: SiglipModel,
    examples: Sequence[Example],
    cache: FeatureCache,
    stage: str,
    progress: Report,
) -> Patches:
    patches, done = np.empty((len(examples), *PATCHES.shape), np.float16), 0
    for some in batches_with_progress(examples, stage, progress):
        sources = list(map(ImageSource.of_example, some))
        patches[done : done + len(some)] = model.patch_extractor.cached(sources, cache)
        done += len(some)
    return patches


def _fit_fusion(
    model: SiglipModel, embeddings: Floats, patches: Patches, coverage: Floats
) -> SmokeFusion:
    """Calibrate on scores from scenes that were held out, as a new camera's would be."""
    has_smoke, seed = coverage.max(axis=1) > 0, model.recipe.seed
    whole = model.zero_shot.log_odds(embeddings)[Hazard.SMOKE]
    uncalibrated, scores = SmokeFusion(WHOLE_WEIGHT), np.empty((len(patches), 1))
    scenes = _scenes(embeddings, has_smoke, seed)
    for learnt, held_out in StratifiedGroupKFold(FOLDS).split(embeddings, has_smoke, scenes):
        probe = PatchProbe.fit(patches, coverage, learnt, seed)
        head = KernelHead.fit(embeddings[learnt], has_smoke[learnt], whole[learnt])
        scores[held_out, 0] = uncalibrated.log_odds(
            np.array([probe.log_odds(patches[row]).max() for row in held_out]),
            whole[held_out] + head.correction(embeddings[held_out]),
        )
    platt = LogisticRegression(class_weight="balanced").fit(scores, has_smoke)
    return replace(uncalibrated, scale=platt.coef_.item(), bias=platt.intercept_.item())


def _scenes(embeddings: Floats, has_smoke: NDArray[np.bool_], seed: int) -> NDArray[np.intp]:
    """A cluster for each image. If one holds most of the smoke, each image is its own instead."""
    clusters = KMeans(SCENES, random_state=seed).fit_predict(embeddings)
    can_be_held_out = np.bincount(clusters[has_smoke]).max() <= has_smoke.sum() / 2
    return np.asarray(
        clusters if can_be_held_out and len(set(clusters)) >= FOLDS else np.arange(len(clusters))
    )
