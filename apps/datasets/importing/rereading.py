"""Reading an image set's stored table of labels again, with another mapping."""

from collections.abc import Sequence
from dataclasses import replace

from apps.accounts.models import User
from apps.datasets.importing.picture_changes import (
    PictureChanges,
    by_picture_id,
    present_annotation,
    saved_pictures,
)
from apps.datasets.models import Dataset, LabelChange, LabelSource, Picture, PictureLabel
from apps.datasets.storage.staging import StagedWrite
from ml.readers.image_labels import Annotation, picture_annotations
from ml.readers.label_tables import LabelTable
from ml.readers.path_labels import path_labels
from ml.readers.sources import Skipped


def reread_table(
    stage: StagedWrite,
    dataset: Dataset,
    before: LabelTable | None,
    after: LabelTable | None,
    user: User | None,
    *,
    others: Sequence[LabelTable] = (),
    later: Sequence[LabelTable] = (),
) -> list[Skipped]:
    """Take back what only `before` gave, and apply `after`. A person's label is never changed.

    `others` are the dataset's other tables, oldest first. What they give is not taken back.
    Those of them that are `later` than this one still override it.
    """
    by_id = by_picture_id(saved_pictures(dataset))
    pictures = list(by_id.values())
    given, giving, rest, overriding = (
        picture_annotations(filter(None, tables), list(by_id))
        for tables in ([before], [after], others, later)
    )
    from_paths = path_labels([picture.path for picture in pictures])
    latest = _latest_changes(dataset)
    changes, nothing = PictureChanges(stage, dataset, user), Annotation()
    for number in sorted(given.keys() | giving.keys()):
        picture, (_, smoke, split) = pictures[number], from_paths[number]
        source, label, replaced = latest.get(picture.pk, ("", "", ""))
        by_table = source == LabelSource.TABLE and label == picture.label
        earlier = Annotation(
            label=replaced if by_table else picture.label, smoke=smoke, split=split
        )
        base = _without(
            picture, given.get(number, nothing), rest.get(number, nothing).over(earlier)
        )
        annotation = overriding.get(number, nothing).over(giving.get(number, nothing))
        changes.add(picture, annotation, base=base, keep_label=source == LabelSource.PERSON)
    table = after or before
    return (after.skipped() if after else []) + changes.stage(table.name if table else "")


def _without(picture: Picture, given: Annotation, otherwise: Annotation) -> Annotation:
    """The picture as it is, but with `otherwise` on each point that it still has from `given`."""
    now = present_annotation(picture)
    if given.label == now.label and not picture.labelled_by_id:
        now = replace(now, label=otherwise.label)
    if given.split and given.split == now.split:
        now = replace(now, split=otherwise.split)
    if (given.smoke is not None or given.removes_smoke) and given.smoke == now.smoke:
        now = replace(now, smoke=otherwise.smoke)
    if given.boxes is not None:
        return replace(now, boxes=otherwise.boxes or ())
    ruled_out_boxes = given.label == PictureLabel.NON_FIRE or given.smoke is False
    return replace(now, boxes=otherwise.boxes) if ruled_out_boxes else now


def _latest_changes(dataset: Dataset) -> dict[int, tuple[str, str, str]]:
    """The source, the label and the replaced label of each picture's latest change that stands."""
    changes = LabelChange.objects.filter(picture__dataset=dataset, undone=False)
    standing = changes.exclude(source=LabelSource.UNDO).order_by("pk")
    rows = standing.values_list("picture", "source", "label", "replaced")
    return {picture: (source, label, old) for picture, source, label, old in rows.iterator()}
