"""A description of a file or folder, as plain data for `flameweb inspect`."""

import shutil
import tempfile
from dataclasses import asdict
from datetime import tzinfo
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from ml.errors import InputError, naming_file
from ml.readers.file_kinds import TABLE_SUFFIXES, FileKind, kind_of
from ml.readers.file_scan import FileScan, FoundVideo
from ml.readers.label_headings import is_header
from ml.readers.label_inspection import describe_image_set, describe_labels
from ml.readers.log.options import LogOptions, zone_named
from ml.readers.log.reading import Log
from ml.readers.log.summary import summarise
from ml.readers.log.units import factor_between
from ml.readers.mapping import Reading, TableMapping
from ml.readers.preview import preview_of
from ml.readers.sources import walk
from ml.readers.tables import Table

COAL_UNIT = "t/h"
COLLECTIONS = (FileKind.ARCHIVE, FileKind.IMAGE)


def inspect_path(
    path: Path, *, site_zone: str, tag: str = "", options: LogOptions, **settings: Any
) -> dict[str, Any]:
    """`settings` are fields of FileScan."""
    sources = walk([path], settings.get("name_pattern", ""))
    zipped_table = path.suffix == ".gz" and Path(path.stem).suffix.lower() in TABLE_SUFFIXES
    collection = path.is_dir() or (kind_of(path, path.name) in COLLECTIONS and not zipped_table)
    with tempfile.TemporaryDirectory() as scratch:
        keep = partial(_keep_table, Path(scratch))
        scan = FileScan(zone_named(site_zone), keep=keep, **settings).read(sources)
        with naming_file(path.name):
            if collection:
                return _collection(scan, options)
            if scan.videos:
                return {"kind": "video", **_video(scan.videos[0], scan.zone)}
            if scan.label_tables:
                labels = scan.label_tables[0]
                table = Table(labels.source.path, labels.mapping, is_header)
                return describe_labels(labels, options) | _columns(table, labels.reading)
            if scan.logs:
                return _log(Log(scan.logs[0].path, scan.mapping_for(scan.logs[0])), tag, options)
            raise InputError(scan.skipped[0].reason)


def _keep_table(scratch: Path, path: Path) -> Path:
    """Only tables are opened again, so an archive's images and videos need not be copied."""
    is_table = kind_of(path, "member.csv") is FileKind.TABLE
    return shutil.copyfile(path, scratch / uuid4().hex) if is_table else path


def _columns(table: Table, reading: Reading) -> dict[str, Any]:
    """The preview, in the form of a mapping that can be edited and given back."""
    preview = preview_of(table, reading)
    mapping = TableMapping(
        sheet=preview["sheet"],
        encoding=preview["encoding"],
        heading_row=reading.heading_row,
        roles={column.name: column.role for column in reading.columns},
        meanings={
            column.name: {value: meaning for value, meaning in column.meanings.items() if meaning}
            for column in reading.columns
            if column.meanings
        },
    )
    return {"unused_columns": preview["unused_columns"], "mapping": mapping.as_json()}


def _video(video: FoundVideo, zone: tzinfo) -> dict[str, Any]:
    fields = asdict(video.info)
    del fields["created"]
    return fields | {"start": video.start and video.start.astimezone(zone).isoformat()}


def _log(log: Log, tag: str, options: LogOptions) -> dict[str, Any]:
    found: dict[str, Any] = {"kind": "log", "tags": log.tags}
    if tag or len(log.tags) == 1:
        found |= summarise(series := log.series(tag, options), zone_named(options.time_zone))
        if "/" in series.unit and factor_between(series.unit, COAL_UNIT) is None:
            found["notices"].append(
                f'Its unit, "{series.unit}", cannot be converted to {COAL_UNIT}.'
            )
    return found | _columns(log.table, log.reading)


def _collection(scan: FileScan, options: LogOptions) -> dict[str, Any]:
    images = scan.images
    if len(scan.label_tables) == 1 and not (images or scan.videos or scan.logs):
        return describe_labels(scan.label_tables[0], options)
    if not (images or scan.videos) and scan.skipped:
        first = scan.skipped[0]
        raise InputError(f"No image or video could be read. {first.path}: {first.reason}")
    if not images:
        return {
            "kind": "recordings",
            "videos": [
                {"path": video.source.name, **_video(video, scan.zone)} for video in scan.videos
            ],
            "tables": scan.table_names,
            "skipped": list(map(asdict, scan.skipped)),
        }
    return describe_image_set(scan)
