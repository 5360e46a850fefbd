"""A closer look for small flames, in tiles that flicker or that have the colour of a flame."""

from typing import NamedTuple

from PIL import Image

from ml.feature_cache import FeatureCache
from ml.fire.inference.decisions import Reason
from ml.fire.inference.tiles import candidate_tiles
from ml.fire.siglip.flicker import RecentFrames
from ml.fire.siglip.localisation import boxes_around_peaks, in_whole_image, tile_around
from ml.fire.siglip.model import Reading, SiglipModel
from ml.fire.siglip.scoring import score
from ml.fire.siglip.sources import TILED_SIDE, ImageSource
from ml.labels import Hazard
from ml.readers.boxes import Edges

MAX_SPOTS = 2
MARGIN, MIN_TILE_SIDE = 3.0, 1 / 7
"""A tile is this many times as large as the flame in it, and at least this share of the image."""


class SmallFlame(NamedTuple):
    log_odds: float
    box: Edges
    reason: Reason


def is_tiled(model: SiglipModel, source: ImageSource) -> bool:
    return source.is_frame or min(source.size()) >= model.tiling.min_photograph_side


def flame_coloured_tiles(model: SiglipModel, image: Image.Image) -> list[Edges]:
    return [
        Edges(*box).as_fractions_of(*image.size) for box in candidate_tiles(image, model.tiling)
    ]


def tile_for(flame: Edges, image: Image.Image) -> Edges:
    return tile_around(flame, image.size, margin=MARGIN, min_side=MIN_TILE_SIDE)


def find_small_flame(
    model: SiglipModel, source: ImageSource, recent: RecentFrames | None, cache: FeatureCache
) -> SmallFlame | None:
    """The likeliest one. `recent` holds a fixed camera's frames, up to and including this one."""
    if not is_tiled(model, source):
        return None
    image, spots = source.read(TILED_SIDE), recent and recent.flickering_spots(model.flicker)
    found = (
        _in_coloured_tiles(model, source, image, cache)
        if spots is None
        else _in_spots(model, source, image, spots[:MAX_SPOTS], cache)
    )
    return max(found, default=None)


def _in_spots(
    model: SiglipModel,
    source: ImageSource,
    image: Image.Image,
    spots: list[Edges],
    cache: FeatureCache,
) -> list[SmallFlame]:
    tiles = source.tiles(image, [tile_for(spot, image) for spot in spots])
    return [
        SmallFlame(scores.fire + model.settings.flickering_tile, spot, Reason.FLICKER)
        for spot, scores in zip(spots, score(model, tiles, Reading.FULL, cache), strict=True)
    ]


def _in_coloured_tiles(
    model: SiglipModel, source: ImageSource, image: Image.Image, cache: FeatureCache
) -> list[SmallFlame]:
    """A partial reading picks the tiles that are worth a full one."""
    places, settings = flame_coloured_tiles(model, image), model.settings
    partial = score(model, source.tiles(image, places), Reading.PARTIAL, cache)
    places = [
        place
        for place, scores in zip(places, partial, strict=True)
        if scores.fire > -settings.sure_of_fire
    ]
    full = score(model, source.tiles(image, places), Reading.FULL, cache)
    return [
        SmallFlame(
            scores.fire + settings.tile,
            in_whole_image(boxes_around_peaks(scores.heat[Hazard.FIRE])[0], place),
            Reason.TILE,
        )
        for place, scores in zip(places, full, strict=True)
    ]
