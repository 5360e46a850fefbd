"""A run's seconds as rows, for CSV and for the API."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import islice
from typing import Any

from apps.burner.models import Run, unpack
from apps.datasets.models import Recording
from apps.datasets.spreadsheet import csv_lines
from apps.plant.models import Site
from ml.burner.states import UNLABELLED, Reason, State

COLUMNS = (
    "time",
    "source",
    "offset_s",
    "state",
    "p_stable",
    "p_semi_stable",
    "p_unstable",
    "quality",
    "reason",
    "flicker",
    "frequency_hz",
    "coal_rate",
    "log_state",
    "decoding",
)


class SecondRows:
    """Counts and slices like a query set, and unpacks only the blocks that are asked for."""

    def __init__(self, run: Run, zone: tzinfo = UTC) -> None:
        self._run, self._zone = run, zone

    def __len__(self) -> int:
        return int(sum(self._run.seconds.values()))

    def __getitem__(self, part: slice) -> list[dict[str, Any]]:
        return list(islice(self.starting_at(part.start), part.stop - part.start))

    def starting_at(self, skipped: int = 0) -> Iterator[dict[str, Any]]:
        run = self._run
        for block in run.blocks.select_related("recording").defer(
            "minutes", "lanes", "verdicts", "reference"
        ):
            if skipped < block.length_s:
                verdicts, reference = unpack(block.verdicts), unpack(block.reference)
                for second in range(skipped, block.length_s):
                    offset_s = block.offset_s + second
                    yield self._row(block.recording, offset_s, verdicts[second], reference[second])
                del block.verdicts, block.reference
            skipped = max(skipped - block.length_s, 0)

    def _row(
        self, recording: Recording, offset_s: int, verdict: Any, reference: Any
    ) -> dict[str, Any]:
        reason, time = Reason(verdict["reason"]), time_of(recording, offset_s)
        values = (
            time and time.astimezone(self._zone).isoformat(),
            recording.file_name,
            offset_s,
            State(verdict["state"]).slug,
            *(_number(p, 4) for p in verdict["probabilities"]),
            reason.quality,
            reason.text,
            *(
                None if reason is Reason.MISSING else _number(verdict[name], 2)
                for name in ("flicker", "frequency_hz")
            ),
            _number(reference["coal_rate"], 3),
            None if reference["from_log"] == UNLABELLED else State(reference["from_log"]).slug,
            self._run.decoding,
        )
        return dict(zip(COLUMNS, values, strict=True))


def time_of(recording: Recording, offset_s: float) -> datetime | None:
    return recording.start and recording.start + timedelta(seconds=offset_s)


def as_csv(run: Run) -> Iterator[str]:
    """Times are the site's, each with its offset from UTC."""
    return csv_lines(COLUMNS, SecondRows(run, Site.current().zone).starting_at())


def _number(value: Any, places: int) -> float | None:
    return None if math.isnan(value) else round(float(value), places)
