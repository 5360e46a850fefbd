"""Starting fire work. Each function checks what it can at once, and records a job."""

from django.db import transaction

from apps.accounts.models import User
from apps.datasets.models import Dataset, PictureLabel
from apps.datasets.selectors import unlabelled_folders
from apps.datasets.services import start_import
from apps.fire.models import Decision, PlannedSamples
from apps.fire.training_samples import Selection
from apps.jobs.kinds import register
from apps.jobs.models import Job, Queue
from apps.jobs.periodic import repeat
from apps.jobs.services import enqueue
from apps.registry.comparisons import Comparison
from apps.registry.job_requests import enqueue_classification, enqueue_training
from apps.registry.models import ModelKind, ModelVersion
from apps.registry.ready_model import READY, name_is_free, ready_version
from apps.registry.services import require_dataset, require_kind, training_set_of
from ml.errors import InputError
from ml.fire.data.examples import require_enough_images
from ml.fire.recipe import FireMethod, FireRecipe
from ml.labels import Split

TRAIN = register("fire.train", queue=Queue.GPU, runner="apps.fire.training.run_training")
ABLATE = register("fire.ablate", queue=Queue.GPU, runner="apps.fire.training.run_ablation")
CLASSIFY = register("fire.classify", queue=Queue.CPU, runner="apps.fire.runs.run_classification")
IMPORT_AND_CLASSIFY = register(
    "fire.import_and_classify",
    queue=Queue.CPU,
    runner="apps.fire.runs.run_import_and_classification",
)
COMPARE = register("fire.compare", queue=Queue.CPU, runner="apps.fire.runs.run_comparison")
EXPLAIN = register("fire.explain", queue=Queue.INFER, runner="apps.fire.runs.run_explanation")
repeat("apps.fire.single_image.client.delete_expired_requests", every_s=60)


def start_training(*, dataset: Dataset, name: str, recipe: FireRecipe, user: User | None) -> Job:
    require_trainable(dataset)
    if name.strip() == READY and name_is_free():
        raise InputError(f'"{READY}" is the name of the built-in model. Choose another name.')
    if recipe.method is FireMethod.SIGLIP and not recipe.pretrained:
        raise InputError("Random weights need the method guarded or paper. Choose one of them.")
    given = [Split.VALIDATION] if dataset.automatic_split else [Split.VALIDATION, Split.TEST]
    learnt = dataset.pictures.exclude(split__in=given)
    try:
        require_enough_images(
            fire=learnt.filter(label=PictureLabel.FIRE).count(),
            non_fire=learnt.filter(label=PictureLabel.NON_FIRE).count(),
            both_classes=recipe.method.uses_resnet,
        )
    except InputError as error:
        unknown = ", ".join(
            f'"{folder}"' for folder, _ in unlabelled_folders(dataset)[:5] if folder
        )
        raise InputError(
            f"{error} The names of these folders do not say whether they show fire: {unknown}."
            if unknown
            else error
        ) from None
    return enqueue_training(
        TRAIN, dataset=dataset, name=name, recipe=recipe, parent=None, user=user
    )


@transaction.atomic
def start_retraining(
    version: ModelVersion, selection: Selection, *, dataset: Dataset, name: str, user: User | None
) -> Job:
    """The job learns these samples, with these labels, whatever is labelled while it waits."""
    job = enqueue_training(
        TRAIN,
        dataset=dataset,
        name=name,
        recipe=FireRecipe.from_json(version.settings),
        parent=version,
        user=user,
        datasets=sorted({sample.dataset for sample in selection.samples}),
    )
    PlannedSamples.objects.create(job=job, selection=vars(selection))
    return job


def require_trainable(dataset: Dataset) -> None:
    require_dataset(dataset, ModelKind.FIRE)
    if dataset.test_only:
        raise InputError(
            f"{dataset} is kept for testing, so no model may learn from it. Train on another set, "
            "or change this set's rules."
        )


def start_classification(
    *, dataset: Dataset, version: ModelVersion | None, user: User | None
) -> Job:
    """None stands for the ready model, which the job prepares if need be."""
    require_dataset(dataset, ModelKind.FIRE)
    if (version := version or ready_version()) is None:
        title = f"Classify {dataset} with {READY}"
        return enqueue(CLASSIFY, title=title, user=user, dataset=dataset.pk, version=None)
    require_kind(version, ModelKind.FIRE)
    return enqueue_classification(CLASSIFY, dataset=dataset, version=version, user=user)


def start_import_and_classification(dataset: Dataset, *, user: User | None) -> Job:
    """Read an image set's new files, and classify the set with the ready model."""
    return start_import(dataset, user=user, kind=IMPORT_AND_CLASSIFY)


def start_comparison(comparison: Comparison, *, user: User) -> Job:
    return comparison.start(COMPARE, user=user)


def start_ablation(version: ModelVersion, *, user: User | None) -> Job:
    if not FireRecipe.from_json(version.settings).method.uses_resnet:
        raise InputError(
            f"{version} has no DualArchClassNet. Train with the method guarded or paper."
        )
    training_set_of(version)
    return enqueue(ABLATE, title=f"Ablation of {version}", user=user, version=version.pk)


def start_explanation(decision: Decision, *, user: User) -> Job:
    return enqueue(EXPLAIN, title=f"Explain {decision}", user=user, decision=decision.pk)
