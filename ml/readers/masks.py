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
_FOLDER = re.compile(
    r".*masks?|.*groundtruths?|labels?|gts?|gtfine|annotations?|seg|segmentation.*|掩[码膜]"
)
_AFFIX = re.compile(r"[-_. ](mask|gt|seg|segmentation|label)(?=[-_ ]?\d*$)|^(mask|gt)[-_. ]")


@dataclass
class Masks:
    """A mask must be named like one and look like one, so that no photograph is left out."""

    _certain: set[str] = field(default_factory=set)
    _blurred: set[str] = field(default_factory=set)
    """Those with a few flat colours and soft edges, such as a mask that was saved as a JPEG."""

    def examine(self, image: Source, place: str) -> None:
        if not _named_like_a_mask(place):
            return
        picture = read_image(image.path, at_least=4 * SAMPLE_SIZE)
        sample = picture.resize((SAMPLE_SIZE, SAMPLE_SIZE), Image.Resampling.NEAREST)
        if sample.getcolors(MAX_MASK_COLOURS) and _is_flat(sample, min_share=0.5):
            self._certain.add(image.name)
        elif _is_flat(sample, min_share=0.9):
            self._blurred.add(image.name)

    def among(self, names: Iterable[str]) -> set[str]:
        """A night photograph can be flat too, so a blurred mask needs a picture of its name."""
        if not self._blurred:
            return self._certain
        suspects = self._certain | self._blurred
        pictures = {_stem(name) for name in names if name not in suspects}
        return self._certain | {n for n in self._blurred if _AFFIX.sub("", _stem(n)) in pictures}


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
