"""Importing scanned files into a campaign, as recordings, logs and span labels."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from apps.accounts.models import User
from apps.datasets.importing.coal_logs import summarise_log
from apps.datasets.importing.named_tables import NamedTables
from apps.datasets.importing.recordings import earlier_video_info, recording_of
from apps.datasets.models import CoalLog, Dataset, LabelSource, Recording, SpanLabel, StoredFile
from apps.datasets.storage.second_cache import CacheWarmer, second_cache
from apps.datasets.storage.staging import StagedWrite
from ml.burner.view import View
from ml.errors import InputError, naming_file
from ml.progress import Progress, Report
from ml.readers.file_scan import FileScan
from ml.readers.label_tables import FileIndex, LabelRow, StateLabel, state_labels
from ml.readers.log.options import LogOptions
from ml.readers.sources import Skipped
from ml.readers.video import ProgressHook, Video, VideoInfo


@dataclass
class CampaignImport:
    dataset: Dataset
    scan: FileScan
    stored: dict[Path, StoredFile]
    user: User | None
    named: NamedTables | None
    view: View | None
    """The view to cache the video's seconds for. None means the burner's own view."""
    _cache_warmer: CacheWarmer = field(default_factory=CacheWarmer)

    def describe(self, video: Video, on_progress: ProgressHook) -> VideoInfo:
        """Measure the video and cache its seconds, in one pass of decoding."""
        assert self.dataset.burner is not None
        file, view = self.stored[video.path], self.view or self.dataset.burner.view
        return earlier_video_info(file) or self._cache_warmer.describe(
            second_cache(video, file.pk, view), on_progress
        )

    def prepare(self, progress: Report) -> None:
        self._options = LogOptions(time_zone=str(self.scan.zone))
        if self.named:
            self.named.apply_to(self.scan)
            self._options = replace(self._options, **self.named.options)
        self.scan.join_stills(progress, self.describe)
        self._recordings = self._new_recordings()
        self._logs = list(self._new_logs(progress))

    def save(self, stage: StagedWrite) -> None:
        stage.insert(self._recordings)
        stage.insert(self._logs)
        recordings = [*self.dataset.recordings.all(), *self._recordings]
        for name, rows in self.scan.label_tables:
            with naming_file(name) if self.named else self.scan.skipping(name):
                stage.insert(self._spans(name, rows, recordings))

    def _new_logs(self, progress: Report) -> Iterator[CoalLog]:
        present = set(self.dataset.logs.values_list("stored", flat=True))
        for file, name in {self.stored[s.path]: s.name for s in self.scan.logs}.items():
            if file.pk in present:
                continue
            progress(Progress("Reading the log", 1))
            log = CoalLog(dataset=self.dataset, name=name, stored=file)
            log.tag, log.settings = self.named.tag if self.named else "", asdict(self._options)
            summarise_log(log, guess_tag=not self.named)
            if log.tags or self.named:
                yield log
            else:
                self.scan.skipped.append(Skipped(name, log.problem))

    def _new_recordings(self) -> list[Recording]:
        """The scanned videos, without copies: a copy would count the same seconds twice."""
        present = list(self.dataset.recordings.all())
        known = len(present)
        for video in self.scan.videos:
            new = recording_of(video, self.dataset, self.stored[video.source.path])
            alike = (r for r in present if r.stored_id == new.stored_id)
            original = next((r for r in alike if r.start == new.start or r.name == new.name), None)
            if original is None:
                present.append(new)
            elif original.name != new.name:
                self.scan.skipped.append(Skipped(new.name, f"It is a copy of {original}."))
        return present[known:]

    def _spans(
        self, table: str, rows: list[LabelRow], recordings: list[Recording]
    ) -> list[SpanLabel]:
        index = FileIndex(recording.name for recording in recordings)
        by_row = []
        for label in state_labels(rows, self._options):
            named = index.find(label.file)
            meant = [r for number, r in enumerate(recordings) if number == named or not label.file]
            by_row.append([span for r in meant if (span := self._span(label, r))])
        if not any(by_row):
            raise InputError("None of its rows names a video or a time of this campaign.")
        if unused := by_row.count([]):
            reason = f"Rows skipped, because their video or time is not in this campaign: {unused}."
            self.scan.skipped.append(Skipped(table, reason))
        return [span for spans in by_row for span in spans]

    def _span(self, label: StateLabel, recording: Recording) -> SpanLabel | None:
        """The part of a label that falls within a recording."""
        origin_s = 0.0
        if label.absolute:
            if recording.start is None:
                return None
            origin_s = recording.start.timestamp()
        span = SpanLabel(
            recording=recording,
            start_s=max(label.start_s - origin_s, 0),
            end_s=min(label.end_s - origin_s, recording.seconds),
            state=label.state,
            source=LabelSource.TABLE,
            author=self.user,
        )
        return span if span.start_s < span.end_s else None
