"""People's smoke labels and boxes, each change with a record of what it replaced."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef

from apps.accounts.models import User
from apps.datasets.models import AnnotationChange, AnnotationKind, Box, BoxLabel, Picture
from ml.errors import InputError


@dataclass(frozen=True)
class DrawnBox:
    """Its edges are fractions of the upright picture, from the top left corner."""

    label: str
    left: float
    top: float
    right: float
    bottom: float

    def __post_init__(self) -> None:
        if self.label not in BoxLabel.values:
            raise InputError(f'A box cannot be of "{self.label}". Use fire or smoke.')
        if not (0 <= self.left < self.right <= 1 and 0 <= self.top < self.bottom <= 1):
            raise InputError(
                "A box's edges are fractions of the image, from 0 to 1. Its left must be less "
                "than its right, and its top less than its bottom."
            )


def any_of(boxes: Iterable[DrawnBox], label: BoxLabel) -> bool:
    return any(box.label == label for box in boxes)


def set_smoke(ids: Collection[int], smoke: bool | None, *, author: User, batch: UUID) -> None:
    pictures = Picture.objects.filter(pk__in=ids)
    changes = {pk: (old, smoke) for pk, old in pictures.values_list("pk", "smoke")}
    _record(AnnotationKind.SMOKE, changes, author, batch)
    pictures.update(smoke=smoke)


def set_boxes(boxes: Mapping[int, Sequence[DrawnBox]], *, author: User, batch: UUID) -> None:
    """Replace all the boxes of each of these pictures."""
    new = {pk: [asdict(box) for box in drawn] for pk, drawn in boxes.items()}
    old = _stored_boxes(new)
    _record(AnnotationKind.BOXES, {pk: (old[pk], new[pk]) for pk in new}, author, batch)
    _store_boxes(new)


def remove_contradicted_boxes(ids: Collection[int], *, author: User, batch: UUID | None) -> int:
    """Remove the boxes that their pictures' labels rule out, and return how many there were."""
    boxes = Box.objects.filter(picture__in=ids).contradicted()
    if not (affected := set(boxes.values_list("picture", flat=True))):
        return 0
    old = _stored_boxes(affected)
    removed, _ = boxes.delete()
    new = _stored_boxes(affected)
    _record(AnnotationKind.BOXES, {pk: (old[pk], new[pk]) for pk in affected}, author, batch)
    return removed


def undo_annotations(ids: Collection[int], batch: UUID, *, author: User) -> set[int]:
    """Restore what a batch replaced. Return the pictures on which a newer change stands instead."""
    standing = AnnotationChange.objects.standing()
    changes = standing.filter(picture__in=ids, batch=batch, author=author)
    later = standing.filter(
        picture=OuterRef("picture"), kind=OuterRef("kind"), pk__gt=OuterRef("pk")
    )
    superseded = set(changes.filter(Exists(later)).values_list("picture", flat=True))
    changes = changes.exclude(picture__in=superseded)
    smoke = defaultdict(list)
    boxes: dict[int, Any] = {}
    for picture, kind, replaced in changes.values_list("picture", "kind", "replaced"):
        if kind == AnnotationKind.SMOKE:
            smoke[replaced].append(picture)
        else:
            boxes[picture] = replaced
    changes.update(undone=True)
    for value, pictures in smoke.items():
        Picture.objects.filter(pk__in=pictures).update(smoke=value)
    _store_boxes(boxes)
    return superseded


def _record(
    kind: AnnotationKind, changes: Mapping[int, tuple[Any, Any]], author: User, batch: UUID | None
) -> None:
    """`changes` has the old and the new value for each picture."""
    AnnotationChange.objects.bulk_create(
        AnnotationChange(
            picture_id=pk, kind=kind, replaced=old, value=new, author=author, batch=batch
        )
        for pk, (old, new) in changes.items()
    )


def _stored_boxes(ids: Collection[int]) -> dict[int, list[dict[str, Any]]]:
    found = defaultdict(list)
    for box in Box.objects.filter(picture__in=ids):
        found[box.picture_id].append(box.as_json())
    return found


def _store_boxes(boxes: Mapping[int, list[dict[str, Any]]]) -> None:
    Box.objects.filter(picture__in=boxes).delete()
    Box.objects.bulk_create(Box(picture_id=pk, **box) for pk in boxes for box in boxes[pk])
