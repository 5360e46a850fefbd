"""Read-only queries on datasets."""

from typing import Any

from django.db.models import Aggregate, Count, Exists, OuterRef, Q, QuerySet, Subquery

from apps.datasets.models import (
    CLASSES,
    CoalLog,
    Dataset,
    DatasetKind,
    Picture,
    PictureLabel,
    SpanLabel,
)
from apps.datasets.models.pictures import RECORD_FIELDS, image_record
from ml.errors import InputError
from ml.fire.data.examples import ImageRecord
from ml.labels import Split


def per_dataset_subquery(rows: QuerySet[Any], aggregate: Aggregate) -> Subquery:
    """A subquery that aggregates each dataset's rows. A join would count hidden rows too."""
    own = rows.filter(dataset=OuterRef("pk")).order_by().values("dataset")
    return Subquery(own.annotate(total=aggregate).values("total"))


def label_counts(dataset: Dataset) -> list[Any]:
    """A row for each split: how many pictures have each label."""
    counts = {
        label or "unlabelled": Count("pk", filter=Q(label=label)) for label in ("", *PictureLabel)
    }
    return list(dataset.pictures.values("split").annotate(**counts).order_by("-split"))


def sources(pictures: QuerySet[Picture], most: int) -> list[tuple[str, int]]:
    """The folders, videos and cameras that most of these pictures come from, with their counts."""
    return list(pictures.values_list("source").annotate(size=Count("pk")).order_by("-size")[:most])


def unlabelled_folders(dataset: Dataset) -> list[tuple[str, int]]:
    return sources(dataset.pictures.filter(label=""), 20)


def duplicates(dataset: Dataset, *, conflicting: bool = False) -> QuerySet[Picture]:
    """Images with a near-duplicate, by group. Video frames, always alike, are left out."""
    images = dataset.pictures.filter(offset_s=None)
    labels = Count("label", distinct=True, filter=~Q(label=""))
    found = images.filter(group__in=_groups_of_several(images, Count("pk")))
    if conflicting:
        found = images.filter(group__in=_groups_of_several(found, labels))
    return found.order_by("group", "pk")


def _groups_of_several(images: QuerySet[Picture], count: Count) -> QuerySet[Any]:
    return images.values("group").annotate(count=count).filter(count__gt=1).values("group")


def test_split(dataset: Dataset | None) -> QuerySet[Picture]:
    """The images of a set's test split, or all of them if no labelled image is in that split."""
    pictures = Picture.objects.filter(dataset=dataset)
    held_out = pictures.filter(split=Split.TEST)
    return held_out if held_out.filter(label__in=CLASSES).exists() else pictures


def test_images(dataset: Dataset | None) -> QuerySet[Picture]:
    """The labelled images of a set's test split, or all of them if it has none."""
    return test_split(dataset).filter(label__in=CLASSES)


def image_records(pictures: QuerySet[Picture]) -> dict[int, ImageRecord]:
    """By id, in the order of the ids."""
    rows = pictures.order_by("pk").values_list("pk", *RECORD_FIELDS)
    return {pk: image_record(*values) for pk, *values in rows.iterator()}


def has_labels_or_log(campaign: str = "pk") -> Q:
    """A condition on the campaign that this field of the outer query names."""
    logs = CoalLog.objects.filter(dataset=OuterRef(campaign))
    spans = SpanLabel.objects.filter(recording__dataset=OuterRef(campaign))
    return Q(Exists(logs)) | Q(Exists(spans))


def disputes() -> list[tuple[Dataset, int]]:
    """The sets whose reviewers differ, and on how many images."""
    disputed = Picture.objects.filter(disputed=True).order_by()
    counts = dict(disputed.values_list("dataset").annotate(Count("pk")))
    return [(dataset, counts[dataset.pk]) for dataset in Dataset.objects.filter(pk__in=counts)]


def require_content(dataset: Dataset) -> None:
    campaign = dataset.kind == DatasetKind.CAMPAIGN
    if not (dataset.recordings if campaign else dataset.pictures).exists():
        cause = dataset.skipped.first()
        wanted = "video" if campaign else "image or video"
        raise InputError(f"No {wanted} could be read. {cause or 'Add some files first.'}")
