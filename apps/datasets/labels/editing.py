"""People's labels. Nothing is overwritten without a record of who, when and what it replaced."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from uuid import UUID

from django.db import connection, transaction
from django.db.models import BigIntegerField, Exists, F, OuterRef, QuerySet, Value
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast
from django.utils import timezone

from apps.accounts.models import User
from apps.core import audit
from apps.core.batching import ids_in, in_batches
from apps.core.models import Topic
from apps.datasets.models import (
    Dataset,
    LabelChange,
    LabelSource,
    Picture,
    PictureLabel,
    Recording,
    SpanLabel,
)
from apps.datasets.storage.staging import StagedWrite, staged
from ml.errors import InputError

CHUNK = 5000


@transaction.atomic
def label_pictures(
    ids: Iterable[int], label: str, *, author: User, batch: UUID | None = None
) -> None:
    """Set a person's label on pictures. An empty label removes the current one."""
    person = author.pk if label else None
    _change(ids, label, person, author=author, source=LabelSource.PERSON, batch=batch)


@transaction.atomic
def undo_labels(ids: Iterable[int], batch: UUID, *, author: User) -> set[int]:
    """Restore the labels that a batch replaced, unless newer ones stand. Return those pictures."""
    later = LabelChange.objects.filter(picture=OuterRef("picture"), pk__gt=OuterRef("pk"))
    standing = later.filter(undone=False).exclude(source=LabelSource.UNDO)
    changes = LabelChange.objects.filter(picture__in=ids, batch=batch, author=author, undone=False)
    earlier = defaultdict(list)
    for picture, label, person in changes.exclude(Exists(standing)).values_list(
        "picture", "replaced", "replaced_author"
    ):
        earlier[label, person].append(picture)
    restored = {picture for pictures in earlier.values() for picture in pictures}
    changes.filter(picture__in=restored).update(undone=True)
    for (label, person), pictures in earlier.items():
        _change(pictures, label, person, author=author, source=LabelSource.UNDO)
    return restored


def _change(ids: Iterable[int], label: str, person: int | None, **history: object) -> None:
    for pictures in _in_chunks(ids):
        before = pictures.select_for_update().values_list("pk", "label", "labelled_by")
        LabelChange.objects.bulk_create(
            LabelChange(picture_id=pk, label=label, replaced=old, replaced_author_id=by, **history)
            for pk, old, by in before
        )
        pictures.update(label=label, labelled_by=person, agreed=False)


def _in_chunks(ids: Iterable[int]) -> Iterator[QuerySet[Picture]]:
    """Query sets for these ids, in chunks, because a query takes only so many parameters."""
    ordered = sorted(ids)
    for start in range(0, len(ordered), CHUNK):
        yield Picture.objects.filter(pk__in=ordered[start : start + CHUNK])


def _stage_history(
    stage: StagedWrite,
    ids: Sequence[int],
    label: str,
    *,
    author: User | None,
    source: LabelSource,
    replaced: str | None,
) -> None:
    """Write a LabelChange for each picture with INSERT ... SELECT, which is far quicker."""
    columns: dict[str, Combinable] = {
        "picture_id": F("pk"),
        "replaced": F("label") if replaced is None else Value(replaced),
        "label": Value(label),
        "source": Value(str(source)),
        "author_id": Cast(Value(author and author.pk), BigIntegerField()),
        "undone": Value(False),
        "created_at": Value(timezone.now()),
        "staging": Value(stage.id),
    }
    for batch in in_batches(ids):
        rows = Picture._base_manager.filter(ids_in(batch)).values_list(*columns.values())
        select, parameters = rows.query.sql_with_params()
        with stage.writing(), connection.cursor() as cursor:
            table = LabelChange._meta.db_table
            cursor.execute(f"INSERT INTO {table} ({', '.join(columns)}) {select}", parameters)


def stage_labels(
    stage: StagedWrite,
    ids: Sequence[int],
    label: str,
    *,
    author: User | None,
    source: LabelSource,
    replaced: str | None = None,
    split: str = "",
) -> None:
    """Label pictures, and set any `split`, as the stage is revealed. A person's label is kept.

    `replaced` goes into the history in place of their present label, if that is being taken back.
    """
    _stage_history(stage, ids, label, author=author, source=source, replaced=replaced)
    others = {"split": split} if split else {}
    pictures = Picture._base_manager.filter(ids_in(ids), labelled_by=None)

    def apply() -> None:
        if pictures.update(label=label, **others) < len(ids):
            history = LabelChange.objects.filter(staging=stage.id)
            history.filter(picture__labelled_by__isnull=False).delete()

    stage.on_reveal(apply)


def label_folder(dataset: Dataset, folder: str, label: str, *, author: User) -> None:
    """Say what a folder or video holds, as its name could have. It labels the unlabelled ones."""
    if not dataset.takes_folder_labels:
        raise InputError(
            "A camera's frames, and images under double review, cannot be labelled by folder. "
            "Label them in the review queue or in the grid."
        )
    unlabelled = dataset.pictures.filter(label="", disputed=False)
    ids = list(unlabelled.filter(source=folder).values_list("pk", flat=True))
    with staged() as stage:
        stage_labels(stage, ids, label, author=author, source=LabelSource.FOLDER)
        with stage.reveal():
            name = PictureLabel(label).label
            audit.record(author, Topic.LABEL, f'Labelled "{folder}" of {dataset}: {name}.')


@transaction.atomic
def label_span(
    recording: Recording, *, start_s: float, end_s: float, state: int, author: User
) -> SpanLabel:
    start_s, end_s = max(start_s, 0), min(end_s, recording.seconds)
    if not start_s < end_s:
        raise InputError("A span must end after it starts, and lie within its recording.")
    span = recording.span_labels.create(
        start_s=start_s, end_s=end_s, state=state, source=LabelSource.PERSON, author=author
    )
    audit.record(author, Topic.LABEL, f"Labelled {recording}: {span}.")
    return span


@transaction.atomic
def take_back_span(recording: Recording, *, start_s: float, end_s: float, author: User) -> None:
    """Remove a person's own latest label of a span, so that any earlier one counts again."""
    own = recording.span_labels.filter(author=author, source=LabelSource.PERSON)
    if span := own.filter(start_s=start_s, end_s=min(end_s, recording.seconds)).last():
        audit.record(author, Topic.LABEL, f"Took back a label of {recording}: {span}.")
        span.delete()
