"""Filling the empty seconds of burners' tags with the states of uploaded recordings."""

from datetime import datetime

from apps.burner.models import PendingPublication, unpack
from apps.burner.publication_rules import has_valid_start
from apps.core.batching import in_batches
from apps.monitoring.history import blocks
from apps.monitoring.history.values import Origin, Values, from_predictions
from ml.burner.states.predictions import Predictions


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
        block
        for block in run.blocks.values_list("recording", "offset_s", "length_s")
        if block[0] in timed
    ]
    ends = set()
    for batch in in_batches(positions, first_size=1):
        for recording, offset_s, length_s in batch:
            start_s = first_second(timed[recording].start) + offset_s
            ends.add(start_s + length_s)
            # Look the block up by position, not by id: scoring the run again replaces its blocks.
            own = run.blocks.filter(recording=recording, offset_s=offset_s)
            for packed in own.values_list("predictions", flat=True):
                values = upload_values(unpack(packed), run.version_id)
                blocks.write(series, start_s, values)
    for seconds in in_batches(sorted(ends)):
        for second in seconds:
            blocks.mark_end_of_data(series, second)
