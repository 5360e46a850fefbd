"""The job that decides a range of a burner's tags again. Nothing else changes a recorded second."""

import time
from functools import partial

import numpy as np
from numpy.typing import NDArray

from apps.accounts import audit
from apps.accounts.batching import in_batches
from apps.accounts.models import Topic
from apps.burner.campaigns import Campaign
from apps.burner.publishable import footage_between
from apps.burner.runs import load_model
from apps.historian.publishing import first_second, uploaded
from apps.jobs.attempt import Attempt
from apps.monitoring import history
from apps.monitoring.models import moment
from apps.monitoring.values import NO_SIGNAL, Origin, Values, no_signal
from apps.plant.models import Burner
from apps.registry.models import ModelVersion
from apps.registry.promotion import alias_of
from ml.burner.watching import classify
from ml.errors import InputError
from ml.progress import Progress, Report, divide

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
    deciding, writing = divide(attempt.report, [9, 1])
    if version:
        _decide(row, ModelVersion.objects.get(pk=version), start_s, values, deciding)
    if version != (alias.version_id if (alias := alias_of(row)) else None):
        raise InputError(f"Another version is in production for {row} now. Ask for this again.")
    rule, changed = partial(_replaced, replace_live=replace_live, withdraw=withdraw), 0
    for hours in in_batches(range(0, len(values), HOUR_S), first_size=1):
        writing(Progress("Writing the tags", hours[0] / len(values)))
        with attempt.writing():
            for at in hours:
                changed += history.write(row.series, start_s + at, values[at:][:HOUR_S], where=rule)
    ends = np.flatnonzero(np.diff(values["origin"] == Origin.UPLOAD, append=False)) + 1
    for batch in in_batches([start_s + end for end in ends.tolist()]):
        with attempt.writing():
            for second in batch:
                if second <= time.time():
                    history.mark_the_end(row.series, second)
    outcome = f"Seconds changed: {changed:,}."
    writing(Progress("Writing the tags", 1, notice=outcome))
    with attempt.writing():
        audit.record(attempt.job.created_by, Topic.RECORD, f"{attempt.job}: done. {outcome}")
        attempt.succeed(attempt.job, changed=changed)


def _decide(
    burner: Burner, version: ModelVersion, start_s: int, values: Values, progress: Report
) -> None:
    """Fill `values` from the burner's video. Where recordings overlap, the first added counts."""
    recordings = footage_between(burner, moment(start_s), moment(start_s + len(values)))
    model = load_model(version)
    reports = divide(progress, [recording.duration_s for recording in recordings])
    for recording, report in zip(recordings, reports, strict=True):
        decoding, classifying = divide(report, [1, 1])
        (seconds,) = Campaign(recording.dataset, [recording]).seconds(model.recipe.view, decoding)
        own = uploaded(classify(model, seconds, progress=classifying), version.pk)
        at = first_second(recording.start) - start_s
        own = own[max(-at, 0) : len(values) - at]
        room = values[max(at, 0) :][: len(own)]
        free = room["state"] == NO_SIGNAL
        room[free] = own[free]


def _replaced(old: Values, new: Values, *, replace_live: bool, withdraw: bool) -> NDArray[np.bool_]:
    live, filmed = old["origin"] == Origin.LIVE, new["origin"] == Origin.UPLOAD
    improved = (new["state"] != NO_SIGNAL) & (replace_live | (old["state"] == NO_SIGNAL))
    withdrawn = withdraw & (old["origin"] != Origin.NONE)
    return np.asarray(np.where(live, improved, filmed | withdrawn))
