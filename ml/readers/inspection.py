"""A description of a file or folder, as plain data for `flameweb inspect`."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import Any

from ml.errors import InputError, naming_file
from ml.readers.file_kinds import FileKind, kind_of
from ml.readers.file_matching import FileId
from ml.readers.file_scan import FileScan, FoundVideo
from ml.readers.image_labels import ImageLabel, PictureId, image_label
from ml.readers.label_tables import LabelTable
from ml.readers.log.options import LogOptions, zone_named
from ml.readers.log.reading import Log
from ml.readers.log.summary import summarise
from ml.readers.sources import walk
from ml.readers.span_labels import state_labels


def inspect_path(
    path: Path, *, site_zone: str, tag: str = "", options: LogOptions
) -> dict[str, Any]:
    scan = FileScan(zone_named(site_zone)).read(walk([path]))
    with naming_file(path.name):
        if path.is_dir() or kind_of(path, path.name) in (FileKind.ARCHIVE, FileKind.IMAGE):
            return _collection(scan)
        if scan.videos:
            return {"kind": "video", **_video(scan.videos[0])}
        if scan.label_tables:
            return _labels(scan.label_tables[0], options)
        if scan.logs:
            return _log(Log(path), tag, options)
        raise InputError(scan.skipped[0].reason)


def _video(video: FoundVideo) -> dict[str, Any]:
    fields = asdict(video.info)
    del fields["created"]
    return fields | {"start": video.start and video.start.isoformat()}


def _log(log: Log, tag: str, options: LogOptions) -> dict[str, Any]:
    found = {"kind": "log", "tags": log.tags}
    if not tag and len(log.tags) > 1:
        return found
    return found | summarise(log.series(tag, options), zone_named(options.time_zone))


def _labels(table: LabelTable, options: LogOptions) -> dict[str, Any]:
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


def _collection(scan: FileScan) -> dict[str, Any]:
    images = scan.images
    if not (images or scan.videos) and scan.skipped:
        first = scan.skipped[0]
        raise InputError(f"No image or video could be read. {first.path}: {first.reason}")
    if not images:
        return {
            "kind": "recordings",
            "videos": [{"path": video.source.name, **_video(video)} for video in scan.videos],
            "tables": scan.table_names,
            "skipped": list(map(asdict, scan.skipped)),
        }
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
