"""Which footage a recording shows, whichever upload brought it."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Q, QuerySet

from apps.datasets.models import Dataset, Recording
from ml.burner.evaluation.same_footage import FootageIndex, FootageSet, Place, Position

LONGEST_RECORDING = timedelta(days=7)


def all_recordings() -> QuerySet[Recording]:
    """With the related rows that `place_of` reads."""
    return Recording.objects.prefetch_related("dataset__burner", "replay_of__dataset__burner")


def place_of(recording: Recording) -> Place:
    """A recording shows its own file and, if its start is known, its burner at that time.

    A clip from a replay shows a part of the recording that was played, and not its own time.
    """
    positions = {recording.stored_id: Position(time_scale=recording.time_scale)}
    if recording.replay_offset_s is None:
        burner = recording.dataset.burner
        if (
            burner
            and recording.start
            and recording.start_is_trusted
            and recording.dataset.burner_confirmed
        ):
            source = f"{burner.series}{' (simulated)' * recording.dataset.simulated}"
            positions[source] = Position(recording.start.timestamp())
    elif recording.replay_of:
        for source, (origin, time_scale) in place_of(recording.replay_of).positions.items():
            positions[source] = Position(
                origin + recording.replay_offset_s / time_scale, time_scale
            )
    return Place(positions, recording.duration_s)


def possible_copies(recordings: Sequence[Recording]) -> QuerySet[Recording]:
    """Every recording that may share footage with these. It includes them, and some others."""
    shown = [*recordings, *(each.replay_of for each in recordings if each.replay_of)]
    same = Q(stored__in={each.stored_id for each in shown})
    if starts := [each.start for each in shown if each.start]:
        same |= Q(
            dataset__in=Dataset.objects.filter(burner__in={r.dataset.burner_id for r in shown}),
            start__range=(min(starts) - LONGEST_RECORDING, max(starts) + LONGEST_RECORDING),
        )
    return all_recordings().filter(same | Q(replay_of__in=Recording.objects.filter(same)))


def copies_of(recording: Recording) -> list[int]:
    """The ids of the recordings that share footage with this one, its own among them."""
    index = FootageIndex[int]()
    for other in possible_copies([recording]):
        index.add(place_of(other), other.pk)
    return [copy.value for copy in index.copies(place_of(recording))]


def kept_for_testing(recordings: Sequence[Recording]) -> FootageSet:
    """The footage of test campaigns that these recordings may share."""
    footage = FootageSet()
    for recording in possible_copies(recordings).filter(dataset__test_only=True):
        footage.include(place_of(recording))
    return footage
