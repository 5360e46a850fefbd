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
    model: SiglipModel,
    source: ImageSource,
    whole: float,
    recent: RecentFrames | None,
    cache: FeatureCache,
) -> SmallFlame | None:
    """The likeliest one. `whole` is the whole image's log odds, and `recent` ends with this frame.

    A fixed camera is searched only where it flickers, so its lamps raise no doubt.
    """
    if not is_tiled(model, source):
        return None
    image = source.read(TILED_SIDE)
    spots = recent.flickering_spots(model.flicker) if recent else None
    if spots is None:
        return max(_in_coloured_tiles(model, source, image, cache), default=None)
    spots = spots[:MAX_SPOTS]
    tiles = source.tiles(image, [tile_for(spot, image) for spot in spots])
    found = (
        SmallFlame(max(whole, tile.fire) + model.settings.flicker, spot, Reason.FLICKER)
        for spot, tile in zip(spots, score(model, tiles, Reading.FULL, cache), strict=True)
    )
    # Leaves and faces flicker too, so flicker can decide for fire but cannot merely raise a doubt.
    return max((flame for flame in found if flame.log_odds > 0), default=None)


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
            settings.tile_scale * scores.fire + settings.tile_bias,
            in_whole_image(boxes_around_peaks(scores.heat[Hazard.FIRE])[0], place),
            Reason.TILE,
        )
        for place, scores in zip(places, full, strict=True)
    ]
