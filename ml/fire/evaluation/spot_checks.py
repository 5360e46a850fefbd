"""Drawing the spot checks: a random sample of a model's confident decisions."""

import hashlib
from collections.abc import Mapping

from ml.fire.data.examples import ImageRecord

SHARE, FEWEST, MOST = 0.02, 20, 300


def draw_spot_checks(confident: Mapping[int, ImageRecord], *, model: str) -> list[int]:
    """The keys of the chosen images, in a random order.

    `model` is the hash of the model's file, and seeds the draw. A version that classifies the same
    images again thus asks for the same checks, and another version for independent ones.
    """

    def lot(number: int) -> bytes:
        image = confident[number]
        return hashlib.sha256(f"{model}{image.key}{image.name}{image.offset_s}".encode()).digest()

    return sorted(confident, key=lot)[: min(max(round(SHARE * len(confident)), FEWEST), MOST)]
