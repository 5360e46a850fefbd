"""Converting each set of annotations to the rows of one plain table of labels."""

import csv
import posixpath
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from ml.labels import Split
from ml.readers.annotations.collection import Annotations, Format
from ml.readers.annotations.image_lookup import find_images, listed_path
from ml.readers.annotations.records import AnnotatedImage, Shape
from ml.readers.boxes import EDGES
from ml.readers.file_matching import FileId
from ml.readers.folder_labels import FolderLabels, split_in_file_name
from ml.readers.formula_guard import guarded
from ml.readers.label_tables import ORIGIN_HEADING
from ml.readers.label_values import NO_ANNOTATION_FILE
from ml.readers.sources import Skipped

_BOX_HEADINGS = (*EDGES, "image_width", "image_height")
_FILE_FOR_EACH_IMAGE = (Format.YOLO, Format.VOC, Format.LABELME)
_NUMBERED = (Format.YOLO, Format.BOX_LIST, Format.LABEL_LIST)
_WITHOUT_BOXES = (Format.CHOICES, Format.LABEL_LIST)

Located = list[tuple[AnnotatedImage, FileId]]
"""Each annotation with its image. One that was not found has a name, but no hash."""


@dataclass(frozen=True)
class ConvertedTable:
    name: str
    headings: Sequence[str]
    rows: Iterable[Sequence[object]]

    def write(self, path: Path) -> None:
        # The byte order mark settles the encoding, for spreadsheets too.
        with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(self.headings)
            writer.writerows(self.rows)


@dataclass
class Conversion:
    annotations: Annotations
    images: Sequence[FileId]
    earlier_images: Sequence[FileId]
    """Those of earlier uploads, which are tried for annotations that fit none of `images`."""
    other_files: Collection[str]
    """The files that are neither. One may be an image's annotations, in a form that is not read."""
    skipped: list[Skipped] = field(default_factory=list)

    @cached_property
    def listed_splits(self) -> dict[FileId, Split]:
        """An image in several lists gets the first of train, validation and test."""
        lists = self.annotations.companions.split_lists
        splits: dict[FileId, Split] = {}
        for split in reversed(Split):
            own = (name for name in lists if split_in_file_name(name) is split)
            paths = [listed_path(name, file) for name in own for file in lists[name]]
            for image in self._find(paths).values():
                if FolderLabels.split(image.name) is None:
                    splits[image] = split
        return splits

    def tables(self) -> Iterator[ConvertedTable]:
        for name, segments in self.annotations.segments.items():
            rows = ((guarded(file), *rest, name) for file, *rest in segments)
            yield ConvertedTable(name, ("file", "start_s", "end_s", "state", ORIGIN_HEADING), rows)
        for (folder, form), annotated in self.annotations.sets.items():
            located = self._locate(annotated, form)
            if form is Format.YOLO:
                located = self._with_backgrounds(self._without_stray_empty_files(located))
            if form in _NUMBERED:
                located = self._with_class_names(located)
            if not located:
                continue
            origins = {each.origin for each in annotated}
            whole = len(origins) == 1 and form not in _FILE_FOR_EACH_IMAGE
            name = origins.pop() if whole else posixpath.join(folder, f"{form} annotations")
            box = () if form in _WITHOUT_BOXES else _BOX_HEADINGS
            headings = ("file", "class", *box, "split", ORIGIN_HEADING, "sha256")
            yield ConvertedTable(name, headings, self._rows(located, form))

    def _find(self, paths: Iterable[str]) -> dict[str, FileId]:
        return find_images(paths, self.images, self.earlier_images)

    def _locate(self, annotated: list[AnnotatedImage], form: Format) -> Located:
        written = [listed_path(each.origin, each.file) if each.file else "" for each in annotated]
        if form not in _FILE_FOR_EACH_IMAGE:
            found = self._find(written)
            pairs = zip(annotated, written, strict=True)
            return [(each, found.get(path, FileId(each.file))) for each, path in pairs]
        # Files are often renamed in pairs, which leaves the name inside the annotation stale.
        own = [posixpath.splitext(each.origin)[0] for each in annotated]
        found = self._find(own)
        others = self._find(w for o, w in zip(own, written, strict=True) if w and o not in found)
        taken = set(found.values())
        others = {path: image for path, image in others.items() if image not in taken}
        return [
            (each, found.get(path) or others.get(other, FileId(path)))
            for each, path, other in zip(annotated, own, written, strict=True)
        ]

    def _without_stray_empty_files(self, located: Located) -> Located:
        kept = []
        for each, image in located:
            if each.shapes or image.sha256 or "labels" in each.origin.split("/"):
                kept.append((each, image))
            else:
                self.skipped.append(Skipped(each.origin, "This file is empty."))
        return kept

    def _with_backgrounds(self, located: Located) -> Located:
        """In a folder whose images have YOLO files, an image without one shows no objects."""
        folders = {posixpath.dirname(image.name) for _, image in located if image.sha256}
        covered = {image for _, image in located}
        lost = (image.name for _, image in located if not image.sha256)
        in_doubt = {*map(posixpath.basename, lost), *map(_stem, self.other_files)}
        background = AnnotatedImage("", "", [Shape(NO_ANNOTATION_FILE)])
        own_upload = not covered.isdisjoint(self.images)
        return located + [
            (background, image)
            for image in (self.images if own_upload else self.earlier_images)
            if posixpath.dirname(image.name) in folders
            if image not in covered and _stem(image.name) not in in_doubt
        ]

    def _with_class_names(self, located: Located) -> Located:
        classes_for = cache(self.annotations.companions.classes_for)
        named = []
        for each, image in located:
            classes = classes_for(posixpath.dirname(each.origin))
            shapes = [s._replace(label=classes.get(s.label, s.label)) for s in each.shapes]
            named.append((replace(each, shapes=shapes), image))
        return named

    def _rows(self, located: Located, form: Format) -> Iterator[list[object]]:
        for each, image in located:
            split = self.listed_splits.get(image)
            if form not in _FILE_FOR_EACH_IMAGE and not FolderLabels.split(image.name):
                split = split or split_in_file_name(each.origin)
            for label, edges in each.shapes or [Shape("")]:
                numbers = [round(n, 6) for n in (*edges, *(each.size or ()))] if edges else []
                box = [] if form in _WITHOUT_BOXES else [*numbers, *[""] * 6][:6]
                yield [guarded(image.name), label, *box, split, each.origin, image.sha256]


def _stem(name: str) -> str:
    return PurePosixPath(name).stem
