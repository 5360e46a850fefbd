"""Questions about datasets."""

from collections import Counter
from typing import Any

from django.db.models import Count, Q, QuerySet

from apps.datasets.labels import group_name
from apps.datasets.models import Dataset, DatasetKind, Picture, PictureLabel
from ml.errors import InputError


def label_counts(dataset: Dataset) -> list[Any]:
    """A row for each split: how many pictures have each label."""
    counts = {
        label or "unlabelled": Count("pk", filter=Q(label=label)) for label in ("", *PictureLabel)
    }
    return list(dataset.pictures.values("split").annotate(**counts).order_by("-split"))


def unlabelled_folders(dataset: Dataset) -> list[tuple[str, int]]:
    unlabelled = dataset.pictures.filter(label="").values_list("path", "recording")
    return Counter(group_name(path, video) for path, video in unlabelled).most_common()


def duplicates(dataset: Dataset, *, conflicting: bool = False) -> QuerySet[Picture]:
    """Images with a near-duplicate, group by group. Frames of video are alike by nature."""
    images = dataset.pictures.filter(recording=None)
    labels = Count("label", distinct=True, filter=~Q(label=""))
    groups = images.values("group").annotate(count=labels if conflicting else Count("pk"))
    return images.filter(group__in=groups.filter(count__gt=1).values("group")).order_by(
        "group", "pk"
    )


def require_content(dataset: Dataset) -> None:
    campaign = dataset.kind == DatasetKind.CAMPAIGN
    if not (dataset.recordings if campaign else dataset.pictures).exists():
        cause = dataset.skipped.first()
        wanted = "video" if campaign else "image or video"
        raise InputError(f"No {wanted} could be read. {cause or 'Add some files first.'}")
