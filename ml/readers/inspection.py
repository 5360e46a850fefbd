"""A description of a file or folder, as plain data for `flameweb inspect`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from ml.errors import InputError, naming_file
from ml.readers.file_kinds import FileKind, kind_of
from ml.readers.file_scan import FileScan, FoundVideo
from ml.readers.label_inspection import describe_image_set, describe_labels
from ml.readers.log.options import LogOptions, zone_named
from ml.readers.log.reading import Log
from ml.readers.log.summary import summarise
from ml.readers.sources import walk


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
            return describe_labels(scan.label_tables[0], options)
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
    return describe_image_set(scan)
