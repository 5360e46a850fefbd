"""Saving a reviewer's answer for a clip, and taking it back."""

from django.db import transaction

from apps.accounts.models import User
from apps.burner.models import ReviewSpan, UnclearSpan
from apps.burner.review.queue import mark_answered
from apps.datasets.labels.editing import label_span
from ml.errors import InputError
from ml.labels import FLAME_STATES, UNLABELLED, State

UNCLEAR = "unclear"
ANSWERS = {**{state.slug: state.label for state in FLAME_STATES}, UNCLEAR: "Can't tell"}


@transaction.atomic
def answer(span: ReviewSpan, given: str, *, user: User) -> None:
    """Label exactly the seconds that the clip showed. An empty answer undoes the user's own."""
    seconds = {"start_s": span.start_s, "end_s": span.end_s}
    UnclearSpan.objects.filter(recording=span.recording, author=user, **seconds).delete()
    if given in ("", UNCLEAR):
        _remove_own_label(span, user)
    else:
        label_span(span.recording, **seconds, state=State.parse(given), author=user)
    if given == UNCLEAR:
        UnclearSpan.objects.create(recording=span.recording, author=user, **seconds)
    mark_answered(span.recording.review_spans.all())


def _remove_own_label(span: ReviewSpan, user: User) -> None:
    overlapping = span.recording.span_labels.filter(start_s__lt=span.end_s, end_s__gt=span.start_s)
    own = overlapping.filter(author=user, start_s=span.start_s, end_s=span.end_s).last()
    if own is None or own.state == UNLABELLED:
        return
    if overlapping.filter(pk__gt=own.pk).exists():
        raise InputError("These seconds have been labelled again since, so that label is kept.")
    label_span(
        span.recording, start_s=span.start_s, end_s=span.end_s, state=UNLABELLED, author=user
    )
