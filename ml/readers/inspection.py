"""What the readers understand of a path, as plain data."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import Any

from ml.errors import InputError, about
from ml.readers.kinds import Kind, kind_of
from ml.readers.label_tables import LabelRow, image_label, state_labels
from ml.readers.log.options import LogOptions, zone_named
from ml.readers.log.reading import Log
from ml.readers.log.summary import summarise
from ml.readers.sources import walk
from ml.readers.survey import FoundVideo, Survey


def inspect_path(
    path: Path, *, site_zone: str, tag: str = "", options: LogOptions
) -> dict[str, Any]:
    survey = Survey(zone_named(site_zone)).read(walk([path]))
    with about(path.name):
        if path.is_dir() or kind_of(path, path.name) in (Kind.ARCHIVE, Kind.IMAGE):
            return _collection(survey)
        if survey.videos:
            return {"kind": "video", **_video(survey.videos[0])}
        if survey.label_tables:
            return _labels(survey.label_tables[0][1], options)
        if survey.logs:
            return _log(Log(path), tag, options)
        raise InputError(survey.skipped[0].reason)


def _video(video: FoundVideo) -> dict[str, Any]:
    fields = asdict(video.info)
    del fields["created"]
    return fields | {"start": video.start and video.start.isoformat()}


def _log(log: Log, tag: str, options: LogOptions) -> dict[str, Any]:
    found = {"kind": "log", "tags": log.tags}
    if not tag and len(log.tags) > 1:
        return found
    return found | summarise(log.series(tag, options), zone_named(options.time_zone))


def _labels(rows: list[LabelRow], options: LogOptions) -> dict[str, Any]:
    if any(row.start or "stable" in row.label.lower() for row in rows):
        spans = state_labels(rows, options)
        return {"kind": "labels", "labels": Counter(span.state.slug for span in spans)}
    return {"kind": "labels", "labels": Counter(image_label(row)[0] for row in rows)}


def _collection(survey: Survey) -> dict[str, Any]:
    images = survey.images
    if not (images or survey.videos) and survey.skipped:
        first = survey.skipped[0]
        raise InputError(f"No image or video could be read. {first.path}: {first.reason}")
    if not images:
        return {
            "kind": "recordings",
            "videos": [{"path": video.source.name, **_video(video)} for video in survey.videos],
            "tables": [log.name for log in survey.logs] + [name for name, _ in survey.label_tables],
            "skipped": list(map(asdict, survey.skipped)),
        }
    for number, (label, split) in survey.image_labels([i.source.name for i in images]).items():
        images[number].label, images[number].split = label, split or images[number].split
    unlabelled = [PurePosixPath(image.place).parent for image in images if not image.label]
    return {
        "kind": "image_set",
        "images": len(images),
        "labels": Counter(image.label for image in images if image.label),
        "splits": Counter(image.split for image in images if image.split),
        "unlabelled": len(unlabelled),
        "unlabelled_folders": Counter(map(str, unlabelled)),
        "videos": [video.source.name for video in survey.videos],
        "skipped": list(map(asdict, survey.skipped)),
    }
