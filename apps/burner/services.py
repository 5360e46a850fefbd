"""Starting burner work. Each function checks what it can at once, and records a job."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from apps.accounts.models import User
from apps.burner import publication_rules
from apps.burner.models import NameCheck, Run, StudyKind
from apps.datasets.importing.coal_logs import require_usable
from apps.datasets.models import Dataset
from apps.datasets.services import start_corrected
from apps.jobs.kinds import register
from apps.jobs.models import Job, Queue
from apps.jobs.services import enqueue
from apps.registry.comparisons import Comparison
from apps.registry.job_requests import enqueue_classification, enqueue_training
from apps.registry.models import ModelKind, ModelVersion
from apps.registry.services import require_dataset, require_kind, training_set_of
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
STUDIES = {
    kind: register(f"burner.{kind}", queue=Queue.GPU, runner=f"apps.burner.studies.run_{kind}")
    for kind in StudyKind
}
start_corrected.connect(publication_rules.queue_after_correction)


def start_training(
    *,
    dataset: Dataset,
    name: str,
    recipe: BurnerRecipe,
    parent: ModelVersion | None = None,
    user: User | None,
) -> Job:
    _require_ready(dataset)
    recipe = _with_default_view(recipe, dataset)
    return enqueue_training(
        TRAIN, dataset=dataset, name=name, recipe=recipe, parent=parent, user=user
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
    """The window and the lag are the model's own, unless given."""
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


def start_scoring(run: Run, *, lag_s: int, user: User) -> Job:
    """Score a timeline again, with this lag and today's labels, logs and bands."""
    require_usable(run.dataset)
    BurnerRecipe.check_overrides(lag_s=lag_s)
    return enqueue(SCORE, title=f"Score {run}", user=user, run=run.pk, lag_s=lag_s)


def start_study(
    *, kind: str, dataset: Dataset, test_dataset: Dataset | None, recipe: BurnerRecipe, user: User
) -> Job:
    study = StudyKind(kind)
    test_dataset = test_dataset if study is StudyKind.METHODS else None
    for campaign in filter(None, (dataset, test_dataset)):
        _require_ready(campaign)
    return enqueue(
        STUDIES[study],
        title=f"{study.label} on {dataset}",
        user=user,
        dataset=dataset.pk,
        test_dataset=test_dataset and test_dataset.pk,
        recipe=asdict(_with_default_view(recipe, dataset)),
    )


def name_states(version: ModelVersion, names: Sequence[State], *, user: User) -> Job | None:
    """Confirm a model's names. Other names make a new version, since a version never changes."""
    if len(set(names)) != len(version.details["names"]):
        raise InputError("Give each state a different name.")
    if list(names) == version.details["names"]:
        NameCheck.objects.get_or_create(version=version, defaults={"checked_by": user})
        return None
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
