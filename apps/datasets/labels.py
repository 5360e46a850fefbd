"""People's labels. Nothing is overwritten without a record of who, when and what it replaced."""

from collections.abc import Iterable

from django.db import transaction

from apps.accounts.models import User
from apps.datasets.models import (
    Dataset,
    LabelChange,
    LabelSource,
    Picture,
    Recording,
    SpanLabel,
)
from ml.errors import InputError

CHUNK = 5000


@transaction.atomic
def label_pictures(
    ids: Iterable[int], label: str, *, author: User | None, source: LabelSource = LabelSource.PERSON
) -> None:
    """Give pictures a label, or take theirs away with an empty one."""
    remaining = list(ids)
    for start in range(0, len(remaining), CHUNK):
        pictures = Picture.objects.filter(pk__in=remaining[start : start + CHUNK])
        LabelChange.objects.bulk_create(
            LabelChange(picture_id=pk, label=label, replaced=old, source=source, author=author)
            for pk, old in pictures.select_for_update().values_list("pk", "label")
        )
        pictures.update(label=label)


def label_folder(dataset: Dataset, folder: str, label: str, *, author: User) -> None:
    """Answer what a folder of an unknown name holds."""
    unlabelled = dataset.pictures.filter(label="").values_list("pk", "path", "recording")
    ids = [pk for pk, path, video in unlabelled if group_name(path, video) == folder]
    label_pictures(ids, label, author=author, source=LabelSource.FOLDER)


def group_name(path: str, video: int | None) -> str:
    """What a person would label all at once: an image's folder, or a frame's video."""
    return path if video else path.rpartition("/")[0]


def label_span(
    recording: Recording, *, start_s: float, end_s: float, state: int, author: User
) -> SpanLabel:
    start_s, end_s = max(start_s, 0), min(end_s, recording.seconds)
    if not start_s < end_s:
        raise InputError("A span must end after it starts, and lie within its recording.")
    return recording.span_labels.create(
        start_s=start_s, end_s=end_s, state=state, source=LabelSource.PERSON, author=author
    )
