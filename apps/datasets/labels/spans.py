"""Converting stored span labels to the `Span` type of `ml.burner`."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db.models import Q

from apps.core.batching import ids_in
from apps.datasets.footage import all_recordings, place_of, possible_copies
from apps.datasets.models import LabelSource, Recording, SpanLabel
from ml.burner.evaluation.ground_truth import Span
from ml.burner.evaluation.same_footage import FootageIndex


def spans_by_recording(dataset: int) -> defaultdict[int, list[Span]]:
    """Each recording's own spans. Those drawn by people come last, and so override the others."""
    labels = SpanLabel.objects.filter(recording__dataset=dataset)
    ordered = labels.alias(drawn=Q(source=LabelSource.PERSON)).order_by("drawn", "pk")
    spans = defaultdict(list)
    for recording, state, start_s, end_s in ordered.values_list(
        "recording", "state", "start_s", "end_s"
    ):
        spans[recording].append(Span(state, start_s, end_s))
    return spans


def spans_on_footage(
    recordings: Sequence[Recording], *, ignoring: Collection[int] = ()
) -> list[list[Span]]:
    """For each recording, its spans and those that people drew on any copy of its footage.

    A table's labels pass only between the campaigns of these recordings. The order is that of
    `spans_by_recording`, except that a recording's own table overrides that of a copy. Nothing is
    taken from the campaigns whose ids are in `ignoring`.
    """
    if not recordings:
        return []
    campaigns = {recording.dataset_id for recording in recordings}
    labels = SpanLabel.objects.filter(recording__in=possible_copies(recordings)).filter(
        Q(source=LabelSource.PERSON) | Q(recording__dataset__in=campaigns)
    )
    rows: dict[int, list[SpanLabel]] = defaultdict(list)
    for label in labels.exclude(recording__dataset__in=ignoring):
        rows[label.recording_id].append(label)
    labelled = FootageIndex[int]()
    for other in all_recordings().filter(ids_in(rows)):
        labelled.add(place_of(other), other.pk)

    def spans_of(recording: Recording) -> list[Span]:
        found = []
        for copy in labelled.copies(place_of(recording)):
            for label in rows[copy.value]:
                start_s, end_s = max(copy.convert(label.start_s), 0), copy.convert(label.end_s)
                if start_s < min(end_s, recording.seconds):
                    drawn = label.source == LabelSource.PERSON
                    order = (drawn, drawn or copy.value == recording.pk, label.pk)
                    found.append((order, Span(label.state, start_s, end_s)))
        return [span for _, span in sorted(found)]

    return list(map(spans_of, recordings))
