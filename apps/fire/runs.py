"""Deciding on an image set, and storing the decisions."""

from collections.abc import Sequence
from typing import Any

from apps.datasets.models import CLASSES, Picture
from apps.datasets.staging import Stage, staged
from apps.datasets.storage import store_image
from apps.fire.comparing import latest_run
from apps.fire.models import Decision, Explanation, Run
from apps.fire.queue import choose_audits
from apps.jobs.attempt import Attempt
from apps.registry.checkpoints import checkpoint
from apps.registry.comparing import Comparison
from apps.registry.models import ModelVersion
from apps.registry.services import load_bundle
from ml.fire.cascade import classify
from ml.fire.duplicates import near_any
from ml.fire.examples import Split
from ml.fire.explaining import explain
from ml.fire.model import FireModel
from ml.progress import Progress, Report, divide


def run_classification(attempt: Attempt, *, dataset: int, version: int) -> None:
    run, decisions = _classified(attempt, version, dataset, attempt.report)
    with staged(attempt) as stage:
        stage_run(stage, run, decisions)
        with stage.reveal():
            attempt.succeed(run, run=run.pk)


def run_comparison(attempt: Attempt, *, version: int, **query: Any) -> None:
    comparison = Comparison.asked(ModelVersion.objects.get(pk=version), query)
    lacking = [each.pk for each in comparison.versions if not latest_run(comparison, each)]
    results = [
        _classified(attempt, each, query["dataset"], report)
        for each, report in zip(lacking, divide(attempt.report, [1] * len(lacking)), strict=True)
    ]
    with staged(attempt) as stage:
        for run, decisions in results:
            stage_run(stage, run, decisions)
        with stage.reveal():
            attempt.succeed(comparison)


def _classified(
    attempt: Attempt, version: int, dataset: int, progress: Report
) -> tuple[Run, list[Decision]]:
    row = ModelVersion.objects.get(pk=version)
    model = FireModel.from_bundle(load_bundle(row))
    pictures = list(Picture.objects.filter(dataset=dataset).select_related("stored"))
    learnt = row.lessons.filter(split=Split.TRAIN).values_list("fingerprint", flat=True)
    run = Run(version=row, dataset_id=dataset, job=attempt.job, test_only=False)
    return run, decide(model, pictures, list(learnt), progress)


def decide(
    model: FireModel, pictures: Sequence[Picture], learnt: Sequence[int], progress: Report
) -> list[Decision]:
    """Unsaved rows. `learnt` holds the fingerprints of the model's training images."""
    labelled = [picture.label in CLASSES for picture in pictures]
    examples, memo = [picture.example for picture in pictures], checkpoint().memo
    decisions = classify(
        model,
        examples,
        thorough=any(labelled),  # an evaluation compares both networks on every image
        keep_squares=all(labelled),  # later models will be tested on the same
        memo=memo,
        progress=progress,
    )
    seen = near_any([picture.fingerprint for picture in pictures], learnt).tolist()
    return list(map(Decision.of, pictures, decisions, seen))


def stage_run(stage: Stage, run: Run, decisions: Sequence[Decision]) -> None:
    stage.insert([run])
    choose_audits(decisions)
    for decision in decisions:
        decision.run = run
    stage.insert(decisions)
    stage.on_reveal(run.record_meeting)


def run_explanation(attempt: Attempt, *, decision: int) -> None:
    row = Decision.objects.get(pk=decision)
    attempt.report(Progress("Looking inside the networks", 0))
    model = FireModel.from_bundle(load_bundle(row.run.version))
    sights = explain(model, row.picture.example.read(at_least=512))
    made = [
        Explanation(decision=row, sight=name, image=store_image(image))
        for name, image in sights.items()
    ]
    with attempt.writing():
        Explanation.objects.bulk_create(made, ignore_conflicts=True)
        attempt.succeed(row, decision=row.pk)
