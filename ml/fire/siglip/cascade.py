"""SigLIP's cascade: a partial reading decides where it is sure, and a full one decides the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from scipy.special import expit

from ml.feature_cache import FeatureCache
from ml.fire.data.examples import Example, batches_with_progress
from ml.fire.inference.decisions import Decision, Reason
from ml.fire.inference.detections import Detection
from ml.fire.inference.embedding_hash import embedding_hash
from ml.fire.inference.three_way import Domain, partition
from ml.fire.siglip.flicker import RecentFrames
from ml.fire.siglip.localisation import Heat, boxes_around_peaks
from ml.fire.siglip.model import Reading, SiglipModel
from ml.fire.siglip.scoring import Scores, score, with_probes
from ml.fire.siglip.small_flames import SmallFlame, find_small_flame
from ml.fire.siglip.sources import TILED_SIDE, ImageSource
from ml.labels import Hazard
from ml.progress import Report, silent

MAX_FRAME_GAP_S = 2.5
"""Frames of a video that are further apart than this are not compared for flicker."""
MAX_CACHED_PATCH_IMAGES = 1000


def classify(
    model: SiglipModel,
    examples: Sequence[Example],
    *,
    second_stage_on_all: bool = False,
    will_recur: bool = False,
    feature_cache: FeatureCache = FeatureCache(),
    progress: Report = silent,
) -> list[Decision]:
    """Decide on each image. A video's frames must come in their order."""
    keep_patches = will_recur and len(examples) <= MAX_CACHED_PATCH_IMAGES
    cascade = _Cascade(model, feature_cache, replace(feature_cache, writable=keep_patches))
    decisions = []
    recent_frames = _recent_frames(examples)
    for some in batches_with_progress(examples, "Classifying each image", progress):
        sources = list(map(ImageSource.of_example, some))
        stages = cascade.stages(sources, second_stage_on_all=second_stage_on_all)
        decisions += [cascade.decide(each, next(recent_frames)) for each in stages]
    return decisions


def classify_frame(model: SiglipModel, image: Image.Image, recent: RecentFrames) -> Decision:
    """Decide on a camera's next frame, as `classify` would on a frame of a file."""
    recent.add(image)
    cascade = _Cascade(model, FeatureCache(), FeatureCache())
    (stages,) = cascade.stages([ImageSource.in_memory(image, is_frame=True)])
    return cascade.decide(stages, recent)


def _recent_frames(examples: Sequence[Example]) -> Iterator[RecentFrames | None]:
    """For each example in turn, its video's frames up to it. A photograph has none."""
    recent, video, last_s = RecentFrames(), "", 0.0
    for example in examples:
        if not example.video or example.offset_s is None:
            yield None
            continue
        if example.video != video or not 0 < example.offset_s - last_s <= MAX_FRAME_GAP_S:
            recent = RecentFrames()
        video, last_s = example.video, example.offset_s
        recent.add(example.read(TILED_SIDE))
        yield recent


@dataclass
class _Stages:
    """What the two stages made of one whole image."""

    source: ImageSource
    first: Scores
    domain: Domain
    deferred_for: Reason
    second: Scores | None


