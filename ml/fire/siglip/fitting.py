"""Training a SigLIP model. No network changes, so with cached features it takes seconds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from ml.box import Box
from ml.feature_cache import FeatureCache
from ml.fire.data.examples import Example, batches_with_progress
from ml.fire.inference.embedding_hash import embedding_hash
from ml.fire.inference.zones import WatchedArea
from ml.fire.recipe import FireRecipe
from ml.fire.siglip.box_learning import images_for_probes, learn_boxes
from ml.fire.siglip.kernel_head import Floats, KernelHead
from ml.fire.siglip.model import LOWEST_THRESHOLDS, Reading, SiglipModel
from ml.fire.siglip.scoring import extract, log_odds
from ml.fire.siglip.small_flames import flame_coloured_tiles, is_tiled, tile_for
from ml.fire.siglip.sources import TILED_SIDE, ImageSource
from ml.fire.training.outcome import ExampleStats, Fitted
from ml.fire.training.threshold_selection import ErrorBounds, error_bounds, thresholds_from
from ml.labels import Hazard, Label
from ml.progress import Progress, Report, silent, split_progress
from ml.readers.boxes import Edges

MAX_PER_CLASS = 2000
MAX_TILED_IMAGES = 100
"""How many images give tiles to learn from: of those with fire boxes, and again of the plain."""
MAX_FLAME_SIDE = 0.2
"""A fire box gives a tile if it spans at most this share of the picture each way."""
MIN_NEGATIVES = 10
FOLDS = 5


@dataclass(frozen=True)
class _Samples:
    """Images or parts of them, with each reading's embeddings (n, WIDTH)."""

    examples: list[Example]
    embeddings: dict[Reading, Floats]

    def __add__(self, other: "_Samples") -> "_Samples":
        joined = {r: np.concatenate([self.embeddings[r], other.embeddings[r]]) for r in Reading}
        return _Samples([*self.examples, *other.examples], joined)


def fit(
    training: Sequence[Example],
    validation: Sequence[Example],
    recipe: FireRecipe,
    *,
    feature_cache: FeatureCache = FeatureCache(),
    progress: Report = silent,
) -> Fitted[SiglipModel]:
    training, validation = _sampled(training), _sampled(validation)
    for_probes = images_for_probes(_sampled([*training, *validation]))
    # Each step's time, in units of one image's embeddings.
    work = [60, len(training), len(validation), 30, 2.5 * sum(map(len, for_probes.values()))]
    preparing, *reports, boxing = split_progress(progress, work)
    ready = replace(SiglipModel.ready(feature_cache, preparing), recipe=recipe)
    learnt = _embed(ready, *_whole(training), feature_cache, reports[0])
    held_out = _embed(ready, *_whole(validation), feature_cache, reports[1])
    parts = _embed(ready, *_parts(ready, training), feature_cache, reports[2])
    boxing(Progress("Fitting", 0))
    model = _with_heads(ready, learnt + parts)
    bounds = _error_bounds(model, held_out)
    if not any(bound.certified for bound in bounds.values()):
        # The validation images are too few to guarantee a rate, so they are better spent learning.
        model = _with_heads(ready, learnt + held_out + parts)
    model = replace(model, thresholds=thresholds_from(bounds))
    model = learn_boxes(model, for_probes, feature_cache, boxing)
    return Fitted(model, bounds, {}, _example_stats(model, learnt + held_out))


def _sampled(examples: Sequence[Example]) -> list[Example]:
    """Up to MAX_PER_CLASS of each kind. People's labels come first, then by content hash."""
    in_order = sorted(examples, key=lambda each: (not each.reviewed, each.key))
    kinds = [(fire, smoke) for fire in (False, True) for smoke in (False, True)]
    chosen = {
        id(each)
        for kind in kinds
        for each in [e for e in in_order if (e.is_fire, bool(e.smoke)) == kind][:MAX_PER_CLASS]
    }
    return [each for each in in_order if id(each) in chosen]


def _whole(examples: list[Example]) -> tuple[list[Example], list[ImageSource]]:
    return examples, list(map(ImageSource.of_example, examples))


def _parts(model: SiglipModel, examples: list[Example]) -> tuple[list[Example], list[ImageSource]]:
    """What the cascade will be shown besides whole images."""
    parts = [*_tiles(model, examples), *_watched_views(examples)]
    return [example for example, _ in parts], [source for _, source in parts]


def _watched_views(examples: list[Example]) -> Iterator[tuple[Example, ImageSource]]:
    """Frames as their camera's zones and masks showed them, unless that hid a labelled box."""
    for example in (each for each in examples if each.zones or each.masks):
        area = WatchedArea(example.zones, example.masks)
        if not any(area.hides(Box(*edges)) for _, edges in example.boxes):
            yield example, ImageSource.of_example(example).within(area)


