"""The jobs that run versions on a dataset. Each pipeline supplies only its way of classifying."""

from collections.abc import Callable
from typing import Any

from apps.datasets.storage.staging import StagedWrite, staged
from apps.jobs.attempt import Attempt
from apps.jobs.models import Job
from apps.registry.comparisons import Comparison, LatestRun
from apps.registry.models import ModelVersion, RunT
from ml.progress import Report, split_progress

SaveRun = Callable[[StagedWrite, Job], RunT]
"""Writes a finished classification to the database. It stays hidden until the stage is revealed."""
Classify = Callable[[ModelVersion, int, Report], SaveRun[RunT]]
"""Runs a version on the dataset with this id. It is the slow part, and writes nothing."""


def classify_and_save(
    attempt: Attempt,
    classify: Classify[RunT],
    *,
    version: int,
    dataset: int,
    on_saved: Callable[[RunT], None] = lambda run: None,
    progress: Report | None = None,
) -> None:
    """`on_saved` is called in the transaction that shows the run."""
    save = classify(ModelVersion.objects.get(pk=version), dataset, progress or attempt.report)
    with staged(attempt) as stage:
        run = save(stage, attempt.job)
        with stage.reveal():
            on_saved(run)
            attempt.succeed(run, run=run.pk)


def complete_comparison(
    attempt: Attempt,
    classify: Classify[RunT],
    latest_run: LatestRun[RunT],
    *,
    version: int,
    **query: Any,
) -> None:
    """Run each of the compared versions that has no run on the test set yet."""
    comparison = Comparison.from_query(ModelVersion.objects.get(pk=version), query)
    lacking = [each for each in comparison.versions if not latest_run(comparison, each)]
    reports = split_progress(attempt.report, [1] * len(lacking))
    saves = [
        classify(each, query["dataset"], report)
        for each, report in zip(lacking, reports, strict=True)
    ]
    with staged(attempt) as stage:
        for save in saves:
            save(stage, attempt.job)
        with stage.reveal():
            attempt.succeed(comparison)
