"""The states that a table gives to videos, or to spans of time."""

import math
from collections import defaultdict
from dataclasses import dataclass

from ml.errors import InputError
from ml.labels import State
from ml.readers.label_tables import LabelRow, LabelTable
from ml.readers.label_values import TableKind
from ml.readers.log.options import LogOptions
from ml.readers.log.timestamps import written_time


@dataclass(frozen=True)
class StateLabel:
    row: LabelRow
    state: State
    start_s: float
    end_s: float
    absolute: bool
    """Whether `start_s` and `end_s` are Unix times, and not offsets into the file."""
    frame_rate: float | None
    """The frames a second at which the offsets were counted, in a file with no time stamps."""


def state_labels(table: LabelTable, options: LogOptions) -> list[StateLabel]:
    """A row's span is two offsets into its file, two dates and times, or the whole file."""
    times = _unix_times(table, options)
    labels = []
    states: dict[object, dict[int, str]] = defaultdict(dict)
    for row in table.rows:
        with table.skipping(row):
            start_s, end_s = times.get(row.line) or _offsets(table, row)
            if math.isnan(start_s + end_s):
                raise InputError(
                    "its date does not exist, or its time came twice when the clocks went back. "
                    "Correct the date, or add a UTC offset such as +01:00 to the time."
                )
            if not start_s < end_s:
                raise InputError("the end must come after the start.")
            if (state := _state(table, row)) is None:
                continue
            rate = table.number(row.frame_rate) if row.frame_rate else None
            labels.append(StateLabel(row, state, start_s, end_s, row.line in times, rate))
            states[row.file_id, start_s, end_s][row.line] = state.slug
    # Two states for one span often mean that a column of times was not recognised.
    advice = 'Remove one, or give each its own "start" and "end".'
    agreed = {
        line
        for by_line in states.values()
        if table.agree(by_line, "stretch of video", advice)
        for line in by_line
    }
    return [label for label in labels if label.row.line in agreed]


def _state(table: LabelTable, row: LabelRow) -> State | None:
    """None if the row's labels are to be ignored."""
    meanings = table.meanings(row)
    if None in meanings and table.kind is TableKind.STATES:
        raise table.unknown_label(row)
    cells = filter(None, row.labels)
    names = [m.label if m else cell for m, cell in zip(meanings, cells, strict=True)]
    states = {State.parse(name) for name in names if name}
    if len(states) > 1:
        raise InputError("its columns give different states. Correct one of them.")
    return states.pop() if states else None


def _unix_times(table: LabelTable, options: LogOptions) -> dict[int, tuple[float, float]]:
    """The start and the end of each row in which both have dates, by its line."""
    dated = [row for row in table.rows if written_time(row.start) and written_time(row.end)]
    if not dated:
        return {}
    from ml.readers.log.time_column import unix_times  # polars is slow to load

    cells = [*(row.start for row in dated), *(row.end for row in dated)]
    times = unix_times(cells, options, table.start_heading)
    spans = zip(*times.reshape(2, -1).tolist(), strict=True)
    return {row.line: span for row, span in zip(dated, spans, strict=True)}


def _offsets(table: LabelTable, row: LabelRow) -> tuple[float, float]:
    if written_time(row.start):
        raise InputError(f'the start has a date, so the end needs one too, not "{row.end}".')
    if not row.file:
        raise InputError("it needs a file's name, or a start and an end with their dates.")
    if "frame" in table.start_heading.lower() and (row.start or row.end):
        raise InputError("its span is in frames. Give the start and the end in seconds.")

    def seconds(cell: str, default: float) -> float:
        return table.seconds(cell) if cell else default

    start_s = seconds(row.start, 0)
    if row.start and not row.end:
        return start_s, start_s + seconds(row.duration, math.inf)
    return start_s, seconds(row.end, math.inf)
