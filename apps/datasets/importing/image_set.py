"""Importing scanned files into an image set, as pictures and their labels."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path

from django.core.files.storage import default_storage
from django.db.models import Q

from apps.accounts.models import User
from apps.core.batching import ids_in
from apps.datasets.importing.recordings import earlier_video_info, recording_of
from apps.datasets.labels.editing import stage_labels
from apps.datasets.models import Dataset, LabelChange, LabelSource, Picture, StoredFile
from apps.datasets.storage.files import store_image
from apps.datasets.storage.staging import StagedWrite
from ml.fire.data.near_duplicates import duplicate_groups
from ml.labels import Split
from ml.progress import Report
from ml.readers.file_matching import FileId
from ml.readers.file_scan import FileScan
from ml.readers.frames import Frame, one_a_second
from ml.readers.image_labels import PictureId
from ml.readers.images import fingerprint
from ml.readers.sources import Skipped
from ml.readers.video import ProgressHook, Video, VideoInfo

Sample = tuple[float, StoredFile, int]
"""The offset, the file and the fingerprint of the first frame of a second."""
TableLabel = tuple[Picture, str, Split | None]
"""A picture, with the label and the split that a table gives it."""


@dataclass
class ImageImport:
    dataset: Dataset
    scan: FileScan
    stored: dict[Path, StoredFile]
    user: User | None
    _samples: dict[Path, list[Sample]] = field(default_factory=dict)

    def describe(self, video: Video, on_progress: ProgressHook) -> VideoInfo:
        """Measure the video and store one frame a second, so that a label keeps its exact frame."""

        def sample(frames: Iterator[Frame]) -> None:
            images = ((frame.offset_s, frame.image()) for frame in one_a_second(frames))
            self._samples[video.path] = [
                (round(offset_s, 3), store_image(image), fingerprint(image))
                for offset_s, image in images
            ]

        file = self.stored[video.path]
        if (info := earlier_video_info(file)) and (samples := _earlier_samples(file)):
            self._samples[video.path] = samples
            return info
        return video.describe(on_progress, sample)

    def prepare(self, progress: Report) -> None:
        scan = self.scan
        self._old = list(self.dataset.pictures.select_related("recording"))
        found = {_picture_id(p): (p, label) for p, label in (*self._images(), *self._frames())}
        for picture in self._old:
            found.pop(_picture_id(picture), None)
        self._new = list(found.values())
        reason = "A table of labels needs a column of file names and a column of labels."
        scan.skipped += [Skipped(table.name, reason) for table in scan.logs]
        self._regrouped = _number_groups(self._old, [picture for picture, _ in self._new])

    def save(self, stage: StagedWrite) -> None:
        """A table's label overrides a folder's, but never one that a person gave."""
        table_labels = self._table_labels()
        self._stage_changes(stage, [row for row in table_labels if row[0].pk])
        self._stage_new(stage, [row for row in table_labels if not row[0].pk])
        for group, ids in self._regrouped.items():
            stage.on_reveal(partial(_update, ids_in(ids), group=group))

    def _table_labels(self) -> list[TableLabel]:
        # A camera can keep one frame twice. Tables then mean the copy that has a label.
        old = sorted(self._old, key=lambda picture: bool(picture.label))
        by_id = {_picture_id(p): p for p in (*old, *(picture for picture, _ in self._new))}
        pictures, listed = list(by_id.values()), self.scan.table_labels(list(by_id))
        return [(pictures[number], label, split) for number, (label, split) in listed.items()]

    def _stage_new(self, stage: StagedWrite, table_labels: list[TableLabel]) -> None:
        new = [picture for picture, _ in self._new]
        stage.insert(list({id(p.recording): p.recording for p in new if p.recording}.values()))
        history = []
        for picture, label in self._new:
            history += self._label_unsaved(picture, label, LabelSource.FOLDER)
        for picture, label, split in table_labels:
            history += self._label_unsaved(picture, label, LabelSource.TABLE)
            picture.split = split or picture.split
        stage.insert(new)
        stage.insert(history)

    def _label_unsaved(
        self, picture: Picture, label: str, source: LabelSource
    ) -> list[LabelChange]:
        """Label a picture that is not saved yet."""
        replaced, picture.label = picture.label, label
        change = {"label": label, "replaced": replaced, "source": source, "author": self.user}
        return [LabelChange(picture=picture, **change)] if label != replaced else []

    def _stage_changes(self, stage: StagedWrite, table_labels: list[TableLabel]) -> None:
        """Apply a table's labels and splits to the pictures that the set already had."""
        changes, overruled = defaultdict(list), 0
        for picture, label, split in table_labels:
            new_label = label if label != picture.label else None
            if picture.labelled_by_id and label != picture.label:
                new_label = None
                overruled += 1
            new_split = split if split != picture.split else None
            changes[new_label, new_split].append(picture.pk)
        for (new_label, split), ids in changes.items():
            moved = {"split": str(split)} if split else {}
            if new_label is not None:
                stage_labels(
                    stage, ids, new_label, author=self.user, source=LabelSource.TABLE, **moved
                )
            elif moved:
                stage.on_reveal(partial(_update, ids_in(ids), **moved))
        if overruled:
            reason = (
                f"Rows skipped, because a person has already labelled the image: {overruled:,}."
            )
            self.scan.skipped.append(Skipped(self.scan.label_tables[-1].name, reason))

    def _images(self) -> list[tuple[Picture, str]]:
        return [
            (
                Picture(
                    dataset=self.dataset,
                    path=image.source.name,
                    source=image.source.name.rpartition("/")[0],
                    stored=self.stored[image.source.path],
                    fingerprint=image.fingerprint,
                    split=image.split or "",
                ),
                image.label or "",
            )
            for image in self.scan.images
        ]

    def _frames(self) -> Iterator[tuple[Picture, str]]:
        for video in self.scan.videos:
            recording = recording_of(video, self.dataset, self.stored[video.source.path])
            for offset_s, stored, its_fingerprint in self._samples[video.source.path]:
                picture = Picture(
                    dataset=self.dataset,
                    path=video.source.name,
                    source=video.source.name,
                    stored=stored,
                    recording=recording,
                    offset_s=offset_s,
                    fingerprint=its_fingerprint,
                    split=video.split or "",
                )
                yield picture, video.label or ""


