"""What a retraining will learn. The form, the API and the command all show and start one plan."""

import hashlib
import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from apps.accounts.models import User
from apps.datasets.models import Dataset
from apps.jobs.models import Job
from apps.registry.models import ModelVersion
from ml.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Source:
    """A dataset that a retraining could learn from."""

    dataset: Dataset
    chosen: bool
    required: bool = False
    """Whether it is learnt from whatever is chosen."""
    labels: dict[str, int]
    """By class: the labels that will be learnt from it or, if it is not chosen, that it holds."""
    new: int
    """How many of those labels the version being retrained did not learn."""
    notes: Sequence[str] = ()
    """Sentences on what else it brings, and on what is left out and why."""


@dataclass(frozen=True, kw_only=True)
class RetrainingPlan:
    sources: Sequence[Source]
    notes: Sequence[str] = ()
    problem: str = ""
    """Why the retraining cannot start, if it cannot."""
    digest: str
    """It changes whenever what would be learnt changes."""
    enqueue: Callable[[User | None], Job]
    """Records a job that learns what is listed here, whatever is labelled afterwards."""

    @property
    def new_labels(self) -> list[Source]:
        return [source for source in self.sources if source.chosen and source.new]

    def start(self, *, digest: str = "", user: User | None) -> Job:
        """`digest` is that of the plan which the person saw."""
        if self.problem:
            raise InputError(self.problem)
        if digest and digest != self.digest:
            raise InputError(
                "The labels or the settings have changed since this list was made. Check the "
                "list, and retrain again."
            )
        return self.enqueue(user)


Planner = Callable[[ModelVersion, Collection[int] | None], RetrainingPlan]
"""Plans a version's retraining on the datasets with these ids or, given None, on the usual ones."""


def require_offered(chosen: Collection[int], offered: Collection[int]) -> None:
    if unknown := set(chosen) - set(offered):
        raise InputError(f"This model cannot learn from dataset {min(unknown)}.")


def digest_of(content: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
