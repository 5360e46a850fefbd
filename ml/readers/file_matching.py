"""Finding the files that a table names, by their content and by the ends of their paths."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from ml.errors import InputError
from ml.readers.formula_guard import unguarded

Parts = tuple[str, ...]

VIDEO_EXTENSION = r"\.(?:mp4|m4v|mov|avi|mkv|mpe?g|m?ts|asf|wmv|flv|dav|mxf|webm|h26[45]|mjpe?g)"
IMAGE_EXTENSION = r"\.(?:jpe?g|jfif|png|webp|tiff?|bmp|gif|hei[cf]|avif)"
MEDIA_NAME = re.compile(rf"(?:{IMAGE_EXTENSION}|{VIDEO_EXTENSION})\s*$", re.IGNORECASE)
_UPLOAD_PREFIX = re.compile(r"(?:^|.*[/\\])([0-9a-f]{8})(?:-|__)(?=[^/\\]+$)")
"""Label Studio puts eight random hexadecimal digits before the name of each uploaded file."""


class FileId(NamedTuple):
    name: str
    sha256: str = ""
    """The hash of its content. A table need not give it."""


class _Match(NamedTuple):
    number: int
    closeness: tuple[int, ...]
    abbreviated: bool = False
    """Whether the table gives only the end of the file's path, as a person may in some rows."""


class FileMatches:
    """Which of `files` each of a table's `entries` means. `noun` names a file in messages.

    The entries are matched together, so that the rows of a file that is missing do not fall to
    another file of the same name.
    """

    def __init__(self, entries: Iterable[FileId], files: Sequence[FileId], noun: str) -> None:
        self._files, self._noun = files, noun
        self._numbers: dict[FileId, int] = {}
        self._failures: dict[FileId, str] = {}
        self._identical = {file: number for number, file in enumerate(files)}
        self._all = _Candidates(dict(enumerate(file.name for file in files)))
        distinct = set(entries)
        self._uploaded = any(map(_is_upload, (entry.name for entry in distinct)))
        self._entries_with = Counter(entry.sha256 for entry in distinct)
        claims: dict[int, dict[FileId, _Match]] = defaultdict(dict)
        for entry in distinct:
            try:
                match = self._closest(entry)
                claims[match.number][entry] = match
            except InputError as error:
                self._failures[entry] = str(error)
        for rivals in claims.values():
            self._settle(rivals)

    def index_of(self, entry: FileId) -> int:
        """Its place in `files`, or an InputError that says why it has none."""
        if entry in self._failures:
            raise InputError(self._failures[entry])
        return self._numbers[entry]

    def _closest(self, entry: FileId) -> _Match:
        name = unguarded(entry.name)
        if (number := self._identical.get(FileId(name, entry.sha256))) is not None:
            return _Match(number, (1,))
        candidates = self._by_content.get(entry.sha256) if entry.sha256 else self._all
        if candidates is None:
            raise InputError(self._missing(name))
        if entry.sha256 and len(candidates.names) == self._entries_with[entry.sha256] == 1:
            return _Match(next(iter(candidates.names)), ())  # no names need to be compared
        if not candidates.ending_like(name):
            name = entry.name  # its apostrophe may be a real one, which nobody guarded
        if not candidates.ending_like(name):
            name = self._original_name(name)
        alike = candidates.ending_like(name)
        if alike is None and not entry.sha256:
            raise InputError(self._missing(unguarded(name)))
        spelt = (alike or candidates).ending_exactly(name)
        if (number := (spelt or alike or candidates).outermost) is None:
            raise InputError(
                f'several {self._noun}s could be "{name}". Give its folder too, or export the '
                "labels again."
            )
        depths = [found.depth if found else 0 for found in (alike, spelt)]
        abbreviated = not entry.sha256 and depths[0] == len(_loose_parts(name))
        return _Match(number, (0, *depths), abbreviated)

    def _original_name(self, name: str) -> str:
        """The name of a file before a labelling tool made it a URL, or renamed it on upload."""
        path = unquote(name.partition("?d=")[2] or name.partition("?")[0])
        if self._uploaded and not self._all.ending_like(path):
            path = _UPLOAD_PREFIX.sub("", path)
            if not self._all.ending_like(path):
                path = self._by_upload_name.get(path, path)
        return path if self._all.ending_like(path) else name

    @cached_property
    def _by_upload_name(self) -> dict[str, str]:
        """An upload turns spaces into underscores, and drops brackets and the like."""
        names = defaultdict(set)
        for file in self._files:
            last = file.name.rpartition("/")[2]
            uploaded = re.sub(r"[^-\w.]", "", last.replace(" ", "_"))
            names[uploaded].add(last)
            names[uploaded.rpartition(".")[0]].add(last)
        return {uploaded: found.pop() for uploaded, found in names.items() if len(found) == 1}

    def _settle(self, rivals: dict[FileId, _Match]) -> None:
        """Give a file to the one entry that is closest to it, and to any abbreviations."""
        best, *others = sorted((match.closeness for match in rivals.values()), reverse=True)
        for entry, match in rivals.items():
            if match.abbreviated or (match.closeness == best and others[:1] != [best]):
                self._numbers[entry] = match.number
            else:
                self._failures[entry] = (
                    f'there is no {self._noun} "{unguarded(entry.name)}", and another row may '
                    f'mean "{self._files[match.number].name}". Check its name and its folder.'
                )

    def _missing(self, name: str) -> str:
        if self._all.ending_like(name):
            return (
                f'the {self._noun} "{name}" has other content than the one that was labelled. '
                "To label it anyway, empty the row's sha256 cell or delete that column."
            )
        return f'there is no {self._noun} "{name}". Check the name, or add the file.'

    @cached_property
    def _by_content(self) -> dict[str, "_Candidates"]:
        names: dict[str, dict[int, str]] = defaultdict(dict)
        for number, file in enumerate(self._files):
            names[file.sha256][number] = file.name
        return {sha256: _Candidates(copies) for sha256, copies in names.items()}


