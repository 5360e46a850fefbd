"""Filling the empty seconds of burners' tags with the states of uploaded recordings."""

from datetime import datetime

from apps.accounts.batching import in_batches
from apps.burner.models import PendingPublication, unpack
from apps.burner.publishable import is_timed
from apps.monitoring import history
from apps.monitoring.values import Origin, Values, from_verdicts
from ml.burner.verdicts import Verdicts


def publish_uploads() -> None:
    """In the order in which they were classified. One that is interrupted is simply done again."""
    while pending := PendingPublication.objects.select_related("run__dataset__burner").first():
        _publish(pending)
        pending.delete()


def uploaded(verdicts: Verdicts, version: int) -> Values:
    values = from_verdicts(verdicts)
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
    timed = {each.pk: each for each in recordings if is_timed(each)}
    blocks = [
        block
        for block in run.blocks.values_list("recording", "offset_s", "length_s")
        if block[0] in timed
    ]
    ends = set()
    for batch in in_batches(blocks, first_size=1):
        for recording, offset_s, length_s in batch:
            start_s = first_second(timed[recording].start) + offset_s
            ends.add(start_s + length_s)
            # By its place, since scoring the run again replaces its blocks.
            own = run.blocks.filter(recording=recording, offset_s=offset_s)
            for packed in own.values_list("verdicts", flat=True):
                values = uploaded(unpack(packed), run.version_id)
                history.write(series, start_s, values)
    for seconds in in_batches(sorted(ends)):
        for second in seconds:
            history.mark_the_end(series, second)
