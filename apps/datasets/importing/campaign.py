"""Importing scanned files into a campaign, as recordings, logs and span labels."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from apps.accounts.models import User
from apps.datasets.importing.named_tables import NamedTables
from apps.datasets.importing.recordings import earlier_video_info, recording_of
from apps.datasets.importing.table_files import TableFiles
from apps.datasets.importing.table_previews import describe_log
from apps.datasets.importing.table_spans import table_spans, without_repeats
from apps.datasets.models import CoalLog, Dataset, Recording, SpanLabel, StoredFile
from apps.datasets.models.tables import TIME_SETTINGS
from apps.datasets.storage.second_cache import CacheWarmer, second_cache
from apps.datasets.storage.staging import StagedWrite
from ml.burner.view import View
from ml.errors import naming_file
from ml.progress import Progress, Report
from ml.readers.file_scan import FileScan
from ml.readers.log.options import LogOptions
from ml.readers.sources import Skipped
from ml.readers.video import ProgressHook, Video, VideoInfo


@dataclass
class CampaignImport:
    dataset: Dataset
    scan: FileScan
    stored: dict[Path, StoredFile]
    tables: TableFiles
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
            self.named.apply_to(self.scan, self.tables.mapping_for_labels)
            self._options = replace(self._options, **self.named.options)
        self.scan.join_stills(progress, self.describe)
        self._recordings = self._new_recordings()
        self._logs = list(self._new_logs(progress))

    def save(self, stage: StagedWrite) -> None:
        stage.insert(self._recordings)
        stage.insert(self._logs)
        spans = self._new_spans() if self.scan.label_tables else []
        self.tables.describe_labels(self.scan)
        self.tables.save(stage)
        stage.insert(spans)

    def _new_spans(self) -> list[SpanLabel]:
        """A table that a command names must be usable. One in an upload is skipped if it is not."""
        recordings = [*self.dataset.recordings.all(), *self._recordings]
        spans = []
        for table in self.scan.label_tables:
            file, _ = self.tables.add(table.source)
            if not file.pk:
                file.time_settings = {name: getattr(self._options, name) for name in TIME_SETTINGS}
            with naming_file(table.name) if self.named else self.scan.skipping(table.name):
                spans += table_spans(table, file, recordings, author=self.user)
                table.require_a_usable_row()
                self.scan.skipped += table.skipped()
        return without_repeats(spans, self.dataset)

    def _new_logs(self, progress: Report) -> Iterator[CoalLog]:
        named = self.named
        for source in {self.stored[each.path]: each for each in self.scan.logs}.values():
            table, choices = self.tables.add(source, named.mapping if named else None)
            if table.log:
                continue
            progress(Progress("Reading the log", 1))
            options = replace(
                self._options, **choices.log_settings | (named.options if named else {})
            )
            log = CoalLog(dataset=self.dataset, name=source.name, stored=table.stored)
            log.tag, log.settings = (named and named.tag) or choices.tag, asdict(options)
            describe_log(table, log, guess_tag=not named)
            if log.tags or named:
                table.log = log
                yield log
            else:
                self.scan.skipped.append(Skipped(source.name, log.problem))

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
