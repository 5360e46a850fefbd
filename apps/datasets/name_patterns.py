"""The start times that a pattern for file names gives to a campaign's recordings."""

from datetime import datetime
from typing import NamedTuple

from django.db import transaction

from apps.accounts.models import User
from apps.core import audit
from apps.core.models import Topic
from apps.datasets.models import Dataset, DatasetKind, Recording
from apps.datasets.services import start_corrected
from apps.plant.models import Site
from ml.errors import InputError
from ml.readers.name_pattern import check_pattern
from ml.readers.start_time import start_by_pattern, start_in_name


class NamedStart(NamedTuple):
    recording: Recording
    start: datetime | None
    """Its start under the pattern."""
    fits: bool


def starts_under(dataset: Dataset, pattern: str) -> list[NamedStart]:
    """A start that a person entered stays, and so does one that never came from a name."""
    if dataset.kind != DatasetKind.CAMPAIGN or dataset.kept_live:
        raise InputError("Only a campaign of uploaded files has start times in their names.")
    check_pattern(pattern)
    zone, starts = Site.current().zone, []
    for recording in dataset.recordings.all():
        old, new = (start_in_name(recording.name, zone, p) for p in (dataset.name_pattern, pattern))
        fits = start_by_pattern(recording.name, zone, pattern) is not None
        start = new if (fits or new != old) and not recording.start_corrected else recording.start
        starts.append(NamedStart(recording, start, fits))
    return starts


@transaction.atomic
def set_name_pattern(dataset: Dataset, pattern: str, *, user: User | None) -> int:
    """Keep the pattern for later uploads too. Return how many recordings it moved."""
    moved = [each for each in starts_under(dataset, pattern) if each.start != each.recording.start]
    dataset.name_pattern = pattern
    dataset.save(update_fields=["name_pattern"])
    for recording, start, _ in moved:
        recording.start = start
        recording.save(update_fields=["start"])
        start_corrected.send(Recording, recording=recording)
    audit.record(user, Topic.SETTING, f'Set the name pattern of {dataset} to "{pattern}".')
    return len(moved)
