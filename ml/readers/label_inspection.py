"""A description of a table of labels or of an image set, as plain data for `flameweb inspect`."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Any

from ml.readers.file_scan import FileScan
from ml.readers.image_labels import Annotation, AnnotationReader, PictureId
from ml.readers.label_tables import LabelTable
from ml.readers.label_values import TableKind
from ml.readers.log.options import LogOptions
from ml.readers.span_labels import state_labels


def describe_labels(table: LabelTable, options: LogOptions) -> dict[str, Any]:
    found: dict[str, Any]
    if table.kind is TableKind.STATES:
        spans = state_labels(table, options)
        found = {"labels": Counter(span.state.slug for span in spans)}
    else:
        pictures = defaultdict(list)
        for row in table.rows:
            pictures[row.file_id, row.offset].append(row)
        found = _counts(list(filter(None, map(AnnotationReader(table).read, pictures.values()))))
    table.require_a_usable_row()
    return {
        "kind": "labels",
        **found,
        "questions": table.reading.questions,
        "skipped": list(map(asdict, table.skipped())),
    }


def describe_image_set(scan: FileScan) -> dict[str, Any]:
    for table in scan.label_tables:
        table.rows = [row for row in table.rows if not row.offset]  # no frames are sampled here
    listed = scan.table_annotations([PictureId(image.file_id) for image in scan.images])
    annotations = [
        listed.get(number, Annotation()).over(
            Annotation(label=image.label, smoke=image.smoke, split=image.split)
        )
        for number, image in enumerate(scan.images)
    ]
    unlabelled = [
        PurePosixPath(image.place).parent
        for image, annotation in zip(scan.images, annotations, strict=True)
        if not annotation.label
    ]
    return {
        "kind": "image_set",
        "images": len(scan.images),
        **_counts(annotations),
        "unlabelled": len(unlabelled),
        "unlabelled_folders": Counter(map(str, unlabelled)),
        "videos": [video.source.name for video in scan.videos],
        "questions": [
            f"{table.name}: {question}"
            for table in scan.label_tables
            for question in table.reading.questions
        ],
        "skipped": list(map(asdict, scan.skipped)),
    }


def _counts(annotations: Sequence[Annotation]) -> dict[str, Any]:
    smoke = (each.smoke for each in annotations if each.smoke is not None)
    return {
        "labels": Counter(str(each.label) for each in annotations if each.label),
        "splits": Counter(each.split for each in annotations if each.split),
        "smoke": Counter("smoke" if shown else "no_smoke" for shown in smoke),
        "boxes": Counter(name.value for each in annotations for name, _ in each.boxes or ()),
    }
