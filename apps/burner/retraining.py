"""Planning what the next version of a burner model will learn."""

import math
from collections.abc import Collection, Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef, Q
from numpy.typing import NDArray

from apps.burner import services
from apps.burner.campaigns import Campaign
from apps.burner.models import Run
from apps.burner.training_data import TrainingCampaign, TrainingData, TrainingRecording
from apps.core.template_filters import duration
from apps.datasets.models import CoalLog, Dataset, Recording, SpanLabel
from apps.plant.models import Burner
from apps.registry.models import ModelVersion
from apps.registry.retraining import RetrainingPlan, Source, digest_of, require_offered
from apps.registry.services import training_set_of
from ml.burner.evaluation.ground_truth import GroundTruth, Span
from ml.burner.evaluation.same_footage import FootageIndex, Place, place_in_record
from ml.burner.recipe import BurnerMethod, BurnerRecipe
from ml.burner.states.episodes import episodes
from ml.errors import InputError
from ml.labels import FLAME_STATES, UNLABELLED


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
    data = TrainingData.gather(learnt, own_lags_s, recipe.method)
    recipe = replace(recipe, lag_s=own_lags_s[0] if learnt else None)
    try:
        services.require_trainable(learnt, data)
        problem = ""
    except InputError as error:
        problem = str(error)
    counter, numbers = _LabelCounter(before), {c.dataset: n for n, c in enumerate(learnt)}
    return RetrainingPlan(
        sources=[
            _chosen_source(learnt[numbers[each]], numbers[each], data, counter)
            if each in numbers
            else _other_source(each, burners, counter)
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
    if recipe.method is not BurnerMethod.GUIDED:
        notes.append(
            f"The {recipe.method} method uses labels only to name its states. To learn more from "
            "them, train a model with the guided method."
        )
    if recipe.window_s > 1:
        notes.append(
            f"The model averages {recipe.window_s} s at a time, so it can miss the labels of "
            "shorter spans."
        )
    return recipe, notes


class _LabelCounter:
    """Counts people's labels, and those that an earlier version did not learn."""

    def __init__(self, before: TrainingData) -> None:
        self._learnt = FootageIndex[TrainingRecording]()
        for each in before.recordings:
            if each.labels:
                self._learnt.add(place_in_record(asdict(each)), each)

    def count(self, labelled: Iterable[tuple[Place, NDArray[np.int8]]]) -> dict[str, Any]:
        totals, new = np.zeros(len(FLAME_STATES), int), 0
        for place, labels in labelled:
            known = labels != UNLABELLED
            if known.any():
                totals += np.bincount(labels[known], minlength=len(totals))
                new += int((known & (labels != self._learnt_labels(place, len(labels)))).sum())
        slugs = (state.slug for state in FLAME_STATES)
        return {"labels": dict(zip(slugs, totals.tolist(), strict=True)), "new": new}

    def _learnt_labels(self, place: Place, seconds: int) -> NDArray[np.int8]:
        spans = [
            Span(state, copy.convert(start_s), max(copy.convert(end_s), 0))
            for copy in self._learnt.copies(place)
            for state, start_s, end_s in episodes(
                copy.value.from_people(math.ceil(max(span.end_s for span in copy.value.labels)))
            )
            if state != UNLABELLED
        ]
        return GroundTruth(spans=spans).from_people(seconds)


def _chosen_source(
    campaign: Campaign, number: int, data: TrainingData, counter: _LabelCounter
) -> Source:
    summary, seconds = data.campaigns[number], {r.pk: r.seconds for r in campaign.recordings}
    recordings = data.recordings_of(number)
    used_s = sum(int((~each.is_left_out(seconds[each.id])).sum()) for each in recordings)
    notes = [f"It gives {duration(used_s)} of video."]
    if summary.logs:
        lag = "to be estimated" if summary.lag_s is None else f"of {summary.lag_s} s"
        names = ", ".join(log["name"] for log in summary.logs)
        notes.append(f"The log {names} labels it too, with a lag {lag}.")
    if summary.repeated_s:
        notes.append(
            f"{duration(summary.repeated_s)} is the same footage as in another "
            "recording, and counts once."
        )
        if SpanLabel.objects.filter(recording__dataset=campaign.dataset).exists():
            notes.append(
                "Labels that were given here on that footage are counted there, and would be lost "
                "if this campaign were discarded."
            )
    if summary.tested_s:
        notes.append(
            f"{duration(summary.tested_s)} is left out, because a test campaign "
            "has the same footage."
        )
    if used_s + summary.repeated_s + summary.tested_s < sum(seconds.values()):
        notes.append("It has no log, so only its labelled seconds are learnt.")
    if not campaign.dataset.burner_confirmed:
        notes.append(f"Nobody has confirmed that it shows {campaign.dataset.burner}.")
    labelled = (
        (place_in_record(asdict(each)), each.from_people(seconds[each.id]))
        for each in recordings
        if each.labels
    )
    return Source(dataset=campaign.dataset, chosen=True, notes=notes, **counter.count(labelled))


def _other_source(dataset: Any, burners: set[int], counter: _LabelCounter) -> Source:
    notes = []
    if dataset.test_only:
        notes.append("It is kept for testing.")
    elif dataset.burner_id not in burners:
        notes.append(f"It shows another burner, {dataset.burner}.")
    elif dataset.has_log:
        notes.append("It has a log. Tick it to learn from it, or leave it as a fair test.")
    campaign = Campaign.whole(dataset) if dataset.labelled else Campaign(dataset, [])
    labelled = (
        (place, GroundTruth(spans=spans).from_people(recording.seconds))
        for recording, place, spans in zip(
            campaign.recordings, campaign.places, campaign.spans, strict=True
        )
    )
    return Source(dataset=dataset, chosen=False, notes=notes, **counter.count(labelled))
