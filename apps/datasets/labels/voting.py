"""Saving a reviewer's answer: as the label, or under double review as a vote for it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Q, QuerySet

from apps.accounts.models import Role, User
from apps.core import audit
from apps.core.models import Topic
from apps.datasets.labels.editing import in_chunks, label_pictures, undo_labels
from apps.datasets.models import Dataset, LabelChange, Picture, PictureLabel, Vote
from ml.errors import InputError
from ml.metrics import agreement

OPEN_VOTES = Vote.objects.filter(withdrawn_by=None, settled_by=None)


@transaction.atomic
def answer(ids: Sequence[int], label: str, *, user: User, batch: UUID | None = None) -> UUID:
    """Return the batch, for `undo`. A batch that is sent twice counts once."""
    batch, pictures = batch or uuid4(), _locked(ids)
    if not pictures or len(pictures) != len(set(ids)):
        raise InputError(
            "Some of these images no longer exist. Nothing was saved. Reload the page."
        )
    if any(rows.objects.filter(batch=batch).exists() for rows in (LabelChange, Vote)):
        return batch
    direct = {picture.pk for picture in pictures if not _is_a_vote(picture, label, user)}
    label_pictures(direct, label, author=user, batch=batch)
    for chunk in in_chunks(direct):
        OPEN_VOTES.filter(picture__in=chunk).update(settled_by=batch)
        chunk.update(disputed=False)
    voted = set(ids) - direct
    for chunk in in_chunks(voted):
        OPEN_VOTES.filter(picture__in=chunk, reviewer=user).update(withdrawn_by=batch)
    votes = (Vote(picture_id=pk, reviewer=user, label=label, batch=batch) for pk in voted if label)
    Vote.objects.bulk_create(votes, batch_size=2000)
    _count_votes(voted, user)
    what = pictures[0] if len(pictures) == 1 else f"{len(pictures):,} images"
    name = PictureLabel(label).label if label else "no label"
    audit.record(user, Topic.LABEL, f"Answered for {what} of {pictures[0].dataset}: {name}.")
    return batch


@transaction.atomic
def undo(batch: UUID, *, user: User) -> int:
    """Return how many labels stay as they are, because somebody has labelled them since."""
    votes = Vote.objects.filter(Q(batch=batch) | Q(withdrawn_by=batch), reviewer=user)
    changes = LabelChange.objects.filter(batch=batch, author=user, undone=False)
    ids = {pk for rows in (votes, changes) for pk in rows.values_list("picture", flat=True)}
    if not _locked(ids):
        return 0
    votes.filter(withdrawn_by=batch).update(withdrawn_by=None)
    votes.filter(batch=batch, withdrawn_by=None).update(withdrawn_by=uuid4())
    if changes.exists():
        Vote.objects.filter(settled_by=batch).update(settled_by=None)
    kept = undo_labels(batch, author=user)
    _count_votes(ids, user)
    audit.record(user, Topic.LABEL, f"Undid an answer. Images: {len(ids) - kept:,}.")
    return kept


@transaction.atomic
def set_rules(dataset: Dataset, *, double_review: bool, test_only: bool, user: User) -> None:
    Dataset.objects.filter(pk=dataset.pk).update(double_review=double_review, test_only=test_only)
    rules = f"{'double' if double_review else 'single'} review{', for testing only' * test_only}"
    audit.record(user, Topic.SETTING, f"Set {dataset} to {rules}.")


def reviewers_agreement(dataset: Dataset) -> dict[str, Any]:
    """The agreement between the first two reviewers of each image."""
    voted_labels = _votes_by_picture(
        Vote.objects.filter(picture__dataset=dataset, withdrawn_by=None)
    ).values()
    return agreement(Counter((each[0], each[1]) for each in voted_labels if len(each) > 1))


def _is_a_vote(picture: Picture, label: str, user: User) -> bool:
    """Under double review, every answer is a vote, except when an engineer overrules.

    An engineer overrules by answering for a labelled or disputed image, or by removing a label.
    """
    overrules = user.has_role(Role.ENGINEER) and bool(
        picture.disputed or picture.label or not label
    )
    return picture.dataset.double_review and not overrules


def _locked(ids: Collection[int]) -> list[Picture]:
    chunks = (chunk.select_related("dataset") for chunk in in_chunks(ids))
    return [picture for chunk in chunks for picture in chunk.select_for_update(of=["self"])]


def _count_votes(ids: Collection[int], user: User) -> None:
    """Label each picture that has two agreeing votes. Mark any disagreement as a dispute."""
    for chunk in in_chunks(ids):
        voted_labels = _votes_by_picture(OPEN_VOTES.filter(picture__in=chunk))
        disputed, changed = [], defaultdict(list)
        for pk, label, agreed in chunk.values_list("pk", "label", "agreed"):
            given = "" if agreed else label
            if differ := len({given, *voted_labels[pk]} - {""}) > 1:
                disputed.append(pk)
            wanted = given or (
                voted_labels[pk][0] if len(voted_labels[pk]) > 1 and not differ else ""
            )
            if wanted != label:
                changed[wanted].append(pk)
        chunk.update(disputed=False)
        Picture.objects.filter(pk__in=disputed).update(disputed=True)
        for label, members in changed.items():
            label_pictures(members, label, author=user)
            Picture.objects.filter(pk__in=members).update(agreed=True)


def _votes_by_picture(votes: QuerySet[Vote]) -> dict[int, list[str]]:
    voted_labels = defaultdict(list)
    for picture, label in votes.values_list("picture", "label"):
        voted_labels[picture].append(label)
    return voted_labels
