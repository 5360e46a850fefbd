"""A campaign's coal-rate logs: whether they fit its recordings, and their values."""

from dataclasses import asdict, fields
from datetime import datetime
from typing import Any

from django.db.models import F

from apps.datasets.models import CoalLog, Dataset, StoredFile
from apps.plant.models import Site
from ml.errors import InputError, naming_file
from ml.readers.log.options import LogOptions
from ml.readers.log.series import Series
from ml.readers.log.summary import overlap_problem
from ml.readers.mapping import TableMapping


def default_settings() -> dict[str, Any]:
    return asdict(LogOptions(time_zone=Site.current().time_zone))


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
    logs = dataset.logs.filter(problem="").defer("outline").annotate(mapping=F("table__mapping"))
    return [
        {"name": log.name, "sha256": log.stored_id, "tag": log.tag, **log.settings}
        | ({"mapping": log.mapping} if log.mapping else {})
        for log in logs
    ]


def coal_rate(log: dict[str, Any], unit: str) -> Series:
    """Read one of the `usable_logs`."""
    from ml.readers.log.reading import Log  # most web processes never need polars

    options = LogOptions(**{f.name: log[f.name] for f in fields(LogOptions) if f.name in log})
    path, mapping = StoredFile.objects.get(pk=log["sha256"]).path, log.get("mapping", {})
    with naming_file(log["name"]):
        return Log(path, TableMapping(**mapping)).series(log["tag"], options).in_unit(unit)
