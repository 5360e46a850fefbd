"""Planning what the next version of a burner model will learn."""

from collections.abc import Collection
from dataclasses import asdict, replace
from typing import Any

from django.db.models import Exists, OuterRef, Q

from apps.burner import services
from apps.burner.campaigns import Campaign
from apps.burner.models import Run
from apps.burner.retraining_sources import LabelCounter, chosen_source, other_source
from apps.burner.training_data import TrainingCampaign, TrainingData
from apps.datasets.models import CoalLog, Dataset, Recording, SpanLabel
from apps.plant.models import Burner
from apps.registry.models import ModelVersion
from apps.registry.retraining import RetrainingPlan, digest_of, require_offered
from apps.registry.services import training_set_of
from ml.burner.recipe import BurnerRecipe
from ml.errors import InputError


def plan_retraining(version: ModelVersion, chosen: Collection[int] | None) -> RetrainingPlan:
    training_set_of(version)
    before = TrainingData.of(version)
    earlier = {each.id: each for each in before.campaigns}
    burners = _burners_of(version)
    offered = _offered(version, burners, first=list(earlier))
    if chosen is None:
        chosen = [each.pk for each in offered if _usually_chosen(each, version, burners, earlier)]
    require_offered(chosen, [each.pk for each in offered])
    learnt = [Campaign.whole(each) for each in offered if each.pk in chosen]
    recipe, notes = _next_recipe(version, before)
    own_lags_s = [_given_lag(each.dataset, earlier.get(each.dataset.pk)) for each in learnt]
    declined = [each.pk for each in offered if each.pk not in chosen]
    data = TrainingData.gather(learnt, own_lags_s, recipe.method, declined=declined)
    recipe = replace(recipe, lag_s=own_lags_s[0] if learnt else None)
    try:
        services.require_trainable(learnt, data)
        problem = ""
    except InputError as error:
        problem = str(error)
    counter, numbers = LabelCounter(before), {c.dataset: n for n, c in enumerate(learnt)}
    return RetrainingPlan(
        sources=[
            chosen_source(learnt[numbers[each]], numbers[each], data, counter)
            if each in numbers
            else other_source(each, burners, counter)
            for each in offered
        ],
        notes=notes,
        problem=problem,
        digest=digest_of([asdict(data), asdict(recipe)]),
        enqueue=lambda user: services.enqueue_training_on(
            data, name=version.name, recipe=recipe, parent=version, user=user
        ),
    )


def _burners_of(version: ModelVersion) -> set[int]:
    """The burner that it was trained on, and those that use any version of the same model."""
    served = Burner.objects.filter(assignment__alias__version__name=version.name)
    return {*served.values_list("pk", flat=True), training_set_of(version).burner_id or 0}


def _offered(version: ModelVersion, burners: set[int], first: list[int | None]) -> list[Dataset]:
    """Its own campaigns, then its burners' other ones and any that the model has classified."""
    classified = Run.objects.filter(version__name=version.name).values("dataset")
    campaigns = Dataset.objects.filter(
        Q(pk__in=first) | Q(burner__in=burners) | Q(pk__in=classified),
        Exists(Recording.objects.filter(dataset=OuterRef("pk"))),
    ).annotate(
        labelled=Exists(SpanLabel.objects.filter(recording__dataset=OuterRef("pk"))),
        has_log=Exists(CoalLog.objects.filter(dataset=OuterRef("pk"))),
    )
    order = {pk: number for number, pk in enumerate(first)}
    return sorted(
        campaigns.select_related("burner"),
        key=lambda each: (order.get(each.pk, len(order)), each.kept_live, each.pk),
    )


def _usually_chosen(
    dataset: Any, version: ModelVersion, burners: set[int], learnt: Collection[int | None]
) -> bool:
    """A day with only a log is not chosen unasked, so that it stays a fair test."""
    own = dataset.burner_id in burners and dataset.simulated == training_set_of(version).simulated
    return not dataset.test_only and (dataset.pk in learnt or (own and dataset.labelled))


def _given_lag(dataset: Dataset, earlier: TrainingCampaign | None) -> int | None:
    """The lag that the version was given, unless the campaign's own has been changed since."""
    unchanged = earlier and earlier.campaign_lag_s == dataset.lag_s
    return earlier.lag_s if earlier and unchanged else dataset.lag_s


def _next_recipe(version: ModelVersion, before: TrainingData) -> tuple[BurnerRecipe, list[str]]:
    """The same settings, with the burner's region and masks if they have been drawn since."""
    recipe, burner, notes = BurnerRecipe.from_json(version.settings), version.burner, []
    if burner and burner.drawn_view != before.drawn_view and burner.view != recipe.view:
        recipe = replace(recipe, view=burner.view)
        notes.append(f"It will use the region and masks that are now saved for {burner}.")
    if not recipe.method.learns_from_labels:
        notes.append(
            f"The {recipe.method} method uses labels only to name its states. To learn more from "
            "them, train a model with the default method."
        )
    if recipe.window_s > 1:
        notes.append(
            f"The model averages {recipe.window_s} s at a time, so it can miss the labels of "
            "shorter spans."
        )
    return recipe, notes