def _number_groups(old: list[Picture], new: list[Picture]) -> dict[int, list[int]]:
    """Number the groups of near-duplicates, keeping the numbers that existing groups have.

    A new picture can merge two groups. Return the ids of the old pictures that must then change
    group, keyed by their new group.
    """
    everything = [*old, *new]
    found = duplicate_groups([p.fingerprint for p in everything], [""] * len(everything)).tolist()
    numbers: dict[int, int] = {}
    unused, joining = count(max((p.group for p in old), default=-1) + 1), defaultdict(list)
    for picture, group in zip(everything, found, strict=True):
        if group not in numbers:
            numbers[group] = picture.group if picture.pk else next(unused)
        if picture.pk and picture.group != numbers[group]:
            joining[numbers[group]].append(picture.pk)
        picture.group = numbers[group]
    return joining


def _update(which: Q, **fields: object) -> None:
    Picture._base_manager.filter(which).update(**fields)


def _earlier_samples(video: StoredFile) -> list[Sample]:
    """The frames that an earlier import sampled from this video, if all are still in storage."""
    frames = Picture.objects.filter(recording__stored=video, dataset__kept_live=False)
    by_offset = {each.offset_s or 0: each for each in frames.select_related("stored")}
    if not all(default_storage.exists(str(each.stored.file)) for each in by_offset.values()):
        return []
    return [(at_s, each.stored, each.fingerprint) for at_s, each in sorted(by_offset.items())]


def _picture_id(picture: Picture) -> PictureId:
    """What a table names a picture by, and what shows that a file was uploaded before."""
    original = picture.recording or picture
    return PictureId(FileId(picture.path, original.stored_id), picture.offset_s)
