"""Exporting a dataset's labels. FlameWeb can import each of these formats again."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO

from django.db.models import OuterRef, Subquery
from django.utils.text import slugify

from apps.core.csv_export import csv_lines
from apps.datasets.labels.spans import spans_by_recording
from apps.datasets.models import CLASSES, Dataset, DatasetKind, LabelChange
from ml.burner.evaluation.ground_truth import GroundTruth
from ml.burner.states.episodes import episodes
from ml.labels import UNLABELLED, Split, State


def labels_csv(dataset: Dataset) -> Iterator[str]:
    return (_span_labels if dataset.kind == DatasetKind.CAMPAIGN else _picture_labels)(dataset)


def _picture_labels(dataset: Dataset) -> Iterator[str]:
    pictures = dataset.pictures.exclude(label="").select_related("labelled_by")
    changes = LabelChange.objects.filter(picture=OuterRef("pk"))
    rows = (
        {
            "file": picture.path,
            "offset_s": picture.offset_s,
            "label": picture.label,
            "split": picture.split,
            "labelled_by": str(picture.labelled_by or ""),
            "labelled_at": picture.labelled_at and picture.labelled_at.isoformat(),
        }
        for picture in pictures.annotate(labelled_at=Subquery(changes.values("created_at")[:1]))
        .order_by("pk")
        .iterator()
    )
    return csv_lines(("file", "offset_s", "label", "split", "labelled_by", "labelled_at"), rows)


def _span_labels(dataset: Dataset) -> Iterator[str]:
    """The current labels, with overlaps resolved."""
    spans = spans_by_recording(dataset.pk)
    rows = (
        {"file": recording.name, "start_s": start, "end_s": end, "label": State(state).slug}
        for recording in dataset.recordings.all()
        for state, start, end in episodes(
            GroundTruth(spans=spans[recording.pk]).from_people(recording.seconds)
        )
        if state != UNLABELLED
    )
    return csv_lines(("file", "start_s", "end_s", "label"), rows)


def images_by_class(dataset: Dataset) -> Iterator[tuple[str, IO[bytes]]]:
    """The original files, in a folder for each class, and for each split if the set has any."""
    pictures = dataset.pictures.filter(label__in=CLASSES).select_related("stored")
    divided = pictures.exclude(split="").exists()
    for picture in pictures.iterator():
        path = PurePosixPath(picture.path)
        # Slugs, so that no name can lead out of its folder, or be one that Windows refuses.
        stem = slugify(path.stem, allow_unicode=True)[:60]
        suffix = slugify(path.suffix)[:5] if picture.offset_s is None else ""
        split = f"{picture.split or Split.TRAIN}/" if divided else ""
        name = f"{split}{picture.label}/{picture.pk}-{stem}.{suffix or 'jpg'}"
        yield name, picture.stored.open()
