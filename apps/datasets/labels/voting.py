"""Saving a person's answer: as the label, or under double review as a vote for it.

An answer may also give a smoke label and boxes. Those are never voted on.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Q, QuerySet

from apps.accounts.models import User
from apps.core import audit
from apps.core.models import Topic
from apps.datasets.labels import agreement, smoke_and_boxes
from apps.datasets.labels.double_review import Effect, Poll
from apps.datasets.labels.editing import label_pictures, undo_labels
from apps.datasets.labels.smoke_and_boxes import DrawnBox, any_of
from apps.datasets.models import (
    AnnotationChange,
    BoxLabel,
    LabelChange,
    Picture,
    PictureLabel,
    Vote,
)
from ml.errors import InputError

SMOKE_NAMES = {True: "smoke", False: "no smoke", None: "smoke unknown"}


class Unsaid(Enum):
    UNSAID = auto()


UNSAID = Unsaid.UNSAID
"""Leaves a label as it is."""


@dataclass(frozen=True)
class Answered:
    batch: UUID
    """Pass this to `undo`."""
    kept: int
    """How many of the pictures stay as they were, because of a conflict."""
    boxes_removed: int = 0
    """How many boxes went because the answer ruled them out."""


@transaction.atomic
def answer(
    ids: Sequence[int],
    label: str | Unsaid = UNSAID,
    *,
    smoke: bool | Unsaid | None = UNSAID,
    boxes: Mapping[int, Sequence[DrawnBox]] | None = None,
    user: User,
    batch: UUID | None = None,
) -> Answered:
    """Answer for exactly these pictures. A batch that is sent twice counts once.

    An empty `label`, or None for `smoke`, removes that label. `boxes` replaces all the boxes of the
    pictures that it names. A box of fire or of smoke also gives its picture that label.
    """
    batch, polls, boxes = batch or uuid4(), _locked_polls(ids), boxes or {}
    if not polls or len(polls) != len(set(ids)):
        raise InputError(
            "Some of these images no longer exist. Nothing was saved. Reload the page."
        )
    if saved := _pictures_of(batch, user, undone_too=True):
        return Answered(batch, kept=len(set(ids) - saved))
    _check_answer({poll.picture.pk: poll.picture for poll in polls}, label, smoke, boxes)
    if label is UNSAID:
        alone = [poll for poll in polls if not poll.picture.dataset.double_review]
        fires = [poll for poll in alone if any_of(boxes.get(poll.picture.pk, ()), BoxLabel.FIRE)]
        kept = _label_or_vote(fires, PictureLabel.FIRE, user, batch)
    else:
        kept = _label_or_vote(polls, label, user, batch)
    pictures = [poll.picture for poll in polls if poll.picture.pk not in kept]
    _annotate(pictures, smoke, boxes, user, batch)
    removed = smoke_and_boxes.remove_contradicted_boxes(set(ids) - kept, author=user, batch=batch)
    return Answered(batch, kept=len(kept), boxes_removed=removed)


@transaction.atomic
def undo(batch: UUID, *, user: User) -> int:
    """Take back one's own answer. Return for how many of its pictures some of it stays."""
    polls = _locked_polls(_pictures_of(batch, user))
    if not polls:
        return 0
    labelled, voted = (
        _ids(LabelChange.objects.filter(batch=batch, author=user)),
        _voted(batch, user),
    )
    undone = _undo_labels([poll for poll in polls if poll.picture.pk in labelled], user, batch)
    voted -= labelled
    undone |= _undo_votes([poll for poll in polls if poll.picture.pk in voted], user, batch)
    if undone:
        _count_votes(undone, user)
    ids = {poll.picture.pk for poll in polls}
    kept = (ids & (labelled | voted)) - undone
    kept |= smoke_and_boxes.undo_annotations(ids - kept, batch, author=user)
    if changed := undone | (ids - kept):
        smoke_and_boxes.remove_contradicted_boxes(changed, author=user, batch=None)
        audit.record(user, Topic.LABEL, f"Undid an answer. Images: {len(changed):,}.")
    return len(kept)


