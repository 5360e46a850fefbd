"""Exporting an image set with its boxes, in the layouts of COCO and of Ultralytics YOLO."""

import io
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import IO, Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.core.csv_export import csv_lines
from apps.datasets.labels.exports import safe_stem
from apps.datasets.models import Box, BoxLabel, Dataset, Picture, PictureLabel
from ml.errors import InputError
from ml.labels import NO_LABEL, Split
from ml.readers.boxes import Edges
from ml.readers.images import portable_copy

FOLDERS = {Split.TRAIN: "train", Split.VALIDATION: "val", Split.TEST: "test"}
LABEL_COLUMNS = ("file", "label", "smoke")

Member = tuple[str, IO[bytes]]
"""A file of the zip: its name and its content."""


@dataclass(frozen=True)
class ExportedImage:
    folder: str
    stem: str
    suffix: str
    size: tuple[int, int]
    """(width, height) in pixels."""
    label: str
    smoke: bool | None
    boxes: list[tuple[int, Edges]]
    """Each with the number of its class, counted from 0."""

    @property
    def path(self) -> str:
        return f"images/{self.folder}/{self.stem}{self.suffix}"


class BoxExport:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        smoke = Box.objects.filter(picture__dataset=dataset, label=BoxLabel.SMOKE).exists()
        self._classes: list[str] = [BoxLabel.FIRE.value, *[BoxLabel.SMOKE.value] * smoke]

    def pictures(self) -> QuerySet[Picture]:
        """Those whose boxes agree with their labels. A detector takes the rest for background."""
        fire_box, smoke_box = (
            Q(Exists(Box.objects.filter(picture=OuterRef("pk"), label=label))) for label in BoxLabel
        )
        fire, no_fire = Q(label=PictureLabel.FIRE) & fire_box, Q(label=PictureLabel.NON_FIRE)
        unknown, no_smoke = Q(smoke=None), Q(smoke=False)
        if BoxLabel.SMOKE in self._classes:
            complete = ((fire | no_fire) & (smoke_box | no_smoke)) | (fire & unknown)
        else:
            complete = fire | (no_fire & (no_smoke | unknown))
        return self._dataset.pictures.filter(complete)

    def coco(self) -> Iterator[Member]:
        self._require_a_box()
        return self._members(self._coco_files)

    def yolo(self) -> Iterator[Member]:
        self._require_a_box()
        return self._members(self._yolo_files)

    def _require_a_box(self) -> None:
        if not Box.objects.filter(picture__in=self.pictures()).exists():
            raise InputError(
                f"{self._dataset} has no labelled image with a box around its fire and its smoke. "
                "Draw some boxes first."
            )

    def _members(
        self, annotation_files: Callable[[list[ExportedImage]], Iterator[tuple[str, str]]]
    ) -> Iterator[Member]:
        images = []
        pictures = self.pictures().select_related("stored").prefetch_related("boxes")
        for picture in pictures.iterator(chunk_size=500):
            copy = portable_copy(picture.stored.path)
            image = ExportedImage(
                folder=FOLDERS[Split(picture.split or Split.TRAIN)],
                stem=safe_stem(picture),
                suffix=copy.suffix,
                size=copy.size,
                label=picture.label,
                smoke=picture.smoke,
                boxes=[(BoxLabel.values.index(b.label), b.edges) for b in picture.boxes.all()],
            )
            images.append(image)
            yield image.path, copy.content
        for name, text in (*annotation_files(images), ("labels.csv", _labels_csv(images))):
            yield name, io.BytesIO(text.encode())

    def _coco_files(self, images: list[ExportedImage]) -> Iterator[tuple[str, str]]:
        by_folder, box_ids = defaultdict(list), count(1)
        for image_id, image in enumerate(images, 1):
            by_folder[image.folder].append((image_id, image))
        for folder, numbered in by_folder.items():
            document = {
                "info": {"description": self._dataset.name},
                "licenses": [],
                "categories": [
                    {"id": number, "name": name, "supercategory": "hazard"}
                    for number, name in enumerate(self._classes, 1)
                ],
                "images": [_coco_image(image_id, image) for image_id, image in numbered],
                "annotations": [
                    {"id": next(box_ids), "image_id": image_id, "category_id": number + 1}
                    | _coco_box(edges, image.size)
                    for image_id, image in numbered
                    for number, edges in image.boxes
                ],
            }
            yield f"annotations/instances_{folder}.json", json.dumps(document)

    def _yolo_files(self, images: list[ExportedImage]) -> Iterator[tuple[str, str]]:
        for image in images:
            lines = (_yolo_line(number, edges) for number, edges in image.boxes)
            yield f"labels/{image.folder}/{image.stem}.txt", "".join(lines)
        used = {image.folder for image in images}
        folders = {folder: folder for folder in FOLDERS.values() if folder in used}
        # Ultralytics requires both keys. Validating on the test images would spoil their score.
        folders = {"train": "train", "val": "train"} | folders
        settings = [f"{key}: images/{folder}" for key, folder in folders.items()]
        names = [f"  {number}: {name}" for number, name in enumerate(self._classes)]
        yield "data.yaml", "\n".join([*settings, "names:", *names, ""])


def _coco_image(image_id: int, image: ExportedImage) -> dict[str, Any]:
    width, height = image.size
    name = image.stem + image.suffix
    return {"id": image_id, "file_name": name, "width": width, "height": height}


def _coco_box(edges: Edges, size: tuple[int, int]) -> dict[str, Any]:
    """The top left corner, the width and the height, in pixels."""
    x, y = edges.left * size[0], edges.top * size[1]
    width, height = edges.right * size[0] - x, edges.bottom * size[1] - y
    return {
        "bbox": [round(number, 3) for number in (x, y, width, height)],
        "area": round(width * height, 3),
        "segmentation": [],
        "iscrowd": 0,
    }


def _yolo_line(number: int, edges: Edges) -> str:
    """The class, the centre, the width and the height, in fractions of the image."""
    left, top, right, bottom = edges
    parts = ((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
    return f"{number} {' '.join(f'{part:.6f}' for part in parts)}\n"


def _labels_csv(images: Iterable[ExportedImage]) -> str:
    """Neither format can tell an image with no smoke from one whose smoke nobody has labelled."""
    rows = (
        {"file": i.path, "label": i.label, "smoke": NO_LABEL if i.smoke is None else i.smoke}
        for i in images
    )
    return "".join(csv_lines(LABEL_COLUMNS, rows))
