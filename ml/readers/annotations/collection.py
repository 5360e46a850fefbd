"""Recognising annotation files among an upload's others, and gathering them into sets."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path, PurePosixPath
from typing import Any

from ml.errors import InputError
from ml.readers.annotations import json_formats, label_studio, text_formats, via, xml_formats
from ml.readers.annotations.companions import Companions
from ml.readers.annotations.documents import (
    MAX_ENTRIES,
    MAX_LIST_BYTES,
    check_size,
    expecting,
    parse_json,
    parse_xml,
    read_text,
)
from ml.readers.annotations.records import AnnotatedImage, Segment
from ml.readers.folder_labels import set_folder, split_in_file_name
from ml.readers.sources import Source

HEAD_BYTES = 8192
_SUFFIXES = {
    *("", ".txt", ".lst", ".list", ".csv", ".json", ".xml", ".yaml", ".yml"),
    *(".names", ".labels", ".data", ".pbtxt", ".cache", ".md", ".cff"),
}
_OBJECT = re.compile(r"\w+( +-?[\d.,]+){3}")
_XML_ROOT = re.compile(r"<annotations?[\s>/]")


class Format(StrEnum):
    YOLO = "YOLO"
    VOC = "Pascal VOC"
    LABELME = "LabelMe"
    COCO = "COCO"
    CREATE_ML = "CreateML"
    CVAT = "CVAT"
    REGIONS = "Label Studio regions"
    CHOICES = "Label Studio choices"
    BOX_LIST = "Listed boxes"
    LABEL_LIST = "Listed labels"


@dataclass
class Annotations:
    """Each file is parsed as it is added, so the members of an archive need not be kept."""

    sets: dict[tuple[str, Format], list[AnnotatedImage]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """By top folder and format."""
    segments: dict[str, list[Segment]] = field(default_factory=dict)
    """By the name of their file."""
    companions: Companions = field(default_factory=Companions)
    _shapes: int = 0

    def add(self, source: Source) -> bool:
        """Read the file and return True, if it holds annotations or is a companion of some."""
        path = PurePosixPath(source.name.lower())
        if path.suffix not in _SUFFIXES:
            return False
        if (head := _head(source.path)) is None:
            return path.suffix == ".cache"
        lines = text_formats.lines_in(head)[:20]
        if self.companions.add(source, lines):
            return True
        match path.suffix:
            case ".json" if head.startswith(("{", "[")):
                self._add_json(source, parse_json(read_text(source.path)))
            case ".xml" if _XML_ROOT.search(head):
                self._add_xml(source)
            case ".csv" if via.is_via_csv(head):
                with expecting("VIA"):
                    self.segments[source.name] = via.read_via_csv(_short_text(source))
            case ".csv" if label_studio.is_label_studio_csv(head):
                self._add_label_studio(source, label_studio.csv_tasks(_short_text(source)))
            case ".txt" | ".lst" | ".list":
                with expecting("text"):
                    return self._add_text(source, lines)
            case _:
                return False
        return True

    def _add(self, source: Source, form: Format, images: list[AnnotatedImage]) -> None:
        shapes = self._shapes + sum(len(image.shapes) or 1 for image in images)
        check_size(shapes, MAX_ENTRIES, "boxes")
        self._shapes = shapes
        self.sets[set_folder(source.name), form] += images

    def _add_json(self, source: Source, document: Any) -> None:
        if json_formats.is_coco(document):
            with expecting(Format.COCO):
                self._add(source, Format.COCO, json_formats.read_coco(document, source.name))
        elif json_formats.is_labelme(document):
            with expecting(Format.LABELME):
                self._add(
                    source, Format.LABELME, [json_formats.read_labelme(document, source.name)]
                )
        elif label_studio.is_label_studio(document):
            self._add_label_studio(source, document)
        elif json_formats.is_create_ml(document):
            with expecting(Format.CREATE_ML):
                images = json_formats.read_create_ml(document, source.name)
            self._add(source, Format.CREATE_ML, images)
        elif via.is_via_project(document):
            with expecting("VIA"):
                self.segments[source.name] = via.read_via_project(document)
        else:
            raise InputError(
                "This JSON file holds no annotations that can be read. Export them as COCO, "
                "CreateML, LabelMe, Label Studio or VIA, or save its data as CSV."
            )

    def _add_label_studio(self, source: Source, document: Any) -> None:
        with expecting("Label Studio"):
            images, has_regions = label_studio.read_label_studio(document, source.name)
        if not images:
            raise InputError("No task in this Label Studio file is annotated. Export it again.")
        self._add(source, Format.REGIONS if has_regions else Format.CHOICES, images)

    def _add_xml(self, source: Source) -> None:
        root = parse_xml(_short_text(source))
        if root.tag == "annotations":
            with expecting(Format.CVAT):
                self._add(source, Format.CVAT, xml_formats.read_cvat(root, source.name))
        else:
            with expecting(Format.VOC):
                self._add(source, Format.VOC, [xml_formats.read_voc(root, source.name)])

    def _add_text(self, source: Source, lines: list[str]) -> bool:
        if text_formats.is_list(lines):
            self._add_list(source)
        elif not lines or _is_yolo(source.name, lines[0]):
            self._add(
                source, Format.YOLO, [text_formats.read_yolo(_short_text(source), source.name)]
            )
        elif split_in_file_name(source.name) and all(re.fullmatch(r"[-\w./]+", x) for x in lines):
            self.companions.add_split_list(source, text_formats.lines_in(_short_text(source)))
        else:
            return False
        return True

    def _add_list(self, source: Source) -> None:
        images = text_formats.read_list(_short_text(source), source.name)
        if not (shapes := [shape for image in images for shape in image.shapes]):
            self.companions.add_split_list(source, [image.file for image in images])
        else:
            self._add(source, Format.BOX_LIST if shapes[0].edges else Format.LABEL_LIST, images)


def _is_yolo(name: str, first_line: str) -> bool:
    """A faulty file in labels/ counts too, so that it is reported as such and not as a log."""
    among_labels = "labels" in name.lower().split("/")[:-1]
    return text_formats.is_yolo_line(first_line) or (
        among_labels and bool(_OBJECT.match(first_line))
    )


def _short_text(source: Source) -> str:
    return read_text(source.path, MAX_LIST_BYTES)


def _head(path: Path) -> str | None:
    """The first lines, well enough to recognise a format. None if the file is not text."""
    with path.open("rb") as file:
        start = file.read(HEAD_BYTES)
    wide = start.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = start.decode("utf-16" if wide else "utf-8-sig", errors="replace").lstrip()
    if len(start) == HEAD_BYTES:
        text = text.rpartition("\n" if "\n" in text else " ")[0] or text
    return None if "\0" in text else text