def _check_answer(
    pictures: Mapping[int, Picture],
    label: str | Unsaid,
    smoke: bool | Unsaid | None,
    boxes: Mapping[int, Sequence[DrawnBox]],
) -> None:
    if label is UNSAID and smoke is UNSAID and not boxes:
        raise InputError("This answer says nothing. Give a label, a smoke label or boxes.")
    if not boxes.keys() <= pictures.keys():
        raise InputError("Boxes can go only to the images that the answer lists.")
    for pk, drawn in boxes.items():
        picture = pictures[pk]
        if any_of(drawn, BoxLabel.SMOKE) and smoke not in (UNSAID, True):
            raise InputError(f"{picture} has a smoke box. Label it as smoke, or delete the box.")
        if any_of(drawn, BoxLabel.FIRE) and label not in (UNSAID, PictureLabel.FIRE):
            raise InputError(f"{picture} has a fire box. Label it as fire, or delete the box.")
        if picture.dataset.double_review and picture.label != PictureLabel.FIRE:
            # The box would show the next reviewer how this one voted.
            present = {DrawnBox(**box) for box in picture.boxes_as_json()}
            if any_of(set(drawn) - present, BoxLabel.FIRE):
                raise InputError(
                    f"{picture} is under double review. It can have a fire box once two reviewers "
                    "have agreed that it is fire."
                )


def _label_or_vote(polls: list[Poll], label: str, user: User, batch: UUID) -> set[int]:
    """Return the pictures that a conflict keeps as they are."""
    pictures = defaultdict(list)
    for poll in polls:
        pictures[poll.effect_of(label, user)].append(poll.picture)
    if pictures[Effect.LABEL]:
        _label(pictures[Effect.LABEL], label, user, batch)
    if pictures[Effect.VOTE]:
        _vote(pictures[Effect.VOTE], label, user, batch)
    return {picture.pk for picture in pictures[Effect.NONE]}


def _annotate(
    pictures: list[Picture],
    smoke: bool | Unsaid | None,
    boxes: Mapping[int, Sequence[DrawnBox]],
    user: User,
    batch: UUID,
) -> None:
    if boxed := [picture for picture in pictures if picture.pk in boxes]:
        smoke_and_boxes.set_boxes({p.pk: boxes[p.pk] for p in boxed}, author=user, batch=batch)
        audit.record(user, Topic.LABEL, f"Changed the boxes of {_named(boxed)}.")
    if smoke is UNSAID:
        pictures, smoke = [p for p in boxed if any_of(boxes[p.pk], BoxLabel.SMOKE)], True
    if pictures:
        smoke_and_boxes.set_smoke([p.pk for p in pictures], smoke, author=user, batch=batch)
        audit.record(user, Topic.LABEL, f"Answered for {_named(pictures)}: {SMOKE_NAMES[smoke]}.")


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
    own = Q(batch=batch, author=user) & (Q() if undone_too else Q(undone=False))
    changed = _ids(LabelChange.objects.filter(own)) | _ids(AnnotationChange.objects.filter(own))
    return changed | _voted(batch, user, undone_too=undone_too)


def _voted(batch: UUID, user: User, *, undone_too: bool = False) -> set[int]:
    """The pictures on which this batch of the user's cast or withdrew a vote."""
    cast, withdrew = Q(batch=batch), Q(withdrawn_by=batch)
    votes = Vote.objects.filter(cast | withdrew, reviewer=user)
    return _ids(votes if undone_too else votes.exclude(cast & withdrew))


def _ids(rows: QuerySet[Vote] | QuerySet[LabelChange] | QuerySet[AnnotationChange]) -> set[int]:
    return set(rows.values_list("picture", flat=True))


def _named(pictures: list[Picture]) -> str:
    what = pictures[0] if len(pictures) == 1 else f"{len(pictures):,} images"
    return f"{what} of {pictures[0].dataset}"
