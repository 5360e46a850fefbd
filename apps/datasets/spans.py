"""A recording's span labels in the terms of `ml.burner`."""

from apps.datasets.models import LabelSource, Recording
from ml.burner.truth import Span


def spans_of(recording: Recording) -> list[Span]:
    """A table's labels first, so that those drawn by people count over them."""
    labels = sorted(
        recording.span_labels.all(), key=lambda label: label.source == LabelSource.PERSON
    )
    return [Span(label.state, label.start_s, label.end_s) for label in labels]
