"""What a person's answer does. It is the label, or under double review a vote for one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import QuerySet

from apps.accounts import audit
from apps.accounts.models import Role, Topic, User
from apps.datasets.labels import in_chunks, label_pictures, undo_labels
from apps.datasets.models import Dataset, LabelChange, Picture, PictureLabel, Vote
from ml.errors import InputError
from ml.metrics import agreement

STANDING = Vote.objects.filter(withdrawn=False)


@transaction.atomic
def answer(ids: Sequence[int], label: str, *, user: User, batch: UUID | None = None) -> UUID:
    """Return the batch, for `undo`. A batch that is sent twice counts once."""
    batch = batch or uuid4()
    pictures = [picture for chunk in in_chunks(ids) for picture in _locked(chunk)]
    if not pictures or len(pictures) != len(set(ids)):
        raise InputError("Some of these images no longer exist. Nothing was saved.")
    if any(rows.objects.filter(batch=batch).exists() for rows in (LabelChange, Vote)):
        return batch
    direct: list[int] = []
    voted: list[int] = []
    for picture in pictures:
        settles = user.has_role(Role.ENGINEER) and (picture.disputed or not label)
        (voted if picture.dataset.double_review and not settles else direct).append(picture.pk)
    label_pictures(direct, label, author=user, batch=batch)
    for chunk in in_chunks(direct):
        chunk.update(disputed=False)
    _vote(voted, label, user, batch)
    what = pictures[0] if len(pictures) == 1 else f"{len(pictures):,} images"
    name = PictureLabel(label).label if label else "no label"
    audit.record(user, Topic.LABEL, f"Answered for {what} of {pictures[0].dataset}: {name}.")
    return batch


@transaction.atomic
def undo(batch: UUID, *, user: User) -> None:
    votes = STANDING.filter(batch=batch, reviewer=user)
    changes = LabelChange.objects.filter(batch=batch, author=user, undone=False)
    ids = {pk for rows in (votes, changes) for pk in rows.values_list("picture", flat=True)}
    for chunk in in_chunks(ids):
        _locked(chunk)
    votes.update(withdrawn=True)
    undo_labels(batch, author=user)
    _count_votes(ids)
    if ids:
        audit.record(user, Topic.LABEL, f"Undid an answer. Images: {len(ids):,}.")


@transaction.atomic
def set_rules(dataset: Dataset, *, double_review: bool, test_only: bool, user: User) -> None:
    Dataset.objects.filter(pk=dataset.pk).update(double_review=double_review, test_only=test_only)
    rules = f"{'double' if double_review else 'single'} review{', for testing only' * test_only}"
    audit.record(user, Topic.SETTING, f"Set {dataset} to {rules}.")


def reviewers_agreement(dataset: Dataset) -> dict[str, Any]:
    """Between the first two reviewers of each image."""
    ballots = _ballots(STANDING.filter(picture__dataset=dataset)).values()
    return agreement(Counter((each[0], each[1]) for each in ballots if len(each) > 1))


def _locked(pictures: QuerySet[Picture]) -> list[Picture]:
    return list(pictures.select_related("dataset").select_for_update(of=["self"]))


def _vote(ids: Sequence[int], label: str, user: User, batch: UUID) -> None:
    for chunk in in_chunks(ids):
        STANDING.filter(picture__in=chunk, reviewer=user).update(withdrawn=True)
    if label:
        votes = (Vote(picture_id=pk, reviewer=user, label=label, batch=batch) for pk in ids)
        Vote.objects.bulk_create(votes, batch_size=2000)
    for agreed, members in _count_votes(ids).items():
        label_pictures(members, agreed, author=user, batch=batch)


def _count_votes(ids: Iterable[int]) -> dict[str, list[int]]:
    """Mark the pictures whose reviewers differ, and return by label those that they agree on."""
    agreed = defaultdict(list)
    for chunk in in_chunks(ids):
        ballots = _ballots(STANDING.filter(picture__in=chunk))
        differing = [pk for pk, labels in ballots.items() if len(set(labels)) > 1]
        chunk.update(disputed=False)
        Picture.objects.filter(pk__in=differing).update(disputed=True)
        for pk, labels in ballots.items():
            if len(labels) > 1 and len(set(labels)) == 1:
                agreed[labels[0]].append(pk)
    return agreed


def _ballots(votes: QuerySet[Vote]) -> dict[int, list[str]]:
    ballots = defaultdict(list)
    for picture, label in votes.values_list("picture", "label"):
        ballots[picture].append(label)
    return ballots
