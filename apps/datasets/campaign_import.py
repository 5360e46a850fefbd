"""What a survey of files adds to a burner's campaign."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from apps.accounts.models import User
from apps.datasets.logs import examine
from apps.datasets.models import CoalLog, Dataset, LabelSource, Recording, SpanLabel, StoredFile
from apps.datasets.named_tables import NamedTables
from apps.datasets.recordings import already_measured, recording_of
from apps.datasets.seconds import Prefilling, second_cache
from apps.datasets.staging import Stage
from ml.burner.view import View
from ml.errors import InputError, about
from ml.progress import Progress, Report
from ml.readers import stills
from ml.readers.label_tables import FileIndex, LabelRow, StateLabel, state_labels
from ml.readers.log.options import LogOptions
from ml.readers.sources import Skipped, Source
from ml.readers.survey import FoundVideo, Survey
from ml.readers.video import Tick, Video, VideoInfo

FEWEST_STILLS = 5


@dataclass
class CampaignImport:
    dataset: Dataset
    survey: Survey
    stored: dict[Path, StoredFile]
    user: User | None
    named: NamedTables | None
    view: View | None
    """The one that the video is about to be classified under, if that is not its burner's."""
    _prefilling: Prefilling = field(default_factory=Prefilling)

    def describe(self, video: Video, tick: Tick = lambda _: None) -> VideoInfo:
        """One decoding both measures the video and reduces it to seconds."""
        assert self.dataset.burner is not None
        file, view = self.stored[video.path], self.view or self.dataset.burner.view
        return already_measured(file) or self._prefilling.describe(
            second_cache(video, file.pk, view), tick
        )

    def prepare(self, progress: Report) -> None:
        self._options = LogOptions(time_zone=str(self.survey.zone))
        if self.named:
            self.named.replace_those_of(self.survey)
            self._options = replace(self._options, **self.named.options)
        self._join_stills(progress)
        self._recordings = self._new_recordings()
        self._logs = list(self._new_logs(progress))

    def save(self, stage: Stage) -> None:
        stage.insert(self._recordings)
        stage.insert(self._logs)
        recordings = [*self.dataset.recordings.all(), *self._recordings]
        for name, rows in self.survey.label_tables:
            with about(name) if self.named else self.survey.skipping(name):
                stage.insert(self._spans(name, rows, recordings))

    def _new_logs(self, progress: Report) -> Iterator[CoalLog]:
        present = set(self.dataset.logs.values_list("stored", flat=True))
        for file, name in {self.stored[s.path]: s.name for s in self.survey.logs}.items():
            if file.pk in present:
                continue
            progress(Progress("Reading the log", 1))
            log = CoalLog(dataset=self.dataset, name=name, stored=file)
            log.tag, log.settings = self.named.tag if self.named else "", asdict(self._options)
            examine(log, guess_tag=not self.named)
            if log.tags or self.named:
                yield log
            else:
                self.survey.skipped.append(Skipped(name, log.problem))

    def _new_recordings(self) -> list[Recording]:
        """A copy of a recording would count its seconds twice."""
        present = list(self.dataset.recordings.all())
        known = len(present)
        for video in self.survey.videos:
            new = recording_of(video, self.dataset, self.stored[video.source.path])
            alike = (r for r in present if r.stored_id == new.stored_id)
            original = next((r for r in alike if r.start == new.start or r.name == new.name), None)
            if original is None:
                present.append(new)
            elif original.name != new.name:
                self.survey.skipped.append(Skipped(new.name, f"It is a copy of {original}."))
        return present[known:]

    def _join_stills(self, progress: Report) -> None:
        folders = defaultdict(list)
        for image in self.survey.images:
            folders[image.place.rpartition("/")[0]].append(image.source)
        for folder, sources in folders.items():
            if len(sources) < FEWEST_STILLS:
                reason = f"A recording needs at least {FEWEST_STILLS} stills in one folder."
                self.survey.skipped += [Skipped(source.name, reason) for source in sources]
                continue
            for reel in stills.reels(sources, self.survey.zone):
                with tempfile.NamedTemporaryFile() as scratch:
                    reel.write(Path(scratch.name), progress)
                    path = self.survey.keep(Path(scratch.name))
                rate = None if reel.start else stills.ASSUMED_RATE
                info = replace(self.describe(Video(path)), assumed_rate=rate)
                source = Source(folder or "stills", path)
                self.survey.videos.append(FoundVideo(source=source, info=info, start=reel.start))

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
            reason = f"Rows passed over, for naming a video or a time that is not here: {unused}."
            self.survey.skipped.append(Skipped(table, reason))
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
