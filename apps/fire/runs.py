"""Deciding on an image set, and storing the decisions."""

from collections.abc import Sequence
from typing import Any

from apps.datasets.models import CLASSES, Picture
from apps.datasets.storage.files import store_image
from apps.datasets.storage.staging import StagedWrite
from apps.fire.comparisons import latest_run
from apps.fire.models import Decision, Explanation, Run
from apps.fire.review.queue import choose_spot_checks
from apps.jobs.attempt import Attempt
from apps.registry.checkpoints import checkpoint
from apps.registry.models import ModelVersion
from apps.registry.runs import SaveRun, classify_and_save, complete_comparison
from apps.registry.services import load_bundle
from ml.fire.data.near_duplicates import has_near_duplicate
from ml.fire.inference.cascade import classify
from ml.fire.inference.heat_maps import heat_maps
from ml.fire.model import FireModel
from ml.labels import Split
from ml.progress import Progress, Report


def run_classification(attempt: Attempt, *, dataset: int, version: int) -> None:
    classify_and_save(attempt, _classify, version=version, dataset=dataset)


def run_comparison(attempt: Attempt, **query: Any) -> None:
    complete_comparison(attempt, _classify, latest_run, **query)


def _classify(version: ModelVersion, dataset: int, progress: Report) -> SaveRun[Run]:
    model = FireModel.from_bundle(load_bundle(version))
    pictures = list(Picture.objects.filter(dataset=dataset).select_related("stored"))
    learnt = version.training_samples.filter(split=Split.TRAIN).values_list(
        "fingerprint", flat=True
    )
    decisions = decide(model, pictures, list(learnt), progress)
    return lambda stage, job: stage_run(
        stage, Run(version=version, dataset_id=dataset, job=job, test_only=False), decisions
    )


def decide(
    model: FireModel, pictures: Sequence[Picture], learnt: Sequence[int], progress: Report
) -> list[Decision]:
    """Return unsaved decisions. `learnt` holds the fingerprints of the training images."""
    labelled = [picture.label in CLASSES for picture in pictures]
    examples, feature_cache = [picture.example for picture in pictures], checkpoint().feature_cache
    decisions = classify(
        model,
        examples,
        second_stage_on_all=any(labelled),  # an evaluation compares both networks on every image
        cache_resized=all(labelled),  # later models will be tested on these too
        feature_cache=feature_cache,
        progress=progress,
    )
    seen = has_near_duplicate([picture.fingerprint for picture in pictures], learnt).tolist()
    return list(map(Decision.of, pictures, decisions, seen))


def stage_run(stage: StagedWrite, run: Run, decisions: Sequence[Decision]) -> Run:
    stage.insert([run])
    choose_spot_checks(decisions)
    for decision in decisions:
        decision.run = run
    stage.insert(decisions)
    stage.on_reveal(run.record_model_dataset)
    return run


def run_explanation(attempt: Attempt, *, decision: int) -> None:
    row = Decision.objects.get(pk=decision)
    attempt.report(Progress("Making the heat maps", 0))
    model = FireModel.from_bundle(load_bundle(row.run.version))
    maps = heat_maps(model, row.picture.example.read(at_least=512))
    made = [
        Explanation(decision=row, kind=name, image=store_image(image))
        for name, image in maps.items()
    ]
    with attempt.writing():
        Explanation.objects.bulk_create(made, ignore_conflicts=True)
        attempt.succeed(row, decision=row.pk)
