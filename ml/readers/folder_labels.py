"""Inferring labels and splits from the names of an image set's folders."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from ml.labels import Label, Split

_OPTIONAL_SUFFIX = r"(?:images?|imgs?|photos?|pics?|pictures?|frames?|samples?|data|set|class)?"
_FIRE = r"(?:forest|wild)?(?:fires?|flames?)"
_LABELS = {
    Label.FIRE: re.compile(rf"(?:with|has)?{_FIRE}{_OPTIONAL_SUFFIX}|positives?|pos"),
    Label.NON_FIRE: re.compile(
        rf"(?:(?:no|non|not|without){_FIRE}|normal|neutral){_OPTIONAL_SUFFIX}|negatives?|neg"
    ),
}
_SPLITS = {
    Split.TRAIN: re.compile(rf"train(?:ing)?{_OPTIONAL_SUFFIX}"),
    Split.VALIDATION: re.compile(rf"(?:val|valid|validation|dev){_OPTIONAL_SUFFIX}"),
    Split.TEST: re.compile(rf"test(?:ing)?{_OPTIONAL_SUFFIX}"),
}


def label_named(name: str) -> Label | None:
    return next((label for label, form in _LABELS.items() if form.fullmatch(letters(name))), None)


def split_named(name: str) -> Split | None:
    return next((split for split, form in _SPLITS.items() if form.fullmatch(letters(name))), None)


def letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.lower()))


class FolderLabels:
    """The labels and splits in a set's paths."""

    def __init__(self, paths: Iterable[str]) -> None:
        folders = {folder for path in paths for folder in PurePosixPath(path).parents}
        labels = {folder: label for folder in folders if (label := label_named(folder.name))}
        self._both_classes = len(set(labels.values())) == 2
        # A folder named "fire" that holds the other class names the whole set, and labels nothing.
        titles = {
            above
            for folder, label in labels.items()
            for above in folder.parents
            if labels.get(above, label) != label
        }
        self._labels = {folder: label for folder, label in labels.items() if folder not in titles}

    def label(self, path: str) -> Label | None:
        """The label of the nearest labelled folder above the file.

        If the set has folders of only one class, only the file's own folder counts:
        fire_data/forest/ may well hold no fire.
        """
        folders = PurePosixPath(path).parents[: None if self._both_classes else 1]
        return next(filter(None, map(self._labels.get, folders)), None)

    @staticmethod
    def split(path: str) -> Split | None:
        named = (split_named(folder.name) for folder in PurePosixPath(path).parents)
        return next(filter(None, named), None)
