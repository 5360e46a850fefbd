"""A run's seconds as rows, for CSV and for the API."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import islice
from typing import Any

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
        return list(islice(self.starting_at(part.start), part.stop - part.start))

    def starting_at(self, skipped: int = 0) -> Iterator[dict[str, Any]]:
        run = self._run
        large = ("minutes", "lanes", "predictions", "reference")
        campaign, learnt = Campaign.of(run), learnt_by(run.version)
        numbers = {recording.pk: number for number, recording in enumerate(campaign.recordings)}
        for block in run.blocks.select_related("recording").defer(*large):
            if skipped < block.length_s:
                owner, first_s, end_s = (
                    numbers[block.recording_id],
                    block.offset_s + skipped,
                    block.offset_s + block.length_s,
                )
                yield from table.rows(
                    unpack(block.predictions)[skipped:],
                    unpack(block.reference)[skipped:],
                    people=labels_by_second(campaign.spans[owner], end_s)[first_s:],
                    trained_on=learnt.covers(campaign.places[owner], end_s)[first_s:],
                    repeated=as_flags(campaign.repeated[owner], end_s)[first_s:],
                    source=block.recording.file_name,
                    start=block.recording.start,
                    first_offset_s=first_s,
                    zone=self._zone,
                    decoding=run.decoding,
                )
                del block.predictions, block.reference
            skipped = max(skipped - block.length_s, 0)


def time_of(recording: Recording, offset_s: float) -> datetime | None:
    return recording.start and recording.start + timedelta(seconds=offset_s)


def as_csv(run: Run) -> Iterator[str]:
    """Times are the site's, each with its offset from UTC."""
    return csv_lines(table.COLUMNS, SecondRows(run, Site.current().zone).starting_at())
