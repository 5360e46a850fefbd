"""What a survey of files adds to an image set."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from django.core.files.storage import default_storage

from apps.accounts.models import User
from apps.datasets.labels import label_pictures
from apps.datasets.models import Dataset, LabelSource, Picture, Recording, StoredFile
from apps.datasets.recordings import already_measured, recording_of
from apps.datasets.storage import store_image
from ml.fire.duplicates import duplicate_groups
from ml.progress import Report
from ml.readers.frames import Frame, one_a_second
from ml.readers.images import fingerprint
from ml.readers.sources import Skipped
from ml.readers.survey import Survey
from ml.readers.video import Tick, Video, VideoInfo

Sample = tuple[float, StoredFile, int]
"""The offset, the file and the fingerprint of the first frame of a second."""


@dataclass
class ImageImport:
    dataset: Dataset
    survey: Survey
    stored: dict[Path, StoredFile]
    user: User | None
    _samples: dict[Path, list[Sample]] = field(default_factory=dict)

    def describe(self, video: Video, tick: Tick) -> VideoInfo:
        """Each sample is stored, so that its label stays with exactly that picture."""

        def sample(frames: Iterator[Frame]) -> None:
            images = ((frame.offset_s, frame.image()) for frame in one_a_second(frames))
            self._samples[video.path] = [
                (round(offset_s, 3), store_image(image), fingerprint(image))
                for offset_s, image in images
            ]

        file = self.stored[video.path]
        if (info := already_measured(file)) and (samples := _earlier_samples(file)):
            self._samples[video.path] = samples
            return info
        return video.describe(tick, sample)

    def prepare(self, progress: Report) -> None:
        survey = self.survey
        self._old = list(self.dataset.pictures.all())
        found = {_identity(p): (p, label) for p, label in (*self._images(), *self._frames())}
        for picture in self._old:
            found.pop(_identity(picture), None)
        self._new = list(found.values())
        reason = "It has no columns for a file's name and its label."
        survey.skipped += [Skipped(table.name, reason) for table in survey.logs]
        everything = [*self._old, *(picture for picture, _ in self._new)]
        groups = duplicate_groups([p.fingerprint for p in everything], [""] * len(everything))
        for picture, group in zip(everything, groups.tolist(), strict=True):
            picture.group = group

    def save(self) -> None:
        new = [picture for picture, _ in self._new]
        Recording.objects.bulk_create(
            {id(p.recording): p.recording for p in new if p.recording}.values()
        )
        Picture.objects.bulk_create(new, batch_size=2000)
        Picture.objects.bulk_update(self._old, ["group"], batch_size=500)
        self._label([(p.pk, label) for p, label in self._new if label], LabelSource.FOLDER)
        self._apply_tables([picture for picture in (*self._old, *new) if picture.offset_s is None])

    def _apply_tables(self, stills: list[Picture]) -> None:
        """A table outranks the folders, but not a label that a person gave."""
        listed = self.survey.image_labels([picture.path for picture in stills])
        by_hand = self.dataset.pictures.exclude(labelled_by=None)
        settled = dict(by_hand.values_list("pk", "label"))
        labels, moved, overruled = [], [], 0
        for number, (label, split) in listed.items():
            picture = stills[number]
            if picture.pk in settled:
                overruled += settled[picture.pk] != label
            elif picture.label != label:
                labels.append((picture.pk, str(label)))
            if split and split != picture.split:
                picture.split = split
                moved.append(picture)
        self._label(labels, LabelSource.TABLE)
        Picture.objects.bulk_update(moved, ["split"], batch_size=500)
        if overruled:
            reason = f"Rows passed over, because a person has labelled the image: {overruled:,}."
            self.survey.skipped.append(Skipped(self.survey.label_tables[0][0], reason))

    def _label(self, labelled: list[tuple[int, str]], source: LabelSource) -> None:
        ids = defaultdict(list)
        for pk, label in labelled:
            ids[label].append(pk)
        for label, members in ids.items():
            label_pictures(members, label, author=self.user, source=source)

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
            for image in self.survey.images
        ]

    def _frames(self) -> Iterator[tuple[Picture, str]]:
        for video in self.survey.videos:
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


def _earlier_samples(video: StoredFile) -> list[Sample]:
    """Those of another import of it, unless any has been lost from storage."""
    frames = Picture.objects.filter(recording__stored=video, dataset__kept_live=False)
    by_offset = {each.offset_s or 0: each for each in frames.select_related("stored")}
    if not all(default_storage.exists(str(each.stored.file)) for each in by_offset.values()):
        return []
    return [(at_s, each.stored, each.fingerprint) for at_s, each in sorted(by_offset.items())]


def _identity(picture: Picture) -> tuple[str, str, float | None]:
    """The same file, sent again, adds nothing."""
    return picture.path, picture.stored_id, picture.offset_s
