"""The rules of double review: what an answer may do to a picture, and who may see its votes."""

from dataclasses import dataclass
from enum import Enum, auto
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.accounts.models import User
from apps.datasets.models import LabelChange, Picture, Vote, Votes


class Effect(Enum):
    LABEL = auto()
    VOTE = auto()
    NONE = auto()


@dataclass(frozen=True)
class Poll:
    """A picture, and those of its votes that are not withdrawn: at most one from each person."""

    picture: Picture
    votes: list[Vote]

    @property
    def open_votes(self) -> list[Vote]:
        return [vote for vote in self.votes if vote.settled_by is None]

    @property
    def settled(self) -> bool:
        return any(vote.settled_by for vote in self.votes)

    @property
    def disputed(self) -> bool:
        """Whether the open votes differ from each other, or from a label that was given."""
        return len({self._given_label, *(vote.label for vote in self.open_votes)} - {""}) > 1

    @property
    def label(self) -> str:
        """The label that was given, or else the one that two or more votes agree on."""
        agreed = len(self.open_votes) > 1 and not self.disputed
        return self._given_label or (self.open_votes[0].label if agreed else "")

    def effect_of(self, label: str, user: User) -> Effect:
        if not self.picture.dataset.double_review or self._may_settle(label, user):
            return Effect.LABEL
        return Effect.NONE if self._is_final_for(user) else Effect.VOTE

    def may_undo_vote(self, user: User, batch: UUID) -> bool:
        own = self._vote_of(user)
        return (own is None or own.batch == batch) and not self._is_final_for(user, undoing=True)

    def may_undo_label(self, user: User) -> bool:
        """A label that was removed stays so once somebody has voted afresh."""
        voted_afresh = self.votes and not self._given_label
        return not voted_afresh and (user.is_engineer or not self.picture.dataset.double_review)

    @property
    def _given_label(self) -> str:
        """A label that did not come from the votes, but from a file or from one person."""
        return "" if self.picture.agreed else self.picture.label

    def _vote_of(self, user: User) -> Vote | None:
        return next((vote for vote in self.votes if vote.reviewer_id == user.pk), None)

    def _may_settle(self, label: str, user: User) -> bool:
        """An engineer may remove any label, and may settle a conflict that others have voted in.

        One who has voted too may only choose an answer that somebody else gave.
        """
        if not user.is_engineer or not label:
            return user.is_engineer
        others = {vote.label for vote in self.votes if vote.reviewer_id != user.pk}
        if not others or not (self.disputed or self.settled):
            return False
        return self._vote_of(user) is None or label in {*others, self._given_label}

    def _is_final_for(self, user: User, *, undoing: bool = False) -> bool:
        """In a conflict, nobody can change their vote. Somebody who has not voted can add one."""
        between_people = self.disputed and len(self.votes) > 1
        return self.settled or (between_people and (undoing or self._vote_of(user) is not None))


def visible_votes(user: User) -> Votes:
    """One's own votes, and those on agreed or settled pictures. Engineers also see conflicts."""
    settled = Vote.objects.standing().filter(picture=OuterRef("picture"), settled_by__isnull=False)
    visible = Q(reviewer=user) | Q(picture__agreed=True) | Q(Exists(settled))
    if user.is_engineer:
        visible |= Q(picture__disputed=True)
    return Vote.objects.filter(visible).select_related("reviewer")


def visible_history(picture: Picture, user: User) -> QuerySet[LabelChange]:
    """Nothing while a vote is hidden, since a label that it once helped to make would show it."""
    hidden = picture.votes.open().exclude(pk__in=visible_votes(user).filter(picture=picture))
    history = picture.label_history.select_related("author")
    return history.none() if hidden.exists() else history
