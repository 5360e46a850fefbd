"""The labels, splits and boxes that a table gives to images, and to frames of video."""

import posixpath
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ml.errors import InputError
from ml.labels import UNCLEAR, Label, Split
from ml.readers.boxes import WrittenBox, read_box
from ml.readers.class_names import ClassMeaning
from ml.readers.file_matching import FileId, FileMatches
from ml.readers.folder_labels import FolderLabels, split_named
from ml.readers.label_tables import LabelRow, LabelTable
from ml.readers.label_values import NO_ANNOTATION_FILE, TableKind
from ml.readers.log.options import DecimalMark
from ml.readers.mapping import Meaning

MAX_OFFSET_ERROR_S = 0.05
"""A spreadsheet may have rounded a frame's offset to a tenth of a second."""
_FIRE, _NON_FIRE = Label.FIRE.value, Label.NON_FIRE.value


class PictureId(NamedTuple):
    file: FileId
    """The image, or the video that the frame comes from."""
    offset_s: float | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Annotation:
    """What is said of one picture. None means that nothing is said on that point."""

    label: str | None = None
    """A Label, UNCLEAR, or empty where the label is to be removed."""
    assumed: bool = False
    """Whether it only follows from a lack of boxes, and so gives way to any other label."""
    split: Split | None = None
    smoke: bool | None = None
    removes_smoke: bool = False
    """Whether the smoke label is to be removed."""
    boxes: tuple[tuple[Meaning, WrittenBox], ...] | None = None

    def over(self, earlier: "Annotation") -> "Annotation":
        """This annotation, with an earlier one for the points that it leaves open."""
        label = earlier if self.label is None or (self.assumed and earlier.label) else self
        # An image with no annotation file says nothing against what another table found in it.
        unseen = self.assumed and self.boxes is None and earlier.smoke is not None
        smoke = earlier if (self.smoke is None and not self.removes_smoke) or unseen else self
        return Annotation(
            label=label.label,
            assumed=label.assumed,
            split=self.split or earlier.split,
            smoke=smoke.smoke,
            removes_smoke=smoke.removes_smoke,
            boxes=earlier.boxes if self.boxes is None else self.boxes,
        )


def picture_annotations(
    tables: Iterable[LabelTable], pictures: Sequence[PictureId]
) -> dict[int, Annotation]:
    """What the tables say of each picture, by its place in `pictures`. The later table counts."""
    found: dict[int, Annotation] = {}
    for table in tables:
        finder = _PictureFinder(table, pictures)
        groups = defaultdict(list)
        for row in table.rows:
            with table.skipping(row):
                groups[finder.index_of(row)].append(row)
        if any(column.guessed_numbers for column in table.label_columns):
            folders = FolderLabels(picture.file.name for picture in pictures)
            labels = {number: folders.label(pictures[number].file.name) for number in groups}
            table.check_numbers([(row, labels[n]) for n, rows in groups.items() for row in rows])
        reader = AnnotationReader(table)
        for number, rows in groups.items():
            if annotation := reader.read(rows):
                found[number] = annotation.over(found.get(number, Annotation()))
    return found


