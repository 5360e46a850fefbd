"""What a survey of files adds to an image set."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from apps.accounts.models import User
from apps.datasets.labels import label_pictures
from apps.datasets.models import Dataset, LabelSource, Picture, Recording, StoredFile
from apps.datasets.recordings import recording_of
from apps.datasets.storage import store_image
from ml.fire.duplicates import duplicate_groups
from ml.progress import Progress, Report
from ml.readers.folders import Folders
from ml.readers.images import fingerprint
from ml.readers.sources import Skipped
from ml.readers.survey import Survey


@dataclass
class ImageImport:
    dataset: Dataset
    survey: Survey
    stored: dict[Path, StoredFile]
    user: User | None

    def prepare(self, progress: Report) -> None:
        survey = self.survey
        self._old = list(self.dataset.pictures.all())
        present = {(picture.path, picture.stored_id) for picture in self._old}
        found = [*self._images(), *self._frames(progress)]
        self._new = [(p, label) for p, label in found if (p.path, p.stored_id) not in present]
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
        stills = [picture for picture in (*self._old, *new) if picture.offset_s is None]
        listed = self.survey.image_labels([picture.path for picture in stills])
        for number, (_, split) in listed.items():
            stills[number].split = split or stills[number].split
        Picture.objects.bulk_create(new, batch_size=2000)
        Picture.objects.bulk_update(self._old, ["group", "split"], batch_size=500)
        self._label([(picture, label) for picture, label in self._new if label], LabelSource.FOLDER)
        self._label([(stills[n], label) for n, (label, _) in listed.items()], LabelSource.TABLE)

    def _label(self, labelled: list[tuple[Picture, str]], source: LabelSource) -> None:
        ids = defaultdict(list)
        for picture, label in labelled:
            ids[label].append(picture.pk)
        for label, members in ids.items():
            label_pictures(members, label, author=self.user, source=source)

    def _images(self) -> list[tuple[Picture, str]]:
        return [
            (
                Picture(
                    dataset=self.dataset,
                    path=image.source.name,
                    stored=self.stored[image.source.path],
                    fingerprint=image.fingerprint,
                    split=image.split or "",
                ),
                image.label or "",
            )
            for image in self.survey.images
        ]

    def _frames(self, progress: Report) -> list[tuple[Picture, str]]:
        """One frame a second. Each is stored, so that its label stays with exactly that picture."""
        videos = self.survey.videos
        folders = Folders(video.source.name for video in videos)
        frames = []
        for done, video in enumerate(videos):
            name = video.source.name
            recording = recording_of(video, self.dataset, self.stored[video.source.path])
            for frame in recording.video.samples():
                share = (done + frame.offset_s / recording.duration_s) / len(videos)
                progress(Progress("Sampling video frames", share))
                image = frame.image()
                picture = Picture(
                    dataset=self.dataset,
                    path=name,
                    stored=store_image(image),
                    recording=recording,
                    offset_s=round(frame.offset_s, 3),
                    fingerprint=fingerprint(image),
                    split=folders.split(name) or "",
                )
                frames.append((picture, folders.label(name) or ""))
        return frames