class _Candidates:
    """Numbered paths whose last `depth` parts agree. Their indexes are built on first use."""

    def __init__(self, names: dict[int, str], depth: int = 0) -> None:
        self.names, self.depth = names, depth

    def ending_like(self, name: str) -> "_Candidates | None":
        """Those that share the longest ending with `name`, which may lack its extension."""
        return _longest_ending(self._loose_index, _loose_parts(name))

    def ending_exactly(self, name: str) -> "_Candidates | None":
        return _longest_ending(self._exact_index, tuple(name.split("/")))

    @cached_property
    def outermost(self) -> int | None:
        """The one whose folder holds all the others: top/a.jpg rather than top/old/a.jpg."""
        if len(self.names) == 1:
            return next(iter(self.names))
        (top, number), *others = sorted(
            (_loose_parts(name)[: -self.depth], number) for number, name in self.names.items()
        )
        inside = all(folder != top and folder[: len(top)] == top for folder, _ in others)
        return number if inside else None

    @cached_property
    def _loose_index(self) -> dict[Parts, "_Candidates"]:
        def paths() -> Iterator[tuple[int, Parts]]:
            for number, name in self.names.items():
                *folders, last = _loose_parts(name)
                yield number, (*folders, last)
                yield number, (*folders, last.rpartition(".")[0] or last)

        return self._by_ending(paths())

    @cached_property
    def _exact_index(self) -> dict[Parts, "_Candidates"]:
        return self._by_ending((n, tuple(name.split("/"))) for n, name in self.names.items())

    def _by_ending(self, paths: Iterable[tuple[int, Parts]]) -> dict[Parts, "_Candidates"]:
        endings: dict[Parts, dict[int, str]] = defaultdict(dict)
        for number, parts in paths:
            for start in range(len(parts)):
                endings[parts[start:]][number] = self.names[number]
        return {ending: _Candidates(names, len(ending)) for ending, names in endings.items()}


def _is_upload(name: str) -> bool:
    """Eight decimal digits are more likely a date, unless the folder is Label Studio's."""
    prefix = _UPLOAD_PREFIX.match(name)
    return bool(prefix and ("/upload/" in name or not prefix[1].isdigit()))


def _longest_ending(index: dict[Parts, _Candidates], parts: Parts) -> _Candidates | None:
    return next(filter(None, (index.get(parts[start:]) for start in range(len(parts)))), None)


def _loose_parts(name: str) -> Parts:
    """A path's parts, without the differences that people and other systems introduce."""
    parts = unicodedata.normalize("NFC", name).casefold().replace("\\", "/").split("/")
    return tuple(part.strip() for part in parts if part not in ("", ".")) or ("",)
