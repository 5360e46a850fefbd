"""A run's seconds as rows, for CSV and for the API."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from itertools import groupby, islice
from typing import Any

from numpy.typing import NDArray

from apps.burner.campaigns import Campaign
from apps.burner.current_scores import with_current_scores
from apps.burner.models import Run, unpack
from apps.burner.training_data import learnt_by
from apps.core.csv_export import csv_lines
from apps.datasets.models import Recording
from apps.plant.models import Site
from ml.burner import table
from ml.burner.evaluation.ground_truth import labels_by_second
from ml.burner.evaluation.same_footage import as_flags


class SecondRows:
    """Counts and slices like a query set, and unpacks only the blocks that are asked for."""

    def __init__(self, run: Run, zone: tzinfo = UTC) -> None:
        self._run, self._zone = with_current_scores(run), zone

    def __len__(self) -> int:
        return int(sum(self._run.seconds.values()))

    def __getitem__(self, part: slice) -> list[dict[str, Any]]:
        rows = (row for stretch in self.starting_at(part.start) for row in stretch.rows())
        return list(islice(rows, part.stop - part.start))

    def starting_at(self, skipped: int = 0) -> Iterator[table.Stretch]:
        run = self._run
        large = ("minutes", "lanes", "predictions", "reference")
        campaign, learnt = Campaign.of(run), learnt_by(run.version)
        numbers = {recording.pk: number for number, recording in enumerate(campaign.recordings)}
        blocks = run.blocks.select_related("recording").defer(*large)
        ends_s = {block.recording_id: block.offset_s + block.length_s for block in blocks}

        @lru_cache(maxsize=1)
        def marks_of(recording: int) -> dict[str, NDArray[Any]]:
            owner, end_s = numbers[recording], ends_s[recording]
            return {
                "people": labels_by_second(campaign.spans[owner], end_s),
                "trained_on": learnt.covers(campaign.places[owner], end_s),
                "repeated": as_flags(campaign.repeated[owner], end_s),
            }

        for block in blocks:
            if skipped < block.length_s:
                part = slice(block.offset_s + skipped, block.offset_s + block.length_s)
                yield from table.stretches(
                    unpack(block.predictions)[skipped:],
                    unpack(block.reference)[skipped:],
                    **{name: marks[part] for name, marks in marks_of(block.recording_id).items()},
                    source=block.recording.file_name,
                    start=block.recording.start,
                    first_offset_s=part.start,
                    zone=self._zone,
                    decoding=run.decoding,
                )
                del block.predictions, block.reference
            skipped = max(skipped - block.length_s, 0)


def time_of(recording: Recording, offset_s: float) -> datetime | None:
    return recording.start and recording.start + timedelta(seconds=offset_s)


def as_csv(run: Run) -> Iterator[str]:
    """Times are the site's, each with its offset from UTC."""
    return _csv_text(SecondRows(run, Site.current().zone).starting_at())


def _csv_text(stretches: Iterable[table.Stretch]) -> Iterator[str]:
    """The line of a stretch is formatted once, and repeated with each time and offset."""
    yield (heading := "".join(csv_lines(table.COLUMNS, ())))
    for repeats, group in groupby(stretches, key=lambda stretch: stretch.length_s > 1):
        if not repeats:
            text = csv_lines(table.COLUMNS, (stretch.row for stretch in group))
            yield next(text).removeprefix(heading)
            yield from text
            continue
        for stretch in group:
            at = table.COLUMNS.index("offset_s")
            source = _csv_line(table.COLUMNS[:at], stretch.row | {"time": None}).removesuffix(
                "\r\n"
            )
            rest = _csv_line(table.COLUMNS[at + 1 :], stretch.row)
            seconds = zip(stretch.times(), stretch.offsets_s, strict=True)
            yield "".join([f"{time or ''}{source},{offset_s},{rest}" for time, offset_s in seconds])


def _csv_line(columns: Sequence[str], row: dict[str, Any]) -> str:
    heading = "".join(csv_lines(columns, ()))
    return "".join(csv_lines(columns, [row])).removeprefix(heading)
