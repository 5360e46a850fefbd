"""How often reviewers agree, counted on the first two independent votes on each picture."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, OuterRef, Q

from apps.datasets.labels.double_review import Poll
from apps.datasets.models import Dataset, LabelChange, Vote
from ml.metrics import agreement


def mark_first_pairs(polls: Iterable[Poll]) -> None:
    """Mark the two votes that first meet on a picture, if neither voter could see a label.

    The outcome tells each voter what the other said, so the pair counts whatever happens next. A
    vote that was changed or undone before then does not count.
    """
    paired = {
        poll.picture.pk for poll in polls if len(poll.open_votes) == 2 and not poll.picture.label
    }
    changed_since = LabelChange.objects.filter(
        picture=OuterRef("picture"), created_at__gte=OuterRef("created_at")
    )
    revealed = Vote.objects.filter(
        Q(in_first_pair=True) | Exists(changed_since), picture__in=paired
    )
    first = paired - set(revealed.values_list("picture", flat=True))
    Vote.objects.open().filter(picture__in=first).update(in_first_pair=True)


def reviewers_agreement(dataset: Dataset) -> dict[str, Any]:
    votes = Vote.objects.filter(picture__dataset=dataset, in_first_pair=True)
    labels = list(votes.order_by("picture_id", "pk").values_list("label", flat=True))
    return agreement(Counter(zip(labels[::2], labels[1::2], strict=True)))
