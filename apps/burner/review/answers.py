"""Saving a reviewer's answer for a clip, and taking it back."""

from typing import Any

from django.db import transaction

from apps.accounts.models import User
from apps.burner.models import ReviewSpan, UnclearSpan
from apps.burner.review.queue import mark_answered
from apps.datasets.footage import copies_of
from apps.datasets.labels.editing import label_span, take_back_span
from apps.datasets.models import Recording
from ml.labels import FLAME_STATES, State

UNCLEAR = "unclear"
ANSWERS = {**{state.slug: state.label for state in FLAME_STATES}, UNCLEAR: "Can't tell"}


@transaction.atomic
def save_answer(recording: Recording, *, start_s: int, end_s: int, answer: str, user: User) -> None:
    """An empty answer undoes the user's own latest one for exactly these seconds."""
    own: dict[str, Any] = {"start_s": start_s, "end_s": end_s, "author": user}
    if answer == UNCLEAR:
        UnclearSpan.objects.get_or_create(recording=recording, **own)
    elif answer:
        label_span(recording, start_s=start_s, end_s=end_s, state=State.parse(answer), author=user)
    elif not UnclearSpan.objects.filter(recording=recording, **own).delete()[0]:
        take_back_span(recording, start_s=start_s, end_s=end_s, author=user)
    mark_answered(ReviewSpan.objects.filter(recording__in=copies_of(recording)))
