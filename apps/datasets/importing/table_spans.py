"""Placing the rows of a table of labels in a campaign's recordings."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from apps.accounts.models import User
from apps.datasets.importing.coal_logs import default_settings
from apps.datasets.labels.spans import spans_by_recording
from apps.datasets.models import Dataset, LabelSource, Recording, SpanLabel, TableFile
from ml.burner.evaluation.ground_truth import Span, labels_by_second
from ml.errors import InputError
from ml.readers.file_matching import FileId, FileMatches
from ml.readers.label_tables import LabelTable
from ml.readers.log.options import LogOptions
from ml.readers.span_labels import StateLabel, state_labels


def table_spans(
    table: LabelTable,
    file: TableFile,
    recordings: Sequence[Recording],
    *,
    author: User | None,
) -> list[SpanLabel]:
    """Unsaved labels for the table's rows. A row that labels nothing is recorded as skipped."""
    files = [FileId(recording.name, recording.stored_id) for recording in recordings]
    by_name = FileMatches((row.file_id for row in table.rows if row.file), files, "video")
    by_time = _RecordingsByTime(recordings)
    spans = []
    try:
        labels = state_labels(table, LogOptions(**default_settings() | file.time_settings))
    except InputError as error:
        table.ask(str(error))  # so that the table's page shows it
        raise
    for label in labels:
        with table.skipping(label.row):
            if label.row.file:
                meant = [recordings[by_name.index_of(label.row.file_id)]]
            else:
                meant = by_time.between(label.start_s, label.end_s)
            if not (own := [span for each in meant if (span := _span(label, each, author))]):
                raise InputError(
                    "its time lies outside the video. Check the time, its zone, and the start of "
                    "the recording."
                )
            _require_minutes_and_seconds(label, meant[0])
            spans += own
    for span in spans:
        span.table = file
    return spans


def without_repeats(spans: Sequence[SpanLabel], campaign: Dataset) -> list[SpanLabel]:
    """Leave out the labels of each recording in which they would change no second."""
    saved = spans_by_recording(campaign.pk)
    added = defaultdict(list)
    for span in spans:
        added[span.recording].append(Span(span.state, span.start_s, span.end_s))

    def changes(recording: Recording) -> bool:
        old = saved[recording.pk]
        before, after = (
            labels_by_second(each, recording.seconds) for each in (old, old + added[recording])
        )
        return not (old and np.array_equal(before, after))

    changed = set(filter(changes, added))
    return [span for span in spans if span.recording in changed]


class _RecordingsByTime:
    def __init__(self, recordings: Sequence[Recording]) -> None:
        timed = [(each.start.timestamp(), each) for each in recordings if each.start]
        timed.sort(key=lambda pair: pair[0])
        self._recordings = [each for _, each in timed]
        self._starts_s = [start_s for start_s, _ in timed]
        self._reached_s = list(accumulate((start_s + r.seconds for start_s, r in timed), max))

    def between(self, start_s: float, end_s: float) -> list[Recording]:
        """The recordings that may overlap a span of Unix time."""
        first = bisect_right(self._reached_s, start_s)
        return self._recordings[first : bisect_left(self._starts_s, end_s)]


def _require_minutes_and_seconds(label: StateLabel, recording: Recording) -> None:
    """A spreadsheet that saves a typed 1:30 as 01:30:00 has made it 60 times as long."""
    hours = re.fullmatch(r"\d+:\d\d:00", label.row.end) and not label.absolute
    if hours and label.end_s / 60 <= recording.seconds < label.end_s / 10:
        raise InputError(
            f"{label.row.end} is far past the end of the video. If a spreadsheet made it from "
            "minutes and seconds, write the times in seconds."
        )


def _span(label: StateLabel, recording: Recording, author: User | None) -> SpanLabel | None:
    """The part of a label that falls within a recording."""
    origin_s, scale = 0.0, 1.0
    if label.absolute:
        if recording.start is None:
            return None
        origin_s = recording.start.timestamp()
    elif label.frame_rate and recording.assumed_rate:
        # Keep the label on its frames, though this copy is timed at another frame rate.
        scale = label.frame_rate / (recording.frame_rate or recording.assumed_rate)
    start_s = max(label.start_s - origin_s, 0)
    end_s = min(label.end_s - origin_s, math.ceil(recording.duration_s / scale))
    if not start_s < end_s:
        return None
    return SpanLabel(
        recording=recording,
        start_s=start_s * scale,
        end_s=end_s * scale,
        state=label.state,
        source=LabelSource.TABLE,
        author=author,
    )
