"""Applying what tables say to the pictures that an image set already has."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import partial
from itertools import chain

from django.db.models import Q, QuerySet

from apps.accounts.models import User
from apps.core.batching import ids_in
from apps.datasets.labels.editing import stage_labels
from apps.datasets.models import (
    AnnotationChange,
    AnnotationKind,
    Box,
    BoxLabel,
    Dataset,
    LabelSource,
    Picture,
    PictureLabel,
)
from apps.datasets.storage.staging import StagedWrite
from ml.labels import Split
from ml.readers.file_matching import FileId
from ml.readers.image_labels import Annotation, PictureId
from ml.readers.sources import Skipped


def saved_pictures(dataset: Dataset) -> list[Picture]:
    return list(dataset.pictures.select_related("recording"))


def picture_id(picture: Picture) -> PictureId:
    """What a table names a picture by, and what shows that a file was uploaded before."""
    original = picture.recording or picture
    return PictureId(FileId(picture.path, original.stored_id), picture.offset_s)


def by_picture_id(pictures: Iterable[Picture]) -> dict[PictureId, Picture]:
    """A camera can keep one frame twice. Tables then mean the copy that has a label."""
    return {picture_id(p): p for p in sorted(pictures, key=lambda picture: bool(picture.label))}


def present_annotation(picture: Picture) -> Annotation:
    split = Split(picture.split) if picture.split else None
    return Annotation(label=picture.label, split=split, smoke=picture.smoke)


def boxes_of(picture: Picture, annotation: Annotation) -> list[Box]:
    """Unsaved boxes. One that lies outside the picture is left out."""
    found = (
        (name, box.upright(lambda: picture.stored.path)) for name, box in annotation.boxes or ()
    )
    return [
        Box(picture=picture, label=name.value, **edges._asdict())
        for name, edges in found
        if edges.has_area
    ]


def update_on_reveal(stage: StagedWrite, ids: list[int], **fields: object) -> None:
    stage.on_reveal(lambda: Picture._base_manager.filter(ids_in(ids)).update(**fields))


def remove_contradicted_on_reveal(stage: StagedWrite, ids: Collection[int]) -> None:
    """Delete the boxes that these pictures' labels rule out, once the labels are in place."""
    pictures = Picture._base_manager.filter(ids_in(ids))
    stage.on_reveal(Box.objects.filter(picture__in=pictures).contradicted().delete)


class PictureChanges:
    """Gathers the changes to saved pictures, so that each kind takes one query."""

    def __init__(self, stage: StagedWrite, dataset: Dataset, user: User | None) -> None:
        self._stage, self._user = stage, user
        self._history = AnnotationChange.objects.filter(picture__dataset=dataset)
        self._by_people = {kind: set(self._history.pictures(kind)) for kind in AnnotationKind}
        drawn = Box.objects.filter(picture__in=self._history.pictures(AnnotationKind.BOXES))
        self._drawn = set(drawn.values_list("picture", "label"))
        self._labels: dict[tuple[str, str, str], list[int]] = defaultdict(list)
        """By the new label, the label that it replaces, and any new split."""
        self._splits: dict[str, list[int]] = defaultdict(list)
        self._smoke: dict[bool | None, list[int]] = defaultdict(list)
        self._boxes: dict[int, list[Box]] = {}
        self._overruled: set[int] = set()

    def add(
        self,
        picture: Picture,
        annotation: Annotation,
        *,
        base: Annotation | None = None,
        keep_label: bool = False,
    ) -> None:
        """The points that `annotation` leaves open stay as they are, or become those of `base`."""
        base = base or present_annotation(picture)
        result = annotation.over(base)
        label, split = result.label or "", result.split or ""
        relabel = label != picture.label
        drawn_fire = (picture.pk, BoxLabel.FIRE) in self._drawn and label != PictureLabel.FIRE
        if relabel and (picture.labelled_by_id or keep_label or drawn_fire):
            relabel = False
            self._overruled.add(picture.pk)
        if relabel:
            self._labels[label, base.label or "", split].append(picture.pk)
        if split != picture.split and not (relabel and split):
            self._splits[split].append(picture.pk)
        if result.smoke != picture.smoke and self._may_change(picture, AnnotationKind.SMOKE):
            self._smoke[result.smoke].append(picture.pk)
        if result.boxes is not None and self._may_change(picture, AnnotationKind.BOXES):
            self._boxes[picture.pk] = boxes_of(picture, result)

    def _may_change(self, picture: Picture, kind: AnnotationKind) -> bool:
        if by_a_person := picture.pk in self._by_people[kind]:
            self._overruled.add(picture.pk)
        return not by_a_person

    def stage(self, table_name: str) -> list[Skipped]:
        for (label, replaced, split), ids in self._labels.items():
            undo = label == replaced
            stage_labels(
                self._stage,
                ids,
                label,
                author=self._user,
                source=LabelSource.UNDO if undo else LabelSource.TABLE,
                replaced=None if undo else replaced,
                split=split,
            )
        for split, ids in self._splits.items():
            update_on_reveal(self._stage, ids, split=split)
        for smoke, ids in self._smoke.items():
            self._stage.on_reveal(
                partial(self._free(ids, AnnotationKind.SMOKE).update, smoke=smoke)
            )
        self._stage_boxes()
        changed = chain(self._boxes, *self._labels.values(), *self._smoke.values())
        remove_contradicted_on_reveal(self._stage, set(changed))
        overruled = len(self._overruled)
        reason = f"Rows skipped, because a person has already labelled the image: {overruled:,}."
        return [Skipped(table_name, reason)] if overruled else []

    def _free(self, ids: Collection[int], kind: AnnotationKind) -> QuerySet[Picture]:
        """A person may change one of the pictures while the import runs, so this is asked last."""
        return Picture._base_manager.filter(ids_in(ids)).exclude(
            pk__in=self._history.pictures(kind)
        )

    def _stage_boxes(self) -> None:
        """New boxes replace all of a picture's old ones."""
        if not self._boxes:
            return
        self._stage.insert([box for boxes in self._boxes.values() for box in boxes])
        free, staged = self._free(self._boxes, AnnotationKind.BOXES), Q(staging=self._stage.id)
        self._stage.on_reveal(Box._base_manager.filter(~staged, picture__in=free).delete)
        self._stage.on_reveal(
            Box._base_manager.filter(
                staged, picture__in=self._history.pictures(AnnotationKind.BOXES)
            ).delete
        )
