"""Filling the empty seconds of burners' tags with the states of uploaded recordings."""

from collections.abc import Iterator
from datetime import datetime

from apps.burner.models import PendingPublication, unpack
from apps.burner.publication_rules import has_valid_start
from apps.core.batching import in_batches
from apps.monitoring.history import blocks
from apps.monitoring.history.values import Origin, Values, from_predictions
from ml.burner.states.episodes import episodes
from ml.burner.states.predictions import Predictions
from ml.burner.states.reasons import Reason

LONG_GAP_S = 600
"""A gap this long within a recording is left empty, as the time between recordings is."""


def publish_uploads() -> None:
    """Publish pending runs in the order they were classified. An interrupted one is done again."""
    while pending := PendingPublication.objects.select_related("run__dataset__burner").first():
        _publish(pending)
        pending.delete()


def upload_values(predictions: Predictions, version: int) -> Values:
    values = from_predictions(predictions)
    values["version"], values["origin"] = version, Origin.UPLOAD
    return values


def first_second(start: datetime | None) -> int:
    assert start is not None
    return round(start.timestamp())


def _publish(pending: PendingPublication) -> None:
    run = pending.run
    assert run.dataset.burner is not None
    series, recordings = run.dataset.burner.series, run.recordings
    if pending.recording_id:
        recordings = recordings.filter(pk=pending.recording_id)
    timed = {each.pk: each for each in recordings if has_valid_start(each)}
    positions = [
        block for block in run.blocks.values_list("recording", "offset_s") if block[0] in timed
    ]
    ends = set()
    for batch in in_batches(positions, first_size=1):
        for recording, offset_s in batch:
            start_s = first_second(timed[recording].start) + offset_s
            # Look the block up by position, not by id: scoring the run again replaces its blocks.
            own = run.blocks.filter(recording=recording, offset_s=offset_s)
            for packed in own.values_list("predictions", flat=True):
                predictions = unpack(packed)
                for first, end in _between_long_gaps(predictions):
                    values = upload_values(predictions[first:end], run.version_id)
                    blocks.write(series, start_s + first, values)
                    ends.add(start_s + end)
    for seconds in in_batches(sorted(ends)):
        for second in seconds:
            blocks.mark_end_of_data(series, second)


def _between_long_gaps(predictions: Predictions) -> Iterator[tuple[int, int]]:
    edges = [0]
    for missing, start, end in episodes(predictions["reason"] == Reason.MISSING):
        if missing and end - start >= LONG_GAP_S:
            edges += [start, end]
    pairs = zip(edges[::2], [*edges[1::2], len(predictions)], strict=True)
    return ((first, end) for first, end in pairs if first < end)
