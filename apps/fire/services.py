"""Starting fire work. Each function checks what it can at once, and records a job."""

from dataclasses import asdict

from apps.accounts.models import User
from apps.datasets.models import Dataset, DatasetKind, PictureLabel
from apps.datasets.selectors import require_content, unlabelled_folders
from apps.datasets.services import require_imported
from apps.fire.models import Decision
from apps.jobs.kinds import register
from apps.jobs.models import Job, Queue
from apps.jobs.services import enqueue
from apps.registry.models import ModelKind, ModelVersion
from apps.registry.services import checked_name, require_kind, training_set_of
from ml.errors import InputError
from ml.fire.examples import Split, require_enough
from ml.fire.recipe import FireRecipe

TRAIN = register("fire.train", queue=Queue.GPU, runner="apps.fire.training.run_training")
ABLATE = register("fire.ablate", queue=Queue.GPU, runner="apps.fire.training.run_ablation")
CLASSIFY = register("fire.classify", queue=Queue.CPU, runner="apps.fire.runs.run_classification")
COMPARE = register("fire.compare", queue=Queue.CPU, runner="apps.fire.runs.run_comparison")
EXPLAIN = register("fire.explain", queue=Queue.INFER, runner="apps.fire.runs.run_explanation")


def start_training(
    *,
    dataset: Dataset,
    name: str,
    recipe: FireRecipe,
    parent: ModelVersion | None = None,
    user: User | None,
) -> Job:
    require_imported(dataset, DatasetKind.IMAGES)
    require_content(dataset)
    if dataset.test_only:
        raise InputError(f"{dataset} is kept for testing, so no model may learn from it.")
    learnt = dataset.pictures.exclude(split__in=(Split.TEST, Split.VALIDATION))
    try:
        require_enough(
            fire=learnt.filter(label=PictureLabel.FIRE).count(),
            non_fire=learnt.filter(label=PictureLabel.NON_FIRE).count(),
        )
    except InputError as error:
        unknown = ", ".join(
            f'"{folder}"' for folder, _ in unlabelled_folders(dataset)[:5] if folder
        )
        raise InputError(
            f"{error} These folders say neither: {unknown}." if unknown else error
        ) from None
    name = checked_name(name)
    return enqueue(
        TRAIN,
        title=f"Train {name}",
        user=user,
        dataset=dataset.pk,
        name=name,
        recipe=asdict(recipe),
        parent=parent and parent.pk,
    )


def start_retraining(version: ModelVersion, *, user: User | None) -> Job:
    """The same recipe, on today's labels, and on those that people gave in other sets."""
    recipe, dataset = FireRecipe.from_json(version.settings), training_set_of(version)
    return start_training(
        dataset=dataset, name=version.name, recipe=recipe, parent=version, user=user
    )


def start_classification(*, dataset: Dataset, version: ModelVersion, user: User | None) -> Job:
    require_kind(version, ModelKind.FIRE)
    require_imported(dataset, DatasetKind.IMAGES)
    require_content(dataset)
    title = f"Classify {dataset} with {version}"
    return enqueue(CLASSIFY, title=title, user=user, dataset=dataset.pk, version=version.pk)


def start_ablation(version: ModelVersion, *, user: User | None) -> Job:
    training_set_of(version)
    return enqueue(ABLATE, title=f"Ablation of {version}", user=user, version=version.pk)


def start_explanation(decision: Decision, *, user: User) -> Job:
    return enqueue(EXPLAIN, title=f"Explain {decision}", user=user, decision=decision.pk)