def _tiles(model: SiglipModel, examples: list[Example]) -> Iterator[tuple[Example, ImageSource]]:
    """Tiles around small boxed flames, and the tiles of plain images that a closer look would see.

    The first teach what the site's flames look like from afar, and the second what its lamps do.
    """
    boxed = [each for each in examples if _small_flames(each)]
    plain = [
        each
        for each in examples
        if each.shows(Hazard.FIRE) is False and is_tiled(model, ImageSource.of_example(each))
    ]
    for example in (*boxed[:MAX_TILED_IMAGES], *plain[:MAX_TILED_IMAGES]):
        image = example.read(TILED_SIDE)
        places = (
            [tile_for(flame, image) for flame in _small_flames(example)[:2]]
            if example.is_fire
            else flame_coloured_tiles(model, image)
        )
        for tile in ImageSource.of_example(example).tiles(image, places):
            yield replace(example, smoke=None), tile


def _small_flames(example: Example) -> list[Edges]:
    return [
        box
        for box in example.boxes_of(Hazard.FIRE)
        if max(box.right - box.left, box.bottom - box.top) <= MAX_FLAME_SIDE
    ]


def _embed(
    model: SiglipModel,
    examples: list[Example],
    sources: list[ImageSource],
    cache: FeatureCache,
    progress: Report,
) -> _Samples:
    parts = {reading: [extract(model, [], reading, cache)] for reading in Reading}
    for some in batches_with_progress(sources, "Extracting features from each image", progress):
        fresh = [replace(source) for source in some]  # so that no resized image outlives its batch
        for reading in Reading:
            parts[reading].append(extract(model, fresh, reading, cache))
    embeddings = {r: np.ascontiguousarray(np.concatenate(parts[r])["embedding"]) for r in Reading}
    return _Samples(examples, embeddings)


def _with_heads(ready: SiglipModel, samples: _Samples) -> SiglipModel:
    heads = {}
    for hazard in Hazard:
        labels = np.array([each.shows(hazard) for each in samples.examples], np.float32)
        known = ~np.isnan(labels)
        # People say "smoke" where they see it, and often nothing elsewhere. Such labels alone would
        # turn their whole scene into smoke, so the other images keep the ready model's answer.
        one_sided = (labels == 1).any() and (labels == 0).sum() < MIN_NEGATIVES
        rows = known | (one_sided and hazard is Hazard.SMOKE)
        for reading in Reading if known.any() else ():
            embeddings = samples.embeddings[reading][rows]
            prior = ready.zero_shot.log_odds(embeddings)[hazard]
            targets = np.where(known[rows], labels[rows], expit(prior))
            heads[reading, hazard] = KernelHead.fit(embeddings, targets, prior)
    return replace(ready, heads=heads)


def _error_bounds(model: SiglipModel, held_out: _Samples) -> ErrorBounds:
    """Each validation image is scored by the reading that the first stage would give it."""
    partial, full = (log_odds(model, held_out.embeddings[r], r)[Hazard.FIRE] for r in Reading)
    first = np.where([bool(each.footage) for each in held_out.examples], full, partial)
    is_fire = np.array([each.is_fire for each in held_out.examples], bool)
    bounds = error_bounds(expit(first.astype(float)), is_fire, model.recipe)
    lowest = {Label.FIRE: LOWEST_THRESHOLDS.non_fire, Label.NON_FIRE: LOWEST_THRESHOLDS.fire}
    return {
        label: replace(bound, threshold=max(bound.threshold, lowest[label]))
        for label, bound in bounds.items()
    }


def _example_stats(model: SiglipModel, samples: _Samples) -> dict[Example, ExampleStats]:
    """The chance of a wrong label comes from a head that was fitted to the other images."""
    examples, full = samples.examples, samples.embeddings[Reading.FULL]
    is_fire, known = np.array([(each.is_fire, not each.smoke_only) for each in examples]).T
    prior, folds = model.zero_shot.log_odds(full)[Hazard.FIRE], np.arange(len(full)) % FOLDS
    found = prior.copy()
    for fold in range(FOLDS):
        own, rest = folds == fold, known & (folds != fold)
        found[own] += KernelHead.fit(full[rest], is_fire[rest], prior[rest]).correction(full[own])
    p_wrong = (known * expit(np.where(is_fire, -found, found))).tolist()
    readings = [model.first_reading(is_frame=bool(each.footage)) for each in examples]
    return {
        each: ExampleStats(embedding_hash(samples.embeddings[readings[n]][n]), p_wrong[n])
        for n, each in enumerate(examples)
    }
