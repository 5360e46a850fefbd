"""Converting stored span labels to the `Span` type of `ml.burner`."""

from collections import defaultdict

from django.db.models import Q

from apps.datasets.models import LabelSource, SpanLabel
from ml.burner.evaluation.ground_truth import Span


def spans_by_recording(dataset: int) -> defaultdict[int, list[Span]]:
    """Imported labels come first, so that those drawn by people override them."""
    labels = SpanLabel.objects.filter(recording__dataset=dataset)
    ordered = labels.alias(drawn=Q(source=LabelSource.PERSON)).order_by("drawn", "pk")
    spans = defaultdict(list)
    for recording, state, start_s, end_s in ordered.values_list(
        "recording", "state", "start_s", "end_s"
    ):
        spans[recording].append(Span(state, start_s, end_s))
    return spans
