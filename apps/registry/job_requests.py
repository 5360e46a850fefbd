"""Recording a training or a classification as a job, once its pipeline has checked it."""

from dataclasses import asdict
from typing import Any

from apps.accounts.models import User
from apps.datasets.models import Dataset
from apps.jobs.kinds import JobKind
from apps.jobs.models import Job
from apps.jobs.services import enqueue
from apps.registry.models import ModelVersion
from apps.registry.services import checked_name
from ml.burner.recipe import BurnerRecipe
from ml.fire.recipe import FireRecipe

Recipe = BurnerRecipe | FireRecipe


def enqueue_training(
    kind: JobKind,
    *,
    dataset: Dataset,
    name: str,
    recipe: Recipe,
    parent: ModelVersion | None,
    user: User | None,
    **more: Any,
) -> Job:
    """`more` goes to the job. Its `datasets` are the ids of any others that it learns from."""
    name = checked_name(name)
    return enqueue(
        kind,
        title=f"Train {name}",
        user=user,
        dataset=dataset.pk,
        name=name,
        recipe=asdict(recipe),
        parent=parent and parent.pk,
        **more,
    )


def enqueue_classification(
    kind: JobKind, *, dataset: Dataset, version: ModelVersion, user: User | None, **settings: Any
) -> Job:
    title = f"Classify {dataset} with {version}"
    return enqueue(kind, title=title, user=user, dataset=dataset.pk, version=version.pk, **settings)
