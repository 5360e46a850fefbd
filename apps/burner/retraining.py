"""Planning what the next version of a burner model will learn."""

from collections.abc import Collection

from apps.burner import services
from apps.registry.models import ModelVersion
from apps.registry.retraining import RetrainingPlan
from apps.registry.services import training_set_of
from ml.burner.recipe import BurnerRecipe


def plan_retraining(version: ModelVersion, chosen: Collection[int] | None) -> RetrainingPlan:
    dataset, recipe = training_set_of(version), BurnerRecipe.from_json(version.settings)
    return RetrainingPlan(
        sources=[],
        digest="",
        enqueue=lambda user: services.start_training(
            dataset=dataset, name=version.name, recipe=recipe, parent=version, user=user
        ),
    )
