"""Starting burner work. Each function checks what it can at once, and records a job."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from django.db import transaction

from apps.accounts.models import User
from apps.burner import publication_rules
from apps.burner.campaigns import Campaign
from apps.burner.models import NameCheck, RegionSuggestion, Run, StudyKind
from apps.burner.state_names import RETRAIN_INSTEAD, can_rename
from apps.burner.training_data import TrainingData, lag_on
from apps.core import audit
from apps.core.models import Topic
from apps.datasets.importing.coal_logs import require_usable
from apps.datasets.models import Dataset
from apps.datasets.services import start_corrected
from apps.jobs.kinds import register
from apps.jobs.models import Job, Queue
from apps.jobs.periodic import repeat
from apps.jobs.services import enqueue
from apps.plant.services import set_view
from apps.registry.comparisons import Comparison
from apps.registry.job_requests import enqueue_classification, enqueue_training
from apps.registry.models import ModelKind, ModelVersion
from apps.registry.services import require_dataset, require_kind, training_set_of
from ml.box import Box
from ml.burner.recipe import BurnerRecipe
from ml.burner.view import View
from ml.errors import InputError
from ml.labels import State

TRAIN = register("burner.train", queue=Queue.GPU, runner="apps.burner.training.run_training")
RENAME = register("burner.rename", queue=Queue.CPU, runner="apps.burner.training.run_renaming")
CLASSIFY = register(
    publication_rules.CLASSIFICATION, queue=Queue.CPU, runner="apps.burner.runs.run_classification"
)
COMPARE = register("burner.compare", queue=Queue.CPU, runner="apps.burner.runs.run_comparison")
SCORE = register("burner.score", queue=Queue.CPU, runner="apps.burner.scoring.run_scoring")
SUGGEST_REGION = register(
    "burner.suggest_region", queue=Queue.CPU, runner="apps.burner.region.sampling.run_suggestion"
)
STUDIES = {
    kind: register(f"burner.{kind}", queue=Queue.GPU, runner=f"apps.burner.studies.run_{kind}")
    for kind in StudyKind
}
start_corrected.connect(publication_rules.queue_after_correction)
repeat("apps.burner.current_scores.update_review_queues", every_s=10)


def start_training(
    *,
    dataset: Dataset,
    other_datasets: Sequence[Dataset] = (),
    name: str,
    recipe: BurnerRecipe,
    user: User | None,
) -> Job:
    """The recipe's lag is that of `dataset`. Each of the others has its own."""
    data = training_data([dataset, *other_datasets], recipe)
    recipe = replace(_with_default_view(recipe, dataset), lag_s=data.campaigns[0].lag_s)
    return enqueue_training_on(data, name=name, recipe=recipe, parent=None, user=user)


def training_data(datasets: Sequence[Dataset], recipe: BurnerRecipe) -> TrainingData:
    for dataset in datasets:
        require_dataset(dataset, ModelKind.BURNER)
    campaigns = list(map(Campaign.whole, dict.fromkeys(datasets)))
    lags_s = [campaign.dataset.lag_s for campaign in campaigns]
    if recipe.lag_s is not None:
        lags_s[0] = recipe.lag_s
    data = TrainingData.gather(campaigns, lags_s, recipe.method)
    require_trainable(campaigns, data)
    return data


def require_trainable(campaigns: Sequence[Campaign], data: TrainingData) -> None:
    for dataset in (campaign.dataset for campaign in campaigns):
        _require_ready(dataset)
        if dataset.test_only:
            raise InputError(
                f"{dataset} is kept for testing, so no model may learn from it. Train on another "
                "campaign, or change this one's rules."
            )
    if not campaigns:
        raise InputError("Choose at least one campaign to learn from.")
    if not data.recordings:
        raise InputError(
            "There is nothing to learn from: a campaign that is kept for testing has the same "
            "footage."
        )


def enqueue_training_on(
    data: TrainingData,
    *,
    name: str,
    recipe: BurnerRecipe,
    parent: ModelVersion | None,
    user: User | None,
) -> Job:
    ids = [campaign.id for campaign in data.campaigns]
    return enqueue_training(
        TRAIN,
        dataset=Dataset.objects.get(pk=ids[0] or 0),
        name=name,
        recipe=recipe,
        parent=parent,
        user=user,
        datasets=ids,
        data=asdict(data),
    )


