"""Recognising segmentation masks, which come with some image sets and are not pictures."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import numpy as np
from PIL import Image

from ml.readers.class_names import letters
from ml.readers.images import read_image
from ml.readers.sources import Skipped, Source

SAMPLE_SIZE = 128
MAX_MASK_COLOURS = 24
BACKGROUND = (0, 0, 0)
MAX_PLAIN_PNG_BYTES = 30_000
_FOLDER = re.compile(
    r".*masks?|.*groundtruths?|labels?|gts?|gtfine|annotations?|seg|segmentation.*|掩[码膜]"
)
_AFFIX = re.compile(r"[-_. ](mask|gt|seg|segmentation|label)(?=[-_ ]?\d*$)|^(mask|gt)[-_. ]")


@dataclass
class Masks:
    """A mask must be named like one or after a picture, and look like one."""

    _certain: set[str] = field(default_factory=set)
    _blurred: set[str] = field(default_factory=set)
    """Those with a few flat colours and soft edges, such as a mask that was saved as a JPEG."""
    _unnamed: dict[str, bool] = field(default_factory=dict)
    """Those that are masks only if a picture of their name lies in the same folder.

    The value says whether it marks anything. Black images alone are not taken for masks.
    """

    def examine(self, image: Source, place: str) -> None:
        named = _named_like_a_mask(place)
        small_png = (
            place.lower().endswith(".png") and image.path.stat().st_size < MAX_PLAIN_PNG_BYTES
        )
        if not (named or small_png):
            return
        picture = read_image(image.path, at_least=4 * SAMPLE_SIZE)
        sample = picture.resize((SAMPLE_SIZE, SAMPLE_SIZE), Image.Resampling.NEAREST)
        if not named:
            if BACKGROUND in (colours := [colour for _, colour in sample.getcolors(4) or ()]):
                self._unnamed[image.name] = len(colours) > 1
        elif sample.getcolors(MAX_MASK_COLOURS) and _is_flat(sample, min_share=0.5):
            self._certain.add(image.name)
        elif _is_flat(sample, min_share=0.9):
            self._blurred.add(image.name)

    def among(self, names: Iterable[str]) -> set[str]:
        """A night photograph can be flat too, so a blurred mask needs a picture of its name."""
        if not (self._blurred or self._unnamed):
            return self._certain
        pictures = set(names) - self._certain - self._blurred - self._unnamed.keys()
        stems, paths = set(map(_stem, pictures)), {name.rpartition(".")[0] for name in pictures}
        beside = {name for name in self._unnamed if name.rpartition(".")[0] in paths}
        return (
            self._certain
            | {name for name in self._blurred if _AFFIX.sub("", _stem(name)) in stems}
            | (beside if any(map(self._unnamed.get, beside)) else set())
        )


def mask_notice(masks: set[str]) -> Skipped:
    reason = f"Segmentation masks left out, because they are not pictures: {len(masks):,}."
    return Skipped(min(masks), reason)


def _stem(name: str) -> str:
    return PurePosixPath(name).stem.lower()


def _named_like_a_mask(place: str) -> bool:
    folders = map(letters, place.split("/")[:-1])
    return bool(_AFFIX.search(_stem(place))) or any(map(_FOLDER.fullmatch, folders))


def _is_flat(sample: Image.Image, *, min_share: float) -> bool:
    """Whether four colours cover `min_share` of it, and most pixels equal their neighbour."""
    pixels = np.asarray(sample, np.int32)
    coarse = ((pixels + 16) // 32) @ np.array([81, 9, 1])
    share = np.sort(np.bincount(coarse.ravel()))[-4:].sum() / coarse.size
    same = (pixels[:, 1:] == pixels[:, :-1]).all(axis=2).mean()
    return bool(share >= min_share and same >= 0.7)
