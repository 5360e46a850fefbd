"""What the paths of a set's images say, through their folders and through the files' own names."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from ml.labels import Label, Split
from ml.readers.class_names import NO, ClassMeaning, class_named
from ml.readers.folder_labels import FolderLabels, set_folder

MIN_CLASS_SHARE = 0.02
"""A stray normal.jpg does not make a class of the title in a thousand other names."""
_NOT_THE_CLASS = re.compile(
    r"_[a-z]{3,4}\.rf\.[0-9a-f]+$"  # Roboflow's suffix
    rf"|(?<![a-z])(?!{NO}\d|pos|neg)([a-z]{{1,3}}(?=\d)|(img|image|frame|photo|pic)(?![a-z]))"
)


class PathLabel(NamedTuple):
    label: Label | None
    smoke: bool | None
    split: Split | None


def path_labels(paths: Sequence[str]) -> list[PathLabel]:
    """A folder's class comes before the one in a file's name."""
    folders = FolderLabels(paths)
    named = _classes_in_names(paths)
    found = []
    for path in paths:
        label, smoke = folders.label(path), folders.smoke(path)
        own = named.get(path, ClassMeaning())
        if label is None and smoke is None:
            label, smoke = Label(own.label) if own.label else None, own.smoke
        elif not folders.both_classes and own.label not in (None, label):
            label = None  # the folder may only carry the set's title
        found.append(PathLabel(label, smoke, folders.split(path)))
    return found


def _classes_in_names(paths: Sequence[str]) -> dict[str, ClassMeaning]:
    """Names count only in a set where they give several classes. One alone may be its title."""
    sets: dict[str, dict[str, ClassMeaning]] = defaultdict(dict)
    for path in paths:
        if found := class_named(_NOT_THE_CLASS.sub("", PurePosixPath(path).stem.lower())):
            sets[set_folder(path)][path] = found
    named: dict[str, ClassMeaning] = {}
    for classes in sets.values():
        others = len(classes) - max(Counter(classes.values()).values())
        if others >= MIN_CLASS_SHARE * len(classes):
            named |= classes
    return named
