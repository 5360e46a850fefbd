"""An image for training or inference, and functions that batch and sample such images."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from PIL import Image

from ml.box import Box
from ml.errors import InputError
from ml.labels import Hazard, Split
from ml.progress import Progress, Report
from ml.readers.boxes import Edges
from ml.readers.images import image_size, read_image

BATCH = 16
MIN_PER_CLASS = 5
MIN_IMAGES = 10
"""For a method that can learn from one class alone."""

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class ImageRecord:
    """What is known about an image without reading its file."""

    key: str
    """Identifies the picture's content."""
    is_fire: bool = False
    smoke: bool | None = None
    """None where nobody has said whether it shows smoke."""
    fingerprint: int = 0
    split: Split | None = None
    """The split that the image set's folders or table, or an earlier training, assigned."""
    video: str = ""
    """Identifies the video that it is a frame of."""
    camera: str = ""
    """Identifies the live camera that it was kept from."""
    image_set: int = 0
    name: str = ""
    """Its path within its set."""
    offset_s: float | None = None
    taken_at: datetime | None = None

    @property
    def footage(self) -> str:
        """Identifies its video or its live camera. It is empty for a still."""
        return self.video or self.camera


@dataclass(frozen=True, kw_only=True)
class Example(ImageRecord):
    path: Path
    boxes: tuple[tuple[Hazard, Edges], ...] = ()
    reviewed: bool = False
    """Whether a person gave its label."""
    smoke_only: bool = False
    """Whether nobody has said if it shows fire, so that `is_fire` means nothing."""
    zones: tuple[Box, ...] = ()
    masks: tuple[Box, ...] = ()
    """Those that its camera had when it was kept."""

    def shows(self, hazard: Hazard) -> bool | None:
        if hazard is Hazard.SMOKE:
            return self.smoke
        return None if self.smoke_only else self.is_fire

    def boxes_of(self, hazard: Hazard) -> list[Edges]:
        """A box counts only if the image's label agrees with it."""
        return [edges for label, edges in self.boxes if label is hazard and self.shows(hazard)]

    def read(self, at_least: int | None = None) -> Image.Image:
        return read_image(self.path, at_least=at_least)

    def size(self) -> tuple[int, int]:
        return image_size(self.path)


def batches(items: Sequence[T], size: int = BATCH) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def batches_with_progress(
    items: Sequence[T], stage: str, progress: Report
) -> Iterator[Sequence[T]]:
    for number, batch in enumerate(batches(items)):
        progress(Progress(stage, number * BATCH / len(items)))
        yield batch


def sample_each_class(examples: Sequence[Example], *, at_most: int) -> list[Example]:
    """Up to `at_most` of each class, chosen by content hash so that file order has no effect."""
    shuffled = sorted(examples, key=lambda example: example.key)
    classes = ([each for each in shuffled if each.is_fire == label] for label in (False, True))
    return [example for members in classes for example in members[:at_most]]


def require_enough_images(*, fire: int, non_fire: int, both_classes: bool) -> None:
    """Refuse a set that cannot be trained on, given its counts outside any test folder."""
    if not fire and not non_fire:
        raise InputError(
            "There are no labelled images to train on. Sort them into folders named fire and "
            "non_fire, or label them in the pages. Images in a test folder are not trained on."
        )
    if not both_classes and fire + non_fire < MIN_IMAGES:
        raise InputError(
            f"Training needs at least {MIN_IMAGES} labelled images. This set has {fire + non_fire}."
        )
    if both_classes and min(fire, non_fire) < MIN_PER_CLASS:
        raise InputError(
            f"Training needs at least {MIN_PER_CLASS} images of each class, and a hundred or "
            f"more to be of use. This set has {fire} of fire and {non_fire} without."
        )
