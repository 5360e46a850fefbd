"""Applying what tables say to the pictures that an image set already has."""

from collections import defaultdict
from collections.abc import Iterable

from apps.accounts.models import User
from apps.core.batching import ids_in
from apps.datasets.labels.editing import stage_labels
from apps.datasets.models import Box, Dataset, LabelSource, Picture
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


class PictureChanges:
    """Gathers the changes to saved pictures, so that each kind takes one query."""

    def __init__(self, stage: StagedWrite, user: User | None) -> None:
        self._stage, self._user = stage, user
        self._labels: dict[tuple[str, str, str], list[int]] = defaultdict(list)
        """By the new label, the label that it replaces, and any new split."""
        self._fields: dict[tuple[str, object], list[int]] = defaultdict(list)
        self._boxes: dict[int, list[Box]] = {}
        self._overruled = 0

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
        if relabel and (picture.labelled_by_id or keep_label):
            relabel = False
            self._overruled += 1
        if relabel:
            self._labels[label, base.label or "", split].append(picture.pk)
        if split != picture.split and not (relabel and split):
            self._fields["split", split].append(picture.pk)
        if result.smoke != picture.smoke:
            self._fields["smoke", result.smoke].append(picture.pk)
        if result.boxes is not None:
            self._boxes[picture.pk] = boxes_of(picture, result)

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
        for (name, value), ids in self._fields.items():
            update_on_reveal(self._stage, ids, **{name: value})
        self._stage_boxes()
        reason = (
            f"Rows skipped, because a person has already labelled the image: {self._overruled:,}."
        )
        return [Skipped(table_name, reason)] if self._overruled else []

    def _stage_boxes(self) -> None:
        """New boxes replace all of a picture's old ones."""
        if not self._boxes:
            return
        pictures = Picture._base_manager.filter(ids_in(self._boxes))
        old = list(Box.objects.filter(picture__in=pictures).values_list("pk", flat=True))
        self._stage.insert([box for boxes in self._boxes.values() for box in boxes])
        self._stage.on_reveal(Box._base_manager.filter(ids_in(old)).delete)
