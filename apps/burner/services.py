"""Starting burner work. Each function checks what it can at once, and records a job."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from apps.accounts.models import User
from apps.burner import publishable
from apps.burner.models import NameCheck, Run, StudyKind
from apps.datasets.logs import require_usable
from apps.datasets.models import Dataset, DatasetKind
from apps.datasets.selectors import require_content
from apps.datasets.services import require_imported, start_corrected
from apps.jobs.kinds import register
from apps.jobs.models import Job, Queue
from apps.jobs.services import enqueue
from apps.registry.models import ModelKind, ModelVersion
from apps.registry.services import checked_name, require_kind, training_set_of
from ml.burner.recipe import BurnerRecipe
from ml.burner.states import State
from ml.burner.view import View
from ml.errors import InputError

TRAIN = register("burner.train", queue=Queue.GPU, runner="apps.burner.training.run_training")
RENAME = register("burner.rename", queue=Queue.CPU, runner="apps.burner.training.run_renaming")
CLASSIFY = register(
    publishable.CLASSIFICATION, queue=Queue.CPU, runner="apps.burner.runs.run_classification"
)
COMPARE = register("burner.compare", queue=Queue.CPU, runner="apps.burner.runs.run_comparison")
SCORE = register("burner.score", queue=Queue.CPU, runner="apps.burner.scoring.run_scoring")
STUDIES = {
    kind: register(f"burner.{kind}", queue=Queue.GPU, runner=f"apps.burner.studies.run_{kind}")
    for kind in StudyKind
}
start_corrected.connect(publishable.queue_after_correction)


def start_training(
    *,
    dataset: Dataset,
    name: str,
    recipe: BurnerRecipe,
    parent: ModelVersion | None = None,
    user: User | None,
) -> Job:
    _require_ready(dataset)
    return enqueue(
        TRAIN,
        title=f"Train {checked_name(name)}",
        user=user,
        dataset=dataset.pk,
        name=checked_name(name),
        recipe=asdict(_with_the_burners_view(recipe, dataset)),
        parent=parent and parent.pk,
    )


def start_retraining(version: ModelVersion, *, user: User | None) -> Job:
    """The same recipe and campaign, with today's labels. Other campaigns stay fair tests."""
    recipe, dataset = BurnerRecipe.from_json(version.settings), training_set_of(version)
    return start_training(
        dataset=dataset, name=version.name, recipe=recipe, parent=version, user=user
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
    BurnerRecipe(window_s=1 if window_s is None else window_s, lag_s=lag_s)  # checks their ranges
    return enqueue(
        CLASSIFY,
        title=f"Classify {dataset} with {version}",
        user=user,
        dataset=dataset.pk,
        version=version.pk,
        hindsight=hindsight,
        window_s=window_s,
        lag_s=lag_s,
    )


def start_scoring(run: Run, *, lag_s: int, user: User) -> Job:
    """Score a timeline again, with this lag and today's labels, logs and bands."""
    require_usable(run.dataset)
    BurnerRecipe(lag_s=lag_s)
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
        recipe=asdict(_with_the_burners_view(recipe, dataset)),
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
    require_imported(dataset, DatasetKind.CAMPAIGN)
    require_content(dataset)
    require_usable(dataset)


def _with_the_burners_view(recipe: BurnerRecipe, dataset: Dataset) -> BurnerRecipe:
    assert dataset.burner is not None
    return replace(recipe, view=dataset.burner.view) if recipe.view == View() else recipe
