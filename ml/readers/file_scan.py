"""Sorting files into videos, images, logs and label tables, for imports and `flameweb inspect`."""

import posixpath
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from pathlib import Path

from ml.errors import InputError
from ml.hashing import sha256_of
from ml.labels import Label, Split
from ml.progress import Progress, Report, scale_progress, silent, split_progress
from ml.readers import stills
from ml.readers.annotations.collection import Annotations
from ml.readers.annotations.conversion import Conversion
from ml.readers.archives import NESTED_ARCHIVE, archive_folder, unpack
from ml.readers.class_names import class_named, table_class_named
from ml.readers.file_kinds import FileKind, kind_of, why_unreadable
from ml.readers.file_matching import FileId
from ml.readers.image_labels import Annotation, PictureId, picture_annotations
from ml.readers.images import fingerprint, read_image
from ml.readers.label_tables import LabelTable, read_label_table
from ml.readers.label_values import TableKind
from ml.readers.mapping import TableMapping
from ml.readers.masks import Masks, mask_notice
from ml.readers.path_labels import path_labels
from ml.readers.sources import Skipped, Source
from ml.readers.start_time import start_in_name
from ml.readers.video import ProgressHook, Video, VideoInfo

STAGE = "Reading the files"
MIN_STILLS = 5

Describe = Callable[[Video, ProgressHook], VideoInfo]
"""Measures a video. An import passes its own, which also processes the decoded frames."""


@dataclass(kw_only=True)
class FoundFile:
    source: Source
    place: str = ""
    """Its path, with an archive counted as a folder: a.jpg in fire.zip is at fire/a.jpg."""
    label: Label | None = None
    smoke: bool | None = None
    split: Split | None = None


@dataclass(kw_only=True)
class FoundVideo(FoundFile):
    info: VideoInfo
    start: datetime | None


@dataclass(kw_only=True)
class FoundImage(FoundFile):
    fingerprint: int
    sha256: str

    @property
    def file_id(self) -> FileId:
        return FileId(self.source.name, self.sha256)


