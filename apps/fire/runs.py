"""Deciding on an image set, and storing the decisions."""

from collections.abc import Sequence
from typing import Any

from apps.datasets.importing.job import import_uploads
from apps.datasets.models import CLASSES, Dataset, Picture
from apps.datasets.selectors import image_records, require_content
from apps.datasets.storage.files import store_image
from apps.datasets.storage.staging import StagedWrite
from apps.fire.comparisons import latest_run
from apps.fire.models import Decision, Explanation, Run
from apps.fire.spot_checks import choose_spot_checks
from apps.fire.training_samples import sample_records
from apps.jobs.attempt import Attempt
from apps.registry.checkpoints import checkpoint
from apps.registry.models import ModelVersion
from apps.registry.ready_model import ready_version
from apps.registry.ready_preparation import get_or_prepare
from apps.registry.runs import SaveRun, classify_and_save, complete_comparison
from apps.registry.services import load_bundle
from ml.fire.data.examples import ImageRecord
from ml.fire.data.overlap import overlaps
from ml.fire.heat_maps import heat_maps
from ml.fire.inference.review_priority import review_priorities
from ml.fire.methods import FireModel, classify, model_from_bundle
from ml.progress import Progress, Report, split_progress


def run_classification(attempt: Attempt, *, dataset: int, version: int | None) -> None:
    """With no version, it uses the ready model, and first prepares that if need be."""
    if version is None:
        _classify_with_ready(attempt, dataset, attempt.report)
    else:
        classify_and_save(attempt, _classify, version=version, dataset=dataset)


def run_import_and_classification(attempt: Attempt, *, dataset: int) -> None:
    importing, classifying = split_progress(attempt.report, [1, 9])
    images = Dataset.objects.get(pk=dataset)
    import_uploads(attempt, images, importing)
    require_content(images)
    # What follows may fail, or wait on a download, though the set is whole.
    Dataset.objects.filter(pk=dataset, import_job=attempt.job).update(import_job=None)
    _classify_with_ready(attempt, dataset, classifying)


def _classify_with_ready(attempt: Attempt, dataset: int, progress: Report) -> None:
    preparing, classifying = split_progress(progress, [ready_version() is None, 1])
    version = get_or_prepare(attempt, preparing)
    classify_and_save(attempt, _classify, version=version.pk, dataset=dataset, progress=classifying)


def run_comparison(attempt: Attempt, **query: Any) -> None:
    complete_comparison(attempt, _classify, latest_run, **query)


def _classify(version: ModelVersion, dataset: int, progress: Report) -> SaveRun[Run]:
    pictures = list(Picture.objects.filter(dataset=dataset).select_related("stored"))
    decisions = decide_with(version, pictures, progress)
    return lambda stage, job: stage_run(
        stage, Run(version=version, dataset_id=dataset, job=job, test_only=False), decisions
    )


def decide_with(
    version: ModelVersion, pictures: Sequence[Picture], progress: Report
) -> list[Decision]:
    """Return a saved version's unsaved decisions on pictures of one set."""
    model = model_from_bundle(load_bundle(version))
    return decide(model, pictures, sample_records(version), progress)


def decide(
    model: FireModel,
    pictures: Sequence[Picture],
    samples: Sequence[ImageRecord],
    progress: Report,
) -> list[Decision]:
    """Return unsaved decisions on pictures of one set. `samples` are those of the training."""
    labelled = [picture.label in CLASSES for picture in pictures]
    examples, feature_cache = [picture.example for picture in pictures], checkpoint().feature_cache
    decisions = classify(
        model,
        examples,
        second_stage_on_all=any(labelled),  # an evaluation compares both stages on every image
        will_recur=all(labelled),  # later models will be tested on these too
        feature_cache=feature_cache,
        progress=progress,
    )
    # It takes the whole set to tell whether some of its pictures come from a fixed camera.
    whole_set = image_records(Picture.objects.filter(dataset__in={p.dataset_id for p in pictures}))
    records = whole_set | {picture.pk: picture.record for picture in pictures}
    overlap = dict(zip(records, overlaps(list(records.values()), samples), strict=True))
    return [
        Decision.of(picture, decision, *overlap[picture.pk], priority=priority)
        for picture, decision, priority in zip(
            pictures, decisions, review_priorities(decisions), strict=True
        )
    ]


def stage_run(stage: StagedWrite, run: Run, decisions: Sequence[Decision]) -> Run:
    stage.insert([run])
    choose_spot_checks(run, decisions)
    for decision in decisions:
        decision.run = run
    stage.insert(decisions)
    stage.on_reveal(run.record_model_dataset)
    return run


def run_explanation(attempt: Attempt, *, decision: int) -> None:
    row = Decision.objects.get(pk=decision)
    attempt.report(Progress("Making the heat maps", 0))
    model = model_from_bundle(load_bundle(row.run.version))
    maps = heat_maps(model, row.picture.example.read(at_least=512))
    made = [
        Explanation(decision=row, kind=name, image=store_image(image))
        for name, image in maps.items()
    ]
    with attempt.writing():
        Explanation.objects.bulk_create(made, ignore_conflicts=True)
        attempt.succeed(row, decision=row.pk)
