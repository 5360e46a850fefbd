"""A description of a table of labels or of an image set, as plain data for `flameweb inspect`."""

from collections import Counter
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Any

from ml.readers.file_matching import FileId
from ml.readers.file_scan import FileScan
from ml.readers.image_labels import ImageLabel, PictureId, image_label
from ml.readers.label_tables import LabelTable
from ml.readers.log.options import LogOptions
from ml.readers.span_labels import state_labels


def describe_labels(table: LabelTable, options: LogOptions) -> dict[str, Any]:
    found: dict[str, Any]
    if any(row.start or "stable" in row.label.lower() for row in table.rows):
        spans = state_labels(table, options)
        found = {"labels": Counter(span.state.slug for span in spans)}
    else:
        labels = []
        for row in table.rows:
            with table.skipping(row):
                labels.append(image_label(row))
        found = _counts(labels)
    table.require_a_usable_row()
    return {"kind": "labels", **found, "skipped": list(map(asdict, table.skipped()))}


def _counts(labels: list[ImageLabel]) -> dict[str, Any]:
    return {
        "labels": Counter(label for label, _ in labels if label),
        "splits": Counter(split for _, split in labels if split),
    }


def _image_labels(scan: FileScan) -> list[ImageLabel]:
    """Each image's label and split: a table's, or else its folder's."""
    for table in scan.label_tables:
        table.rows = [row for row in table.rows if not row.offset]  # no frames are sampled here
    listed = scan.table_labels([PictureId(FileId(i.source.name, i.sha256)) for i in scan.images])
    labels = [ImageLabel(image.label or "", image.split) for image in scan.images]
    for number, (label, split) in listed.items():
        labels[number] = ImageLabel(label, split or labels[number].split)
    return labels


def describe_image_set(scan: FileScan) -> dict[str, Any]:
    images = scan.images
    labels = _image_labels(scan)
    unlabelled = [
        PurePosixPath(image.place).parent
        for image, (label, _) in zip(images, labels, strict=True)
        if not label
    ]
    return {
        "kind": "image_set",
        "images": len(images),
        **_counts(labels),
        "unlabelled": len(unlabelled),
        "unlabelled_folders": Counter(map(str, unlabelled)),
        "videos": [video.source.name for video in scan.videos],
        "skipped": list(map(asdict, scan.skipped)),
    }
