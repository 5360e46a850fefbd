"""Inferring labels and splits from the names of an image set's folders."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import PurePosixPath
from typing import TypeVar

from ml.labels import Label, Split
from ml.readers.class_names import NON_FIRE, SUFFIX, class_named, letters

T = TypeVar("T")

_SPLITS = {
    Split.TRAIN: re.compile(rf"train(?:ing)?{SUFFIX}|训练集?"),
    Split.VALIDATION: re.compile(rf"(?:val|valid|validation|dev){SUFFIX}|验证集?"),
    Split.TEST: re.compile(rf"test(?:ing)?{SUFFIX}|测试集?"),
}
_LAYOUT_FOLDER = re.compile(
    r"(jpeg)?(images?|imgs?)|(yolo|voc|coco)?(labels?|annotations?|anns?|xmls?|txts?|jsons?)"
    r"|yolo|imagesets|main|cfg|obj(\w+data)?"
)


def label_named(name: str) -> Label | None:
    meaning = class_named(name)
    return Label(meaning.label) if meaning and meaning.label else None


@lru_cache(maxsize=1024)
def split_named(name: str) -> Split | None:
    return next((split for split, form in _SPLITS.items() if form.fullmatch(letters(name))), None)


def split_in_file_name(path: str) -> Split | None:
    """The split of a file such as train_list.txt or instances_val2017.json."""
    named = set(map(split_named, re.split(r"[\W_]+", PurePosixPath(path).stem))) - {None}
    return named.pop() if len(named) == 1 else None


def is_layout_folder(name: str) -> bool:
    """Whether a folder only sorts files by their kind, as images/ and Annotations/ do."""
    return bool(_LAYOUT_FOLDER.fullmatch(letters(name)))


def set_folder(path: str) -> str:
    """The top folder of the set that a file belongs to: a for a/train/labels/1.txt."""
    *folders, _ = path.split("/")
    while folders and any(f(folders[-1]) for f in (is_layout_folder, split_named, class_named)):
        folders.pop()
    return "/".join(folders)


class FolderLabels:
    """The labels and splits in a set's paths."""

    def __init__(self, paths: Iterable[str]) -> None:
        parents = {path.rpartition("/")[0] for path in paths}
        folders = {folder for parent in parents for folder in PurePosixPath(parent, "_").parents}
        classes = {folder: found for folder in folders if (found := class_named(folder.name))}
        # "smoke" or "fire_and_smoke" names the whole set if it holds other classes. The latter is
        # so common a title that it also needs another class beside it.
        mixed = _titles(classes)
        alone = len({found for folder, found in classes.items() if folder not in mixed}) == 1
        classes = {
            folder: found
            for folder, found in classes.items()
            if found.smoke is None or not (folder in mixed or (alone and found.label))
        }
        labels = {folder: Label(found.label) for folder, found in classes.items() if found.label}
        self.both_classes = len(set(labels.values())) == 2
        # A folder named "fire" that holds the other class names the whole set, and labels nothing.
        titles = _titles(labels)
        self._labels = {folder: label for folder, label in labels.items() if folder not in titles}
        self._has_non_fire = Label.NON_FIRE in labels.values()
        self._several_classes = len(set(classes.values())) > 1
        beside_smoke = {folder.parent for folder, found in classes.items() if found.smoke}
        self._smoke = {
            folder: bool(found.smoke)
            for folder, found in classes.items()
            if found.smoke is not None or (found == NON_FIRE and folder.parent in beside_smoke)
        }

    def label(self, path: str) -> Label | None:
        """The label of the nearest labelled folder above the file.

        If the set has no folder for "not fire", only the file's own folder counts:
        fire_data/forest/ may well hold no fire.
        """
        return _nearest(self._labels, path, inherit=self._has_non_fire)

    def smoke(self, path: str) -> bool | None:
        return _nearest(self._smoke, path, inherit=self._several_classes)

    @staticmethod
    def split(path: str) -> Split | None:
        return next(filter(None, map(split_named, reversed(path.split("/")[:-1]))), None)


def _titles(classes: Mapping[PurePosixPath, object]) -> set[PurePosixPath]:
    """The class folders that hold a folder of another class."""
    return {
        above
        for folder, found in classes.items()
        for above in folder.parents
        if classes.get(above, found) != found
    }


def _nearest(values: Mapping[PurePosixPath, T], path: str, *, inherit: bool) -> T | None:
    folders = PurePosixPath(path).parents[: None if inherit else 1] if values else ()
    return next((values[folder] for folder in folders if folder in values), None)