def start_classification(
    *,
    dataset: Dataset,
    version: ModelVersion,
    hindsight: bool = False,
    window_s: int | None = None,
    lag_s: int | None = None,
    user: User | None,
) -> Job:
    """Unless they are given, the window is the model's own, and the lag is from `lag_on`."""
    require_kind(version, ModelKind.BURNER)
    _require_ready(dataset)
    BurnerRecipe.check_overrides(window_s=window_s, lag_s=lag_s)
    return enqueue_classification(
        CLASSIFY,
        dataset=dataset,
        version=version,
        user=user,
        hindsight=hindsight,
        window_s=window_s,
        lag_s=lag_s,
    )


def start_comparison(comparison: Comparison, *, user: User) -> Job:
    if comparison.dataset:
        require_usable(comparison.dataset)
    return comparison.start(COMPARE, user=user)


@transaction.atomic
def set_lag(dataset: Dataset, lag_s: int | None, *, user: User | None) -> None:
    """Set the lag for a campaign's timelines and for training. None leaves it to each model."""
    BurnerRecipe.check_overrides(lag_s=lag_s)
    dataset.lag_s = lag_s
    dataset.save(update_fields=["lag_s"])
    runs = Run.objects.filter(dataset=dataset)
    for version in ModelVersion.objects.filter(pk__in=runs.values("version")):
        runs.filter(version=version).update(lag_s=lag_on(dataset, version))
    lag = "each model's own" if lag_s is None else f"{lag_s} s"
    audit.record(user, Topic.SETTING, f"Set the lag of {dataset} to {lag}.")


def start_study(
    *, kind: str, dataset: Dataset, test_dataset: Dataset | None, recipe: BurnerRecipe, user: User
) -> Job:
    study = StudyKind(kind)
    test_dataset = test_dataset if study is StudyKind.METHODS else None
    training_data([dataset], recipe)
    if test_dataset:
        _require_ready(test_dataset)
    return enqueue(
        STUDIES[study],
        title=f"{study.label} on {dataset}",
        user=user,
        dataset=dataset.pk,
        test_dataset=test_dataset and test_dataset.pk,
        recipe=asdict(_with_default_view(recipe, dataset)),
    )


def start_region_suggestion(dataset: Dataset, *, user: User | None) -> Job:
    _require_ready(dataset)
    return enqueue(
        SUGGEST_REGION, title=f"Suggest a region for {dataset}", user=user, dataset=dataset.pk
    )


def accept_region(
    suggestion: RegionSuggestion,
    *,
    region: Box | None = None,
    masks: Sequence[Box] | None = None,
    user: User,
) -> View:
    """Save it for the campaign's burner. `region` adjusts it, and `masks` replace the burner's."""
    burner = suggestion.dataset.burner
    assert burner is not None
    if region is None:
        if not suggestion.region:
            raise InputError("No flame was found in this campaign, so give the region yourself.")
        region = Box(**suggestion.region)
    view = View(region, burner.view.masks if masks is None else tuple(masks))
    set_view(burner, view, user=user)
    return view


def name_states(version: ModelVersion, names: Sequence[State], *, user: User) -> Job | None:
    """Confirm a model's names. Other names make a new version, since a version never changes."""
    if len(set(names)) != len(version.details["names"]):
        raise InputError("Give each state a different name.")
    if list(names) == version.details["names"]:
        NameCheck.objects.get_or_create(version=version, defaults={"checked_by": user})
        return None
    if not can_rename(version):
        raise InputError(f"The states of this method cannot be renamed. {RETRAIN_INSTEAD}")
    training_set_of(version)
    return enqueue(
        RENAME, title=f"Rename the states of {version}", user=user, version=version.pk, names=names
    )


def _require_ready(dataset: Dataset) -> None:
    require_dataset(dataset, ModelKind.BURNER)
    require_usable(dataset)


def _with_default_view(recipe: BurnerRecipe, dataset: Dataset) -> BurnerRecipe:
    assert dataset.burner is not None
    return replace(recipe, view=dataset.burner.view) if recipe.view == View() else recipe
