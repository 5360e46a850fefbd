"""Exporting a dataset's labels. FlameWeb can import each of these formats again."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO

from django.db.models import Exists, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from django.utils.text import slugify

from apps.core.csv_export import csv_lines
from apps.datasets.footage import all_recordings
from apps.datasets.labels.spans import spans_on_footage
from apps.datasets.models import (
    CLASSES,
    AnnotationChange,
    AnnotationKind,
    Dataset,
    DatasetKind,
    LabelChange,
    LabelSource,
    Picture,
)
from ml.burner.evaluation.ground_truth import labels_by_second
from ml.burner.states.episodes import episodes
from ml.labels import NO_LABEL, UNLABELLED, Split, State

PICTURE_COLUMNS = (
    "file",
    "offset_s",
    "label",
    "split",
    "labelled_by",
    "labelled_at",
    "sha256",
    "smoke",
)
SPAN_COLUMNS = ("file", "start_s", "end_s", "label", "sha256", "labelled_frame_rate")


def labels_csv(dataset: Dataset) -> Iterator[str]:
    return (_span_labels if dataset.kind == DatasetKind.CAMPAIGN else _picture_labels)(dataset)


def _picture_labels(dataset: Dataset) -> Iterator[str]:
    """A label that came with the files and was removed has a row too, or it would come back."""
    changes = LabelChange.objects.filter(picture=OuterRef("pk"))
    imported = changes.filter(source__in=(LabelSource.FOLDER, LabelSource.TABLE))
    changed = AnnotationChange.objects.filter(picture__dataset=dataset)
    smoke_set = set(changed.pictures(AnnotationKind.SMOKE))
    smoke = Q(smoke__isnull=False) | Q(pk__in=changed.pictures(AnnotationKind.SMOKE))
    pictures = dataset.pictures.filter(~Q(label="") | Exists(imported) | smoke).annotate(
        labelled_at=Subquery(changes.values("created_at")[:1]),
        sha256=Coalesce("recording__stored", "stored"),
    )
    rows = (
        {
            "file": picture.path,
            "offset_s": picture.offset_s,
            "label": picture.label or NO_LABEL,
            "split": picture.split,
            "labelled_by": str(picture.labelled_by or ""),
            "labelled_at": picture.labelled_at and picture.labelled_at.isoformat(),
            "sha256": picture.sha256,
            "smoke": NO_LABEL
            if picture.smoke is None and picture.pk in smoke_set
            else picture.smoke,
        }
        for picture in pictures.select_related("labelled_by").order_by("pk").iterator()
    )
    return csv_lines(PICTURE_COLUMNS, rows)


def _span_labels(dataset: Dataset) -> Iterator[str]:
    """The current labels, with overlaps resolved, and with those drawn on other copies."""
    recordings = list(all_recordings().filter(dataset=dataset))
    rows = (
        {
            "file": recording.name,
            "start_s": start,
            "end_s": end,
            "label": State(state).slug,
            "sha256": recording.stored_id,
            "labelled_frame_rate": recording.frame_rate or recording.assumed_rate,
        }
        for recording, spans in zip(recordings, spans_on_footage(recordings), strict=True)
        for state, start, end in episodes(labels_by_second(spans, recording.seconds))
        if state != UNLABELLED
    )
    return csv_lines(SPAN_COLUMNS, rows)


def images_by_class(dataset: Dataset) -> Iterator[tuple[str, IO[bytes]]]:
    """The original files, in a folder for each class, and for each split if the set has any."""
    pictures = dataset.pictures.filter(label__in=CLASSES).select_related("stored")
    divided = pictures.exclude(split="").exists()
    for picture in pictures.iterator():
        suffix = slugify(PurePosixPath(picture.path).suffix)[:5] if picture.offset_s is None else ""
        split = f"{picture.split or Split.TRAIN}/" if divided else ""
        name = f"{split}{picture.label}/{safe_stem(picture)}.{suffix or 'jpg'}"
        yield name, picture.stored.open()


def safe_stem(picture: Picture) -> str:
    """A slug, so that no name can lead out of its folder, or be one that Windows refuses."""
    return f"{picture.pk}-{slugify(PurePosixPath(picture.path).stem, allow_unicode=True)[:60]}"
