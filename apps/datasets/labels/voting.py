"""Saving a person's answer: as the label, or under double review as a vote for it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Q, QuerySet

from apps.accounts.models import User
from apps.core import audit
from apps.core.models import Topic
from apps.datasets.labels import agreement
from apps.datasets.labels.double_review import Effect, Poll
from apps.datasets.labels.editing import label_pictures, undo_labels
from apps.datasets.models import LabelChange, Picture, PictureLabel, Vote
from ml.errors import InputError


@dataclass(frozen=True)
class Answered:
    batch: UUID
    """Pass this to `undo`."""
    kept: int
    """How many of the pictures stay as they were, because of a conflict."""


@transaction.atomic
def answer(ids: Sequence[int], label: str, *, user: User, batch: UUID | None = None) -> Answered:
    """Answer for exactly these pictures. A batch that is sent twice counts once."""
    batch, polls = batch or uuid4(), _locked_polls(ids)
    if not polls or len(polls) != len(set(ids)):
        raise InputError(
            "Some of these images no longer exist. Nothing was saved. Reload the page."
        )
    if saved := _pictures_of(batch, user, undone_too=True):
        return Answered(batch, kept=len(set(ids) - saved))
    pictures = defaultdict(list)
    for poll in polls:
        pictures[poll.effect_of(label, user)].append(poll.picture)
    if pictures[Effect.LABEL]:
        _label(pictures[Effect.LABEL], label, user, batch)
    if pictures[Effect.VOTE]:
        _vote(pictures[Effect.VOTE], label, user, batch)
    return Answered(batch, kept=len(pictures[Effect.NONE]))


@transaction.atomic
def undo(batch: UUID, *, user: User) -> int:
    """Take back one's own answer. Return how many of its pictures stay as they are."""
    polls = _locked_polls(_pictures_of(batch, user))
    if not polls:
        return 0
    labelled = _ids(LabelChange.objects.filter(batch=batch, author=user))
    undone = _undo_labels([poll for poll in polls if poll.picture.pk in labelled], user, batch)
    undone |= _undo_votes([poll for poll in polls if poll.picture.pk not in labelled], user, batch)
    if undone:
        _count_votes(undone, user)
        audit.record(user, Topic.LABEL, f"Undid an answer. Images: {len(undone):,}.")
    return len(polls) - len(undone)


def _label(pictures: list[Picture], label: str, user: User, batch: UUID) -> None:
    """A label settles the votes. Removing it withdraws them, so that the review starts again."""
    votes = Vote.objects.filter(picture__in=pictures)
    if label:
        votes.open().update(settled_by=batch)
    else:
        votes.standing().update(withdrawn_by=batch)
    # A label that came from those votes goes first, so that an undo restores it from the votes.
    _count_votes([picture.pk for picture in pictures if picture.agreed or picture.disputed], user)
    label_pictures([picture.pk for picture in pictures], label, author=user, batch=batch)
    name = PictureLabel(label).label if label else "no label"
    audit.record(user, Topic.LABEL, f"Answered for {_named(pictures)}: {name}.")


def _vote(pictures: list[Picture], label: str, user: User, batch: UUID) -> None:
    """Replace the user's vote. The audit trail does not name it, since engineers vote too."""
    Vote.objects.open().filter(picture__in=pictures, reviewer=user).update(withdrawn_by=batch)
    if label:
        Vote.objects.bulk_create(
            Vote(picture=picture, reviewer=user, label=label, batch=batch) for picture in pictures
        )
    _count_votes([picture.pk for picture in pictures], user)
    action = "Voted" if label else "Withdrew a vote"
    audit.record(user, Topic.LABEL, f"{action} on {_named(pictures)}.")


def _undo_labels(polls: list[Poll], user: User, batch: UUID) -> set[int]:
    """Restore the labels that the batch replaced, and the votes that it closed."""
    allowed = [poll.picture.pk for poll in polls if poll.may_undo_label(user)]
    undone = undo_labels(allowed, batch, author=user)
    votes = Vote.objects.filter(picture__in=undone)
    votes.filter(settled_by=batch).update(settled_by=None)
    votes.filter(withdrawn_by=batch).update(withdrawn_by=None)
    return undone


def _undo_votes(polls: list[Poll], user: User, batch: UUID) -> set[int]:
    """Withdraw the batch's votes, and restore those they replaced, unless the user voted again."""
    own = Vote.objects.filter(reviewer=user)
    cast, replaced = own.filter(batch=batch), own.filter(withdrawn_by=batch).exclude(batch=batch)
    superseded = _ids(cast.exclude(withdrawn_by=None))
    undone = {
        poll.picture.pk
        for poll in polls
        if poll.picture.pk not in superseded and poll.may_undo_vote(user, batch)
    }
    cast.filter(picture__in=undone).update(withdrawn_by=batch)
    replaced.filter(picture__in=undone).update(withdrawn_by=None)
    return undone


def _count_votes(ids: Collection[int], user: User) -> None:
    """Bring each picture's label, and whether it is disputed, into line with its open votes."""
    polls = _locked_polls(ids)
    agreement.mark_first_pairs(polls)
    changes = defaultdict(list)
    for poll in polls:
        if poll.label != poll.picture.label:
            author = poll.open_votes[-1].reviewer if poll.label else user
            changes[poll.label, author].append(poll.picture.pk)
    for (label, author), members in changes.items():
        label_pictures(members, label, author=author)
        Picture.objects.filter(pk__in=members).update(agreed=bool(label))
    disputed = {poll.picture.pk for poll in polls if poll.disputed}
    Picture.objects.filter(pk__in=disputed).update(disputed=True)
    Picture.objects.filter(pk__in=set(ids) - disputed).update(disputed=False)


def _locked_polls(ids: Collection[int]) -> list[Poll]:
    pictures = Picture.objects.filter(pk__in=ids).select_related("dataset")
    polls = {each.pk: Poll(each, []) for each in pictures.select_for_update(of=["self"])}
    for vote in Vote.objects.standing().filter(picture__in=polls).select_related("reviewer"):
        polls[vote.picture_id].votes.append(vote)
    return list(polls.values())


def _pictures_of(batch: UUID, user: User, *, undone_too: bool = False) -> set[int]:
    """The pictures for which this batch of the user's was saved."""
    cast, withdrew = Q(batch=batch), Q(withdrawn_by=batch)
    votes = Vote.objects.filter(cast | withdrew, reviewer=user)
    changes = LabelChange.objects.filter(batch=batch, author=user)
    if not undone_too:
        votes, changes = votes.exclude(cast & withdrew), changes.filter(undone=False)
    return _ids(votes) | _ids(changes)


def _ids(rows: QuerySet[Vote] | QuerySet[LabelChange]) -> set[int]:
    return set(rows.values_list("picture", flat=True))


def _named(pictures: list[Picture]) -> str:
    what = pictures[0] if len(pictures) == 1 else f"{len(pictures):,} images"
    return f"{what} of {pictures[0].dataset}"
