"""The jobs behind the comparison of methods and the latent-size study."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from apps.burner.campaigns import Campaign
from apps.burner.models import Study, StudyKind
from apps.burner.services import training_data
from apps.burner.timeline.axis import Axis, Bar, as_spans, lane, longest
from apps.burner.training import footage
from apps.datasets.models import Dataset
from apps.datasets.storage.files import store_image
from apps.datasets.storage.second_cache import seconds_of
from apps.jobs.attempt import Attempt
from apps.registry.checkpoints import checkpoint
from ml.burner.evaluation import studies
from ml.burner.evaluation.same_footage import learnt_footage
from ml.burner.evaluation.scoring import score
from ml.burner.model import BurnerModel
from ml.burner.recipe import BurnerMethod, BurnerRecipe
from ml.burner.training_set import TrainingSet
from ml.burner.watching import classify_with_each
from ml.labels import FLAME_STATES
from ml.progress import Report, split_progress

LATENT_SIZES = (2, 256, 512, 1024, 2048, 4096)
SPANS_KEPT = 24
"""How many spans are stored for each cell of each method's confusion matrix."""


def run_methods(
    attempt: Attempt, *, dataset: int, test_dataset: int | None, recipe: dict[str, Any]
) -> None:
    settings, training = BurnerRecipe.from_json(recipe), Campaign.whole(dataset)
    decoding, fitting, on_training, on_test = split_progress(
        attempt.report, [1, 18, 1.5, 2 * bool(test_dataset)]
    )
    learnt = training_data([training.dataset], settings)
    data = TrainingSet(footage(learnt, settings, decoding), settings.window_s)
    models = studies.fit_every_method(data, settings, checkpoint(), fitting)
    lag_s = models[0].lag_s or 0
    papers = next(model for model in models if model.recipe.method is BurnerMethod.PAPER)
    results = {
        "lag_s": lag_s,
        "variance_kept": sum(papers.diagnostics["explained_variance"]),
        "training": _evaluate_methods(models, training, lag_s, on_training),
    }
    if test_dataset:
        test = Campaign.whole(test_dataset)
        test_lag_s = lag_s if test.dataset.lag_s is None else test.dataset.lag_s
        results["test"] = _evaluate_methods(models, test, test_lag_s, on_test)
        seen, pairs = (
            learnt_footage(learnt.to_json()),
            zip(test.places, test.recordings, strict=True),
        )
        results["overlaps"] = any(seen.covers(place, each.seconds).any() for place, each in pairs)
    _finish(attempt, kind=StudyKind.METHODS, test_dataset_id=test_dataset, results=results)


def _evaluate_methods(
    models: Sequence[BurnerModel], campaign: Campaign, lag_s: int, progress: Report
) -> dict[str, Any]:
    """Every model's scores and timeline on one campaign."""
    decoding, classifying = split_progress(progress, [1, 1])
    recordings = seconds_of(
        campaign.recordings, models[0].recipe.view, models[0].preprocessing, decoding
    )
    reports = split_progress(classifying, [len(seconds) for seconds in recordings])
    by_recording = [
        classify_with_each(models, seconds, progress=report)
        for seconds, report in zip(recordings, reports, strict=True)
    ]
    axis = Axis(campaign.recordings)

    def drawn(states: NDArray[np.int8]) -> list[Bar]:
        return lane(axis.stretches(states), 0, axis.length_s)

    def spans(where: NDArray[np.bool_]) -> list[dict[str, Any]]:
        return as_spans(longest(axis.where(where))[:SPANS_KEPT], axis)

    labels = axis.joined(
        [truth.labels(len(s), lag_s) for truth, s in zip(campaign.truths, recordings, strict=True)]
    )
    methods = []
    for model, predictions in zip(models, zip(*by_recording, strict=True), strict=True):
        states = [each["state"] for each in predictions]
        predicted = axis.joined(states)
        methods.append(
            {
                "method": model.recipe.method,
                "scores": score(states, campaign.truths, lag_s),
                "lane": drawn(predicted),
                "spans": [
                    [spans((labels == label) & (predicted == state)) for state in FLAME_STATES]
                    for label in FLAME_STATES
                ],
            }
        )
    return {"axis": axis.describe(), "labels": drawn(labels), "lag_s": lag_s, "methods": methods}


def run_latent_sizes(
    attempt: Attempt, *, dataset: int, test_dataset: None, recipe: dict[str, Any]
) -> None:
    settings = BurnerRecipe.from_json(recipe)
    decoding, training = split_progress(attempt.report, [1, 60])
    learnt = training_data([Dataset.objects.get(pk=dataset)], settings)
    data = TrainingSet(footage(learnt, settings, decoding), settings.window_s)
    trials = list(studies.latent_trials(data, settings, checkpoint(), training, sizes=LATENT_SIZES))
    rows = [data.sample_frames(studies.SHOWN_FRAMES), *(trial.reconstructions for trial in trials)]
    sheet = store_image(Image.fromarray(np.vstack([np.hstack(list(row)) for row in rows])))
    results = [{"size": t.size, "error": t.error, "live_units": t.live_units} for t in trials]
    _finish(attempt, kind=StudyKind.LATENT_SIZES, sheet=sheet, results={"trials": results})


def _finish(attempt: Attempt, **fields: Any) -> None:
    job = attempt.job
    with attempt.writing():
        study = Study.objects.create(
            dataset_id=job.arguments["dataset"], recipe=job.arguments["recipe"], job=job, **fields
        )
        attempt.succeed(study, study=study.pk)
