"""Recording a training or a classification as a job, once its pipeline has checked it."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from apps.accounts.models import User
from apps.datasets.models import Dataset
from apps.jobs.kinds import JobKind
from apps.jobs.models import Job
from apps.jobs.services import enqueue
from apps.registry.models import ModelVersion
from apps.registry.services import checked_name, training_set_of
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
) -> Job:
    name = checked_name(name)
    return enqueue(
        kind,
        title=f"Train {name}",
        user=user,
        dataset=dataset.pk,
        name=name,
        recipe=asdict(recipe),
        parent=parent and parent.pk,
    )


def start_retraining(
    version: ModelVersion,
    recipe_class: type[Recipe],
    start_training: Callable[..., Job],
    *,
    user: User | None,
) -> Job:
    """Train the next version with the same recipe and dataset, on the labels as they are now."""
    recipe, dataset = recipe_class.from_json(version.settings), training_set_of(version)
    return start_training(
        dataset=dataset, name=version.name, recipe=recipe, parent=version, user=user
    )


def enqueue_classification(
    kind: JobKind, *, dataset: Dataset, version: ModelVersion, user: User | None, **settings: Any
) -> Job:
    title = f"Classify {dataset} with {version}"
    return enqueue(kind, title=title, user=user, dataset=dataset.pk, version=version.pk, **settings)
