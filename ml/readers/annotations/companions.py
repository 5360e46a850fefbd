"""The files that come with annotations: the names of classes, lists of splits, and notes."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ml.readers.annotations.documents import (
    MAX_ENTRIES,
    MAX_LIST_BYTES,
    MAX_YAML_BYTES,
    check_size,
    expecting,
    parse_yaml,
    read_text,
)
from ml.readers.annotations.records import name
from ml.readers.annotations.text_formats import lines_in
from ml.readers.file_matching import MEDIA_NAME
from ml.readers.folder_labels import set_folder, split_in_file_name
from ml.readers.sources import Source

_NOTES = re.compile(
    r"(readme|licen[cs]e|citation)(\.(dataset|roboflow))?(\.(txt|md|cff))?|notes\.json"
    r"|.*\.(cache|pbtxt)"
)
_NAME_LIST = re.compile(
    r".*\.(names|labels)|(_|predefined_)?(class(es)?|labels?|names)(_?(names|list))?\.txt"
)
_NUMBERED_NAME = re.compile(r"(\d+)[ :]+(\D.*)")
_CLASS_TABLE = re.compile(r".*(class|categor|label[-_ ]?(map|names)).*\.csv")
_CLASS_ROW = re.compile(r'"?(\d+)"?[,;] *"?([^\d,;"][^,;"]*)"?')

ClassNames = dict[str, str]
"""The name of each class, by its number."""


@dataclass
class Companions:
    files: set[str] = field(default_factory=set)
    split_lists: dict[str, list[str]] = field(default_factory=dict)
    """The images in each list of a split, by the list's name."""
    _classes: dict[str, list[ClassNames]] = field(default_factory=lambda: defaultdict(list))
    """By folder."""

    def add(self, source: Source, first_lines: list[str]) -> bool:
        """Read the file and return True, if it is a companion."""
        path = PurePosixPath(source.name.lower())
        names_files = any(MEDIA_NAME.search(word) for line in first_lines for word in line.split())
        if path.suffix in (".yaml", ".yml"):
            with expecting("YOLO"):
                self._add_classes(source, _yaml_classes(source))
        elif "imagesets" in path.parts and path.suffix == ".txt":
            # fire_train.txt has a second column, which repeats what the annotations say.
            if "_" not in path.stem:
                self.add_split_list(source, lines_in(read_text(source.path, MAX_LIST_BYTES)))
        elif _NAME_LIST.fullmatch(path.name) and not names_files and _one_column(first_lines):
            with expecting("YOLO"):
                self._add_classes(source, _listed_classes(source))
        elif _CLASS_TABLE.fullmatch(path.name) and _is_class_table(first_lines):
            lines = lines_in(read_text(source.path, MAX_YAML_BYTES))
            rows = filter(None, map(_CLASS_ROW.fullmatch, lines))
            self._add_classes(source, {row[1]: name(row[2]) for row in rows})
        elif not (_NOTES.fullmatch(path.name) or _is_darknet_settings(path, first_lines)):
            return False
        self.files.add(source.name)
        return True

    def add_split_list(self, source: Source, files: list[str]) -> None:
        self.files.add(source.name)
        if split_in_file_name(source.name):
            listed = sum(map(len, self.split_lists.values())) + len(files)
            check_size(listed, MAX_ENTRIES, "lines")
            self.split_lists[source.name] = files

    def classes_for(self, folder: str) -> ClassNames:
        """The names in the nearest folder above, or elsewhere in the same set, if they agree."""
        above = {each for each in self._classes if _holds(each, folder)}
        sets = {each: set_folder(f"{each}/_") for each in self._classes}
        nearest = max((top for top in sets.values() if _holds(top, folder)), key=len, default=None)
        own = {each for each, top in sets.items() if top == nearest}
        names = defaultdict(set)
        for classes in (found for each in (own & above or own) for found in self._classes[each]):
            for number, class_name in classes.items():
                names[number].add(class_name)
        agreed = (n for n in names if len({each.casefold() for each in names[n]}) == 1)
        return {number: min(names[number]) for number in agreed}

    def _add_classes(self, source: Source, classes: ClassNames) -> None:
        if classes:
            self._classes[posixpath.dirname(source.name)].append(classes)


def _holds(outer: str, folder: str) -> bool:
    return not outer or f"{folder}/".startswith(f"{outer}/")


def _is_darknet_settings(path: PurePosixPath, lines: list[str]) -> bool:
    return path.suffix == ".data" and any(line.startswith("classes") for line in lines)


def _is_class_table(lines: list[str]) -> bool:
    """Rows such as "0,fire" that count from 0 or 1 and name each class once, under any heading."""
    rows = [row for line in lines if (row := _CLASS_ROW.fullmatch(line))]
    numbers = [row[1] for row in rows]
    counted = any(numbers == [str(n + first) for n in range(len(rows))] for first in (0, 1))
    return counted and len({row[2] for row in rows}) == len(rows) >= max(2, len(lines) - 1)


def _one_column(lines: list[str]) -> bool:
    return not any(separator in line for line in lines for separator in ",;\t|")


def _yaml_classes(source: Source) -> ClassNames:
    document = parse_yaml(source.path)
    names = document.get("names") if isinstance(document, dict) else None
    if isinstance(names, list):
        names = dict(enumerate(names))
    return {name(n): name(each) for n, each in names.items()} if isinstance(names, dict) else {}


def _listed_classes(source: Source) -> ClassNames:
    """A class on each line, counted from 0 unless the lines have their own numbers."""
    lines = lines_in(read_text(source.path, MAX_YAML_BYTES))
    numbered = [match for line in lines if (match := _NUMBERED_NAME.fullmatch(line))]
    if len(numbered) == len(lines):
        return {match[1]: name(match[2]) for match in numbered}
    return {str(number): name(line) for number, line in enumerate(lines)}
