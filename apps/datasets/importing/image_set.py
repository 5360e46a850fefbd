"""Importing scanned files into an image set, as pictures and their labels."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from django.core.files.storage import default_storage

from apps.accounts.models import User
from apps.datasets.importing.picture_changes import (
    PictureChanges,
    boxes_of,
    by_picture_id,
    picture_id,
    present_annotation,
    remove_contradicted_on_reveal,
    saved_pictures,
    update_on_reveal,
)
from apps.datasets.importing.recordings import earlier_video_info, recording_of
from apps.datasets.importing.table_previews import NO_LABELS
from apps.datasets.models import Dataset, LabelChange, LabelSource, Picture, StoredFile
from apps.datasets.storage.files import store_image
from apps.datasets.storage.staging import StagedWrite
from ml.fire.data.near_duplicates import duplicate_groups
from ml.progress import Report
from ml.readers.file_matching import FileId
from ml.readers.file_scan import FileScan
from ml.readers.frames import Frame, one_a_second
from ml.readers.image_labels import Annotation
from ml.readers.images import fingerprint
from ml.readers.sources import Skipped
from ml.readers.video import ProgressHook, Video, VideoInfo

Sample = tuple[float, StoredFile, int]
"""The offset, the file and the fingerprint of the first frame of a second."""


@dataclass
class ImageImport:
    dataset: Dataset
    scan: FileScan
    stored: dict[Path, StoredFile]
    user: User | None
    _samples: dict[Path, list[Sample]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.scan.earlier_images = self._earlier_images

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
        self._old = saved_pictures(self.dataset)
        found = {picture_id(p): (p, label) for p, label in (*self._images(), *self._frames())}
        for picture in self._old:
            found.pop(picture_id(picture), None)
        self._new = list(found.values())
        scan.skipped += [Skipped(table.name, NO_LABELS) for table in scan.logs]
        self._regrouped = _number_groups(self._old, [picture for picture, _ in self._new])

    def save(self, stage: StagedWrite) -> None:
        """A table's label overrides a folder's, but never one that a person gave."""
        by_id = by_picture_id(self._old) | {picture_id(p): p for p, _ in self._new}
        pictures, listed = list(by_id.values()), self.scan.table_annotations(list(by_id))
        annotated = [(pictures[number], annotation) for number, annotation in listed.items()]
        changes = PictureChanges(stage, self.dataset, self.user)
        for picture, annotation in annotated:
            if picture.pk:
                changes.add(picture, annotation)
        new = [(picture, annotation) for picture, annotation in annotated if not picture.pk]
        self._stage_new(stage, new)
        stage.insert([box for pair in new for box in boxes_of(*pair)])
        remove_contradicted_on_reveal(stage, [picture.pk for picture, said in new if said.boxes])
        if self.scan.label_tables:
            self.scan.skipped += changes.stage(self.scan.label_tables[-1].name)
        for group, ids in self._regrouped.items():
            update_on_reveal(stage, ids, group=group)

    def _earlier_images(self) -> list[FileId]:
        images = self.dataset.pictures.filter(offset_s=None).values_list("path", "stored")
        return [FileId(*image) for image in images]

    def _stage_new(self, stage: StagedWrite, annotated: list[tuple[Picture, Annotation]]) -> None:
        new = [picture for picture, _ in self._new]
        stage.insert(list({id(p.recording): p.recording for p in new if p.recording}.values()))
        history = []
        for picture, label in self._new:
            history += self._label_unsaved(picture, label, LabelSource.FOLDER)
        for picture, annotation in annotated:
            result = annotation.over(present_annotation(picture))
            history += self._label_unsaved(picture, result.label or "", LabelSource.TABLE)
            picture.split, picture.smoke = result.split or "", result.smoke
        stage.insert(new)
        stage.insert(history)

    def _label_unsaved(
        self, picture: Picture, label: str, source: LabelSource
    ) -> list[LabelChange]:
        """Label a picture that is not saved yet."""
        replaced, picture.label = picture.label, label
        change = {"label": label, "replaced": replaced, "source": source, "author": self.user}
        return [LabelChange(picture=picture, **change)] if label != replaced else []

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
                    smoke=image.smoke,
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
                    smoke=video.smoke,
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


def _earlier_samples(video: StoredFile) -> list[Sample]:
    """The frames that an earlier import sampled from this video, if all are still in storage."""
    frames = Picture.objects.filter(recording__stored=video, dataset__kept_live=False)
    by_offset = {each.offset_s or 0: each for each in frames.select_related("stored")}
    if not all(default_storage.exists(str(each.stored.file)) for each in by_offset.values()):
        return []
    return [(at_s, each.stored, each.fingerprint) for at_s, each in sorted(by_offset.items())]