@dataclass
class FileScan:
    zone: tzinfo
    keep: Callable[[Path], Path] = lambda path: path
    """Takes a temporary file, such as a member of a zip, and returns a path that persists."""
    name_pattern: str = ""
    """How the recorder writes a start time into a name, if a person has said so."""
    name_encoding: str = ""
    """That of the names in an archive, if a person has chosen one."""
    earlier_images: Callable[[], Sequence[FileId]] = tuple
    """The images that the dataset already has, which annotations may be for."""
    mapping_for: Callable[[Source], TableMapping] = lambda _: TableMapping()
    """The choices that a person has made for a table, or for an earlier one like it."""
    videos: list[FoundVideo] = field(default_factory=list)
    images: list[FoundImage] = field(default_factory=list)
    logs: list[Source] = field(default_factory=list)
    label_tables: list[LabelTable] = field(default_factory=list)
    """A later table overrides an earlier one."""
    skipped: list[Skipped] = field(default_factory=list)
    _annotations: Annotations = field(default_factory=Annotations)
    _masks: Masks = field(default_factory=Masks)

    def read(
        self,
        sources: Sequence[Source],
        progress: Report = silent,
        describe: Describe = Video.describe,
    ) -> "FileScan":
        sizes = [float(source.path.stat().st_size) for source in sources]
        for source, report in zip(sources, split_progress(progress, sizes), strict=True):
            with self.skipping(source.name):
                if self._annotations.add(source):
                    continue
                kind = kind_of(source.path, source.name)
                if kind is FileKind.ARCHIVE:
                    self._read_archive(source, report, describe, alone=len(sources) == 1)
                else:
                    self._add_file(source, kind, source.name, report, describe)
        earlier = self.earlier_images()
        self._leave_out_masks(earlier)
        found = [*self.images, *self.videos]
        for each, named in zip(found, path_labels([each.place for each in found]), strict=True):
            each.label, each.smoke, each.split = named
        self.label_tables = list(map(self._with_class_names, self.label_tables))
        self._convert_annotations(earlier)
        # An export is newer than any table that came with the files, and a table may correct a
        # tool's annotations.
        self.label_tables.sort(key=lambda table: (table.is_export, not table.converted))
        return self

    @property
    def table_names(self) -> list[str]:
        return [log.name for log in self.logs] + [table.name for table in self.label_tables]

    @contextmanager
    def skipping(self, name: str) -> Iterator[None]:
        """Record an InputError in the block as a skipped file, and carry on."""
        try:
            yield
        except InputError as error:
            self.skipped.append(Skipped(name, str(error)))

    def table_annotations(self, pictures: Sequence[PictureId]) -> dict[int, Annotation]:
        """What the tables say of each picture, by its place in `pictures`."""
        annotations = picture_annotations(self.label_tables, pictures)
        self.skipped += [notice for table in self.label_tables for notice in table.skipped()]
        return annotations

    def join_stills(self, progress: Report, describe: Describe) -> None:
        """Add a video for each folder of still images, as a burner's campaign needs."""
        folders = defaultdict(list)
        for image in self.images:
            folders[image.place.rpartition("/")[0]].append(image.source)
        for folder, sources in folders.items():
            if len(sources) < MIN_STILLS:
                reason = f"A recording needs at least {MIN_STILLS} stills in one folder."
                self.skipped += [Skipped(source.name, reason) for source in sources]
                continue
            for sequence in stills.still_sequences(sources, self.zone, self.name_pattern):
                with tempfile.NamedTemporaryFile() as scratch:
                    sequence.write(Path(scratch.name), progress)
                    path = self.keep(Path(scratch.name))
                rate = None if sequence.start else stills.ASSUMED_RATE
                info = replace(describe(Video(path), lambda _: None), assumed_rate=rate)
                source = Source(folder or "stills", path)
                self.videos.append(FoundVideo(source=source, info=info, start=sequence.start))

    def _leave_out_masks(self, earlier: Sequence[FileId]) -> None:
        names = [*(image.source.name for image in self.images), *(file.name for file in earlier)]
        if masks := self._masks.among(names):
            self.images = [image for image in self.images if image.source.name not in masks]
            self.skipped.append(mask_notice(masks))

    def _with_class_names(self, table: LabelTable) -> LabelTable:
        """Read a table's class numbers by a list of classes that came with it."""
        names = self._annotations.companions.classes_for(posixpath.dirname(table.name))
        known = {
            n: found.meaning.value
            for n, name in names.items()
            if (found := table_class_named(name))
        }
        listed = {
            column.name: known
            for column in table.label_columns
            if table.kind is not TableKind.FLAGS and known.keys() & column.meanings
            if not class_named(column.name)
        }
        if not listed:
            return table
        given = table.mapping.meanings
        meanings = {name: {**known, **given.get(name, {})} for name in listed}
        mapping = replace(table.mapping, meanings={**given, **meanings})
        table = read_label_table(table.source.path, table.name, mapping) or table
        table.class_meanings = listed
        return table

    def _convert_annotations(self, earlier: Sequence[FileId]) -> None:
        others = [*self.table_names, *(each.path for each in self.skipped)]
        images = [image.file_id for image in self.images]
        conversion = Conversion(self._annotations, images, earlier, others)
        for image in self.images:
            image.split = image.split or conversion.listed_splits.get(image.file_id)
        for table in conversion.tables():
            with self.skipping(table.name), tempfile.NamedTemporaryFile() as scratch:
                table.write(Path(scratch.name))
                self._add_table(Source(table.name, self.keep(Path(scratch.name))))
        self.skipped += conversion.skipped
        if not (self.images or self.videos or self.table_names):
            reason = "This file only describes a set. Add it together with the set's annotations."
            self.skipped += [
                Skipped(name, reason) for name in sorted(self._annotations.companions.files)
            ]
        self._annotations = Annotations()

    def _add_table(self, source: Source) -> None:
        if table := read_label_table(source.path, source.name, self.mapping_for(source)):
            self.label_tables.append(table)
        else:
            self.logs.append(source)

    def _read_archive(
        self, archive: Source, report: Report, describe: Describe, *, alone: bool
    ) -> None:
        """Unless the archive is `alone`, its name prefixes its members' to avoid clashes."""
        folder = archive_folder(archive.name)
        for member, done in unpack(archive.path, self.name_encoding, name=archive.name):
            if isinstance(member, Skipped):
                self.skipped.append(member)
                continue
            place = f"{folder}/{member.name}"
            name = member.name if alone else place
            with self.skipping(name):
                if self._annotations.add(Source(name, member.path)):
                    continue
                kind = kind_of(member.path, name)
                useful = kind in (FileKind.VIDEO, FileKind.IMAGE, FileKind.TABLE)
                source = Source(name, self.keep(member.path) if useful else member.path)
                self._add_file(source, kind, place, scale_progress(report, done, done), describe)

    def _add_file(
        self, source: Source, kind: FileKind, place: str, report: Report, describe: Describe
    ) -> None:
        report(Progress(STAGE, 0))
        if not source.path.stat().st_size:
            raise InputError("This file is empty.")
        match kind:
            case FileKind.IMAGE:
                self.images.append(
                    FoundImage(
                        source=source,
                        place=place,
                        fingerprint=fingerprint(read_image(source.path, at_least=64)),
                        sha256=sha256_of(source.path),
                    )
                )
                self._masks.examine(source, place)
            case FileKind.VIDEO:
                info = describe(Video(source.path), lambda done: report(Progress(STAGE, done)))
                start = start_in_name(place, self.zone, self.name_pattern) or info.created
                if start and not start.tzinfo:
                    start = start.replace(tzinfo=self.zone)
                self.videos.append(FoundVideo(source=source, place=place, info=info, start=start))
            case FileKind.TABLE:
                self._add_table(source)
            case FileKind.ARCHIVE:
                raise InputError(NESTED_ARCHIVE)
            case FileKind.OTHER:
                raise InputError(why_unreadable(source.path, source.name))
