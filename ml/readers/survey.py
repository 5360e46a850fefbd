"""What a heap of files holds. Both an import and `flameweb inspect` begin here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from pathlib import Path, PurePosixPath

from ml.errors import InputError
from ml.fire.examples import Label, Split
from ml.progress import Progress, Report, divide, silent, within
from ml.readers.folders import Folders
from ml.readers.images import fingerprint, read_image
from ml.readers.kinds import Kind, kind_of
from ml.readers.label_tables import FileIndex, LabelRow, image_label, read_label_rows
from ml.readers.sources import Skipped, Source, unpack
from ml.readers.start_time import start_in_name
from ml.readers.video import Tick, Video, VideoInfo

STAGE = "Reading the files"

Describe = Callable[[Video, Tick], VideoInfo]
"""Measures a video. An import does more with the frames while it has them."""


@dataclass(kw_only=True)
class Found:
    source: Source
    place: str = ""
    """Its path, under the name of its zip: fire.zip is a folder named "fire"."""
    label: Label | None = None
    split: Split | None = None


@dataclass(kw_only=True)
class FoundVideo(Found):
    info: VideoInfo
    start: datetime | None


@dataclass(kw_only=True)
class FoundImage(Found):
    fingerprint: int


@dataclass
class Survey:
    zone: tzinfo
    keep: Callable[[Path], Path] = lambda path: path
    """Given a file that may not last, such as a member of a zip, returns one that does."""
    videos: list[FoundVideo] = field(default_factory=list)
    images: list[FoundImage] = field(default_factory=list)
    logs: list[Source] = field(default_factory=list)
    label_tables: list[tuple[str, list[LabelRow]]] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def read(
        self,
        sources: Sequence[Source],
        progress: Report = silent,
        describe: Describe = Video.describe,
    ) -> "Survey":
        sizes = [float(source.path.stat().st_size) for source in sources]
        for source, report in zip(sources, divide(progress, sizes), strict=True):
            with self.skipping(source.name):
                kind = kind_of(source.path, source.name)
                if kind is Kind.ARCHIVE:
                    self._read_archive(source, report, describe, alone=len(sources) == 1)
                else:
                    self._take(source, kind, source.name, report, describe)
        found = [*self.images, *self.videos]
        folders = Folders(each.place for each in found)
        for each in found:
            each.label, each.split = folders.label(each.place), folders.split(each.place)
        return self

    @contextmanager
    def skipping(self, name: str) -> Iterator[None]:
        """List a file that cannot be used, and go on with the rest."""
        try:
            yield
        except InputError as error:
            self.skipped.append(Skipped(name, str(error)))

    def image_labels(self, names: Sequence[str]) -> dict[int, tuple[Label, Split | None]]:
        """What the tables of labels say about images of these names, by their place in `names`."""
        labels: dict[int, tuple[Label, Split | None]] = {}
        index = FileIndex(names if self.label_tables else [])
        for table, rows in self.label_tables:
            with self.skipping(table):
                found = [(index.find(row.file), image_label(row), row) for row in rows]
                labels |= {number: label for number, label, _ in found if number is not None}
                if strays := [row for number, _, row in found if number is None]:
                    raise strays[0].fault(
                        f'there is no image "{strays[0].file}". Rows passed over for that reason: '
                        f"{len(strays):,}."
                    )
        return labels

    def _read_archive(
        self, archive: Source, report: Report, describe: Describe, *, alone: bool
    ) -> None:
        """Beside other files, members are named under their zip, so that no two names clash."""
        folder = PurePosixPath(archive.name).with_suffix("")
        for member, done in unpack(archive.path):
            if isinstance(member, Skipped):
                self.skipped.append(member)
                continue
            place = f"{folder}/{member.name}"
            name = member.name if alone else place
            with self.skipping(name):
                kind = kind_of(member.path, name)
                useful = kind in (Kind.VIDEO, Kind.IMAGE, Kind.TABLE)
                source = Source(name, self.keep(member.path) if useful else member.path)
                self._take(source, kind, place, within(report, done, done), describe)

    def _take(
        self, source: Source, kind: Kind, place: str, report: Report, describe: Describe
    ) -> None:
        report(Progress(STAGE, 0))
        if not source.path.stat().st_size:
            raise InputError("This file is empty.")
        match kind:
            case Kind.IMAGE:
                image = read_image(source.path, at_least=64)
                self.images.append(
                    FoundImage(source=source, place=place, fingerprint=fingerprint(image))
                )
            case Kind.VIDEO:
                info = describe(Video(source.path), lambda done: report(Progress(STAGE, done)))
                start = start_in_name(place, self.zone) or info.created
                if start and not start.tzinfo:
                    start = start.replace(tzinfo=self.zone)
                self.videos.append(FoundVideo(source=source, place=place, info=info, start=start))
            case Kind.TABLE if (rows := read_label_rows(source.path)) is not None:
                self.label_tables.append((source.name, rows))
            case Kind.TABLE:
                self.logs.append(source)
            case Kind.ARCHIVE:
                raise InputError("This is a zip inside a zip. Unpack it, and add it by itself.")
            case Kind.OTHER:
                raise InputError(
                    "This is not a video, image, table or zip that can be read. If it was cut "
                    "off while being copied or recorded, export it again."
                )
