"""The job that decides a range of a burner's tags again, and so changes recorded seconds."""

import time
from functools import partial

import numpy as np
from numpy.typing import NDArray

from apps.burner.publication_rules import footage_between
from apps.burner.runs import load_model
from apps.core.batching import in_batches
from apps.core.models import AuditEntry, Topic
from apps.datasets.models import Recording
from apps.datasets.storage.second_cache import seconds_of
from apps.historian.publishing import first_second, upload_values
from apps.jobs.attempt import Attempt
from apps.monitoring.history import blocks
from apps.monitoring.history.values import NO_SIGNAL, Origin, Values, no_signal
from apps.monitoring.models import utc_datetime
from apps.plant.models import Burner
from apps.registry.models import ModelVersion
from apps.registry.promotion import alias_of
from ml.burner.watching import classify
from ml.errors import InputError
from ml.progress import Progress, Report, split_progress

HOUR_S = 3600


def run_reprocessing(
    attempt: Attempt,
    *,
    burner: int,
    version: int | None,
    start_s: int,
    end_s: int,
    replace_live: bool,
    withdraw: bool,
) -> None:
    """With no version, states are only withdrawn."""
    row, values = Burner.objects.get(pk=burner), no_signal(end_s - start_s)
    recordings = footage_between(row, utc_datetime(start_s), utc_datetime(end_s))
    deciding, writing = split_progress(attempt.report, [9, 1])
    if version:
        _decide(recordings, ModelVersion.objects.get(pk=version), start_s, values, deciding)
    else:
        _keep_what_has_video(recordings, row.series, start_s, values)
    if version != (alias.version_id if (alias := alias_of(row)) else None):
        raise InputError(
            f"Another version is in production for {row} now, so the tags were not changed. Start "
            "the reprocessing again."
        )
    rule, changed = partial(_seconds_to_replace, replace_live=replace_live, withdraw=withdraw), 0
    # Update one audit entry with each batch, so that its count is right however the job ends.
    entry = AuditEntry(user=attempt.job.created_by, topic=Topic.RECORD)
    for hours in in_batches(range(0, len(values), HOUR_S), first_size=1):
        writing(Progress("Writing the tags", hours[0] / len(values)))
        with attempt.writing():
            for at in hours:
                changed += blocks.write(row.series, start_s + at, values[at:][:HOUR_S], where=rule)
            entry.text = f"{attempt.job}. Seconds changed: {changed:,}."
            entry.save()
    ends = np.flatnonzero(np.diff(values["origin"] == Origin.UPLOAD, append=False)) + 1
    for batch in in_batches([start_s + end for end in ends.tolist()]):
        with attempt.writing():
            for second in batch:
                if second <= time.time():
                    blocks.mark_end_of_data(row.series, second)
    writing(Progress("Writing the tags", 1, notice=f"Seconds changed: {changed:,}."))
    with attempt.writing():
        attempt.succeed(attempt.job, changed=changed)


def _keep_what_has_video(
    recordings: list[Recording], series: str, start_s: int, values: Values
) -> None:
    recorded = blocks.read([series], start_s, start_s + len(values))[series]
    for recording in recordings:
        at = first_second(recording.start) - start_s
        filmed = slice(max(at, 0), max(at + recording.seconds, 0))
        values[filmed] = recorded[filmed]


def _decide(
    recordings: list[Recording],
    version: ModelVersion,
    start_s: int,
    values: Values,
    progress: Report,
) -> None:
    """Fill `values` from the video. Where recordings overlap, the one added first is used."""
    model = load_model(version)
    reports = split_progress(progress, [recording.duration_s for recording in recordings])
    for recording, report in zip(recordings, reports, strict=True):
        decoding, classifying = split_progress(report, [1, 1])
        (seconds,) = seconds_of([recording], model.recipe.view, model.preprocessing, decoding)
        own = upload_values(classify(model, seconds, progress=classifying), version.pk)
        at = first_second(recording.start) - start_s
        own = own[max(-at, 0) : len(values) - at]
        target = values[max(at, 0) :][: len(own)]
        free = target["state"] == NO_SIGNAL
        target[free] = own[free]


def _seconds_to_replace(
    old: Values, new: Values, *, replace_live: bool, withdraw: bool
) -> NDArray[np.bool_]:
    live, filmed = old["origin"] == Origin.LIVE, new["origin"] == Origin.UPLOAD
    improved = (new["state"] != NO_SIGNAL) & (replace_live | (old["state"] == NO_SIGNAL))
    withdrawn = withdraw & (old["origin"] != Origin.NONE)
    return np.asarray(np.where(live, improved, filmed | withdrawn))