class AnnotationReader:
    """Combines the rows that a table has for one picture."""

    def __init__(self, table: LabelTable) -> None:
        self._table = table
        used = [m for column in table.label_columns for m in column.meanings.values() if m]
        self._labels = {meaning.label for meaning in used}
        # Those who drew only smoke, or only people, were not looking for fire.
        named = any(column.meanings for column in table.label_columns)
        self._only_other_classes = named and _FIRE not in self._labels
        # Where smoke has its own column, an empty cell in it means that nobody has said.
        own_column = table.kind is TableKind.CLASSES and len(table.label_columns) > 1
        self._has_smoke_class = any(meaning.smoke for meaning in used) and not own_column

    def read(self, rows: Sequence[LabelRow]) -> Annotation | None:
        table, read = self._table, {}
        for row in rows:
            with table.skipping(row):
                if row.split and not split_named(row.split):
                    raise InputError(
                        f'"{row.split}" is not a split. Use train, validation or test.'
                    )
                found = self._object(row) if table.kind is TableKind.BOXES else self._class(row)
                read[row.line] = replace(found, split=split_named(row.split))
        if not read:
            return None
        merged = Annotation()
        for each in read.values():
            merged = each.over(merged)
        if any(each.smoke for each in read.values()):
            merged = replace(merged, smoke=True, removes_smoke=False)
        if table.kind is TableKind.BOXES:
            return self._objects(merged, list(read.values()), complete=len(read) == len(rows))
        labels = {n: e.label for n, e in read.items() if e.label is not None and not e.assumed}
        return merged if not labels or table.agree(labels, "image") else None

    def _known(self, row: LabelRow) -> list[ClassMeaning]:
        meanings = self._table.meanings(row)
        known = [m for m in meanings if m and m.label in (None, "", UNCLEAR, _FIRE, _NON_FIRE)]
        # No other class that is ticked can undo a fire.
        settled = self._table.kind is TableKind.FLAGS and any(m.label == _FIRE for m in known)
        if len(known) < len(meanings) and not settled:
            raise self._table.unknown_label(row)
        return known

    def _class(self, row: LabelRow) -> Annotation:
        meanings = self._known(row)
        labels = {meaning.label for meaning in meanings} - {None}
        if len(labels) > 1:
            raise InputError("its columns give different labels. Correct one of them.")
        label = labels.pop() if labels else None
        if any(meaning.removes_smoke for meaning in meanings):
            return Annotation(label=label, removes_smoke=True)
        smoke = max((m.smoke for m in meanings if m.smoke is not None), default=None)
        if smoke is None and label == _NON_FIRE and self._has_smoke_class:
            smoke = False
        if label is None and _FIRE in self._labels:
            if self._table.kind is TableKind.FLAGS:
                # With nothing ticked, not even a class for no fire, nobody has looked at it.
                answered = all(row.labels) and (smoke or _NON_FIRE not in self._labels)
                return Annotation(label=_NON_FIRE if answered else None, smoke=smoke)
            if smoke and len(row.labels) == 1:  # it was chosen instead of fire
                return Annotation(label=_NON_FIRE, assumed=True, smoke=True)
        return Annotation(label=label, smoke=smoke)

    def _object(self, row: LabelRow) -> Annotation:
        meanings = self._known(row)
        box = read_box(dict(zip(self._table.box_parts, row.box, strict=True)))
        if box and box.edges.has_area and not meanings:
            raise InputError("its box has no class. Fill it in.")
        label = min((m.label for m in meanings if m.label is not None), default=None)
        if NO_ANNOTATION_FILE in row.labels:
            return Annotation(label=label, assumed=True)
        smoke = any(meaning.smoke for meaning in meanings)
        shown = {Meaning.FIRE: label == _FIRE, Meaning.SMOKE: smoke}
        boxes = [(name, box) for name in shown if shown[name] and box and box.edges.has_area]
        return Annotation(label=label, smoke=smoke or None, boxes=tuple(boxes))

    def _objects(
        self, merged: Annotation, objects: Sequence[Annotation], *, complete: bool
    ) -> Annotation:
        """`complete` is false if a row could not be read. That object may be fire, or smoke."""
        clear = False if complete and self._has_smoke_class else None
        if all(each.assumed for each in objects):
            return replace(merged, smoke=clear if merged.label == _NON_FIRE else None)
        labels = {each.label for each in objects}
        label = _FIRE if _FIRE in labels else None
        if complete and not label:
            label = next((each for each in (UNCLEAR, "") if each in labels), _NON_FIRE)
        return Annotation(
            label=label,
            assumed=label == _NON_FIRE and label not in labels and self._only_other_classes,
            split=merged.split,
            smoke=merged.smoke or clear,
            boxes=tuple(dict.fromkeys(box for each in objects for box in each.boxes or ())),
        )


class _PictureFinder:
    """A row with an offset names a frame of a video, and any other row names an image."""

    def __init__(self, table: LabelTable, pictures: Sequence[PictureId]) -> None:
        self._table, self._pictures, rows = table, pictures, table.rows
        images: dict[FileId, int] = {}
        videos: dict[FileId, list[tuple[float, int]]] = defaultdict(list)
        for number, (file, offset_s) in enumerate(pictures):
            if offset_s is None:
                images[file] = number
            else:
                videos[file].append((offset_s, number))
        self._names = {file.name for file in images}
        entries = (self._entry(row) for row in rows if not row.offset)
        self._images = FileMatches(entries, list(images), "image")
        self._videos = FileMatches((r.file_id for r in rows if r.offset), list(videos), "video")
        self._image_numbers = list(images.values())
        self._frames = [sorted(frames) for frames in videos.values()]

    def index_of(self, row: LabelRow) -> int:
        if not row.offset:
            return self._image_of(row)
        frames = self._frames[self._videos.index_of(row.file_id)]
        # Offsets are exported to the millisecond, so 1,001 is most likely just over a second.
        offset_s = self._table.seconds(row.offset, if_in_doubt=DecimalMark.COMMA)
        later = bisect_left(frames, (offset_s,))
        neighbours = frames[max(later - 1, 0) : later + 1]
        nearest_s, number = min(neighbours, key=lambda frame: abs(frame[0] - offset_s))
        if round(abs(nearest_s - offset_s), 3) > MAX_OFFSET_ERROR_S:
            raise InputError(
                f'the set has no frame of "{row.file}" at {row.offset} s. Give the time of one '
                f"that it has, such as {nearest_s}."
            )
        return number

    def _entry(self, row: LabelRow) -> FileId:
        """A path that leads to an image from the table's own folder means that image."""
        if self._table.converted or row.sha256 or row.labelled_at:
            return row.file_id
        folder = posixpath.dirname(self._table.name)
        beside = posixpath.normpath(posixpath.join(folder, row.file.replace("\\", "/")))
        return FileId(beside) if folder and beside in self._names else row.file_id

    def _image_of(self, row: LabelRow) -> int:
        number = self._image_numbers[self._images.index_of(self._entry(row))]
        if row.origin:
            name = self._pictures[number].file.name
            own, other = FolderLabels.split(row.origin), FolderLabels.split(name)
            # Sets often number each split's images from 0.
            if own and other and own != other:
                raise InputError(f'its image is missing, and "{name}" belongs to another split.')
        return number