@dataclass(frozen=True)
class _Cascade:
    model: SiglipModel
    cache: FeatureCache
    patch_cache: FeatureCache

    def stages(
        self, sources: Sequence[ImageSource], *, second_stage_on_all: bool = False
    ) -> list[_Stages]:
        in_full = [self.model.first_reading(is_frame=s.is_frame) is Reading.FULL for s in sources]
        partial = self._score(sources, np.logical_not(in_full).tolist(), Reading.PARTIAL)
        full = self._score(sources, in_full, Reading.FULL)
        stages = []
        for source, some, whole in zip(sources, partial, full, strict=True):
            if whole and self.model.smoke_fusion:
                whole = with_probes(self.model, source, whole, self.patch_cache)
            first = whole or some
            assert first is not None
            stages.append(_Stages(source, first, *self._partition(first, partial=not whole), whole))
        wanted = [
            not each.second and (second_stage_on_all or bool(each.deferred_for)) for each in stages
        ]
        for each, second in zip(stages, self._score(sources, wanted, Reading.FULL), strict=True):
            each.second = each.second or second
        return stages

    def decide(self, stages: _Stages, recent: RecentFrames | None) -> Decision:
        model, settings = self.model, self.model.settings
        domain, reason = stages.domain, stages.deferred_for
        scores = stages.second if stages.second and reason else stages.first
        fire, small_flame = scores.fire, None
        if fire < settings.sure_of_fire:
            small_flame = find_small_flame(model, stages.source, fire, recent, self.cache)
        by_tile = None
        if small_flame and small_flame.log_odds > max(fire, -settings.sure_of_fire):
            by_tile = small_flame
            fire, domain, reason = by_tile.log_odds, Domain.BOUNDARY, by_tile.reason
        doubt = self._doubt(fire, scores, by_tile) if domain is Domain.BOUNDARY else Reason.NONE
        return Decision(
            p_fire=float(expit(fire)),
            domain=domain,
            reason=doubt or reason,
            needs_review=bool(doubt),
            p_first=float(expit(stages.first.fire)),
            p_second=float(expit(stages.second.fire)) if stages.second else None,
            p_opinion=float(expit(small_flame.log_odds)) if small_flame else None,
            p_smoke=float(expit(scores.smoke)),
            boxes=tuple(self._boxes(stages.source, fire, scores, by_tile)),
            embedding_hash=embedding_hash(stages.first.embedding),
            heat=_as_bytes(scores.heat[Hazard.FIRE]),
        )

    def _score(
        self, sources: Sequence[ImageSource], wanted: Sequence[bool], reading: Reading
    ) -> list[Scores | None]:
        chosen = [source for source, is_wanted in zip(sources, wanted, strict=True) if is_wanted]
        scores = iter(score(self.model, chosen, reading, self.cache))
        return [next(scores) if is_wanted else None for is_wanted in wanted]

    def _partition(self, scores: Scores, *, partial: bool) -> tuple[Domain, Reason]:
        """The first stage's domain and, if that is the boundary, the reason."""
        settings = self.model.settings
        domain = Domain(partition(expit(scores.fire), self.model.thresholds).item())
        margin = settings.partial_margin if partial else 0
        if domain is Domain.BOUNDARY:
            return domain, Reason.UNSURE
        if domain is Domain.NEGATIVE and scores.smoke + margin > -settings.sure_of_smoke:
            return Domain.BOUNDARY, Reason.SMOKE
        if domain is Domain.NEGATIVE and scores.aerial + margin > settings.aerial:
            return Domain.BOUNDARY, Reason.AERIAL
        return domain, Reason.NONE

    def _doubt(self, fire: float, scores: Scores, by_tile: SmallFlame | None) -> Reason:
        """Why the second stage's answer needs a person, if it does. A sure fire needs none."""
        settings = self.model.settings
        if abs(fire) < settings.sure_of_fire:
            return by_tile.reason if by_tile else Reason.UNSURE
        if fire > 0:
            return Reason.NONE
        if abs(scores.smoke) < settings.sure_of_smoke:
            return Reason.SMOKE
        return Reason.AERIAL if scores.aerial > settings.aerial else Reason.NONE

    def _boxes(
        self, source: ImageSource, fire: float, scores: Scores, by_tile: SmallFlame | None
    ) -> Iterator[Detection]:
        """Around each hazard that was found, or that is in doubt."""
        model, settings = self.model, self.model.settings
        shown = {
            hazard: float(expit(log_odds))
            for hazard, log_odds, sure in (
                (Hazard.FIRE, fire, settings.sure_of_fire),
                (Hazard.SMOKE, scores.smoke, settings.sure_of_smoke),
            )
            if log_odds > -sure
        }
        if shown.keys() & model.probes.keys() and not model.smoke_fusion:
            scores = with_probes(model, source, scores, self.patch_cache)
        for hazard, p in shown.items():
            if by_tile and hazard is Hazard.FIRE:
                boxes = [by_tile.box]
            else:
                boxes = boxes_around_peaks(scores.heat[hazard])
            yield from (Detection(hazard, *box, p) for box in boxes)


def _as_bytes(heat: Heat) -> bytes:
    return bytes((255 * heat / (heat.max() + 1e-12)).astype(np.uint8).tobytes())
