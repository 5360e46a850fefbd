"""A campaign's coal-rate logs: reading them, and lining them up with its recordings."""

import re
from datetime import datetime
from typing import Any

from apps.datasets.models import CoalLog, Dataset, StoredFile
from apps.jobs.attempt import Attempt
from apps.plant.models import Site
from ml.errors import InputError
from ml.progress import Progress
from ml.readers.log.options import LogOptions
from ml.readers.log.reading import Log
from ml.readers.log.series import Series
from ml.readers.log.summary import downsample_for_plot, overlap_problem, summarise

LIKELY_TAG = re.compile(r"coal|feeder|kohle|煤", re.IGNORECASE)


def run_reading(
    attempt: Attempt, *, dataset: int, log: int, tag: str, options: dict[str, Any]
) -> None:
    row = CoalLog.objects.get(pk=log, dataset=dataset)
    row.tag, row.settings = tag, options
    attempt.report(Progress("Reading the log", 0))
    summarise_log(row)
    with attempt.writing():
        row.save()
        attempt.succeed(row.dataset, dataset=dataset)


def summarise_log(log: CoalLog, *, guess_tag: bool = False) -> None:
    """Set the log's summary and outline, or its `problem` if it cannot be read."""
    log.summary, log.outline, log.problem = {}, [], ""
    try:
        reader = Log(log.stored.path)
        log.tags = reader.tags
        if guess_tag and len(likely := list(filter(LIKELY_TAG.search, log.tags))) == 1:
            log.tag = likely[0]
        series = reader.series(log.tag, log.options)
    except InputError as error:
        log.problem = str(error)
    else:
        log.tag, log.outline = series.tag, downsample_for_plot(series)
        log.summary = summarise(series, Site.current().zone)


def why_unusable(log: CoalLog) -> str:
    """Why a log cannot label its campaign, or an empty string if it can."""
    if log.problem:
        return log.problem
    first, last = (datetime.fromisoformat(log.summary[end]) for end in ("first", "last"))
    periods = [(r.start, r.end) for r in log.dataset.recordings.all() if r.start and r.end]
    return overlap_problem((first, last), periods, Site.current().zone)


def require_usable(dataset: Dataset) -> None:
    """Raise if any log is unreadable, or if there are logs and none overlaps the recordings."""
    logs = list(dataset.logs.all())
    problems = [(log, why_unusable(log)) for log in logs]
    for log, text in problems:
        if log.problem or all(text for _, text in problems):
            raise InputError(f"{log}: {text}")


def usable_logs(dataset: Dataset) -> list[dict[str, Any]]:
    """All that decides the values of each usable log, as JSON."""
    return [
        {"name": log.name, "sha256": log.stored_id, "tag": log.tag, **log.settings}
        for log in dataset.logs.filter(problem="").defer("outline")
    ]


def coal_rate(log: dict[str, Any], unit: str) -> Series:
    """Read one of the `usable_logs`."""
    options = {name: value for name, value in log.items() if name not in ("name", "sha256", "tag")}
    reader = Log(StoredFile.objects.get(pk=log["sha256"]).path)
    return reader.series(log["tag"], LogOptions(**options)).in_unit(unit)
