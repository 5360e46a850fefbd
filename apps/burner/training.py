"""Training burner models, and storing them as versions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from apps.burner.campaigns import Campaign
from apps.burner.models import NameCheck, Run
from apps.burner.runs import Timeline
from apps.burner.services import training_data
from apps.burner.training_data import TrainingData
from apps.core.batching import ids_in
from apps.datasets.footage import all_recordings
from apps.datasets.models import Dataset, Recording
from apps.datasets.storage.second_cache import seconds_of
from apps.datasets.storage.staging import StagedWrite, staged
from apps.jobs.attempt import Attempt
from apps.jobs.models import Job
from apps.registry.checkpoints import checkpoint
from apps.registry.comparisons import Comparison
from apps.registry.models import ModelKind, ModelVersion
from apps.registry.services import load_bundle, stage_version, store_bundle
from ml.burner.evaluation.ground_truth import GroundTruth
from ml.burner.evaluation.scoring import LabelledStates, score_recordings
from ml.burner.features.preprocessing import Preprocessing
from ml.burner.fitting import fit
from ml.burner.model import BurnerModel
from ml.burner.recipe import BurnerRecipe
from ml.burner.training_set import Footage
from ml.device import Compute
from ml.labels import State
from ml.progress import Report, split_progress


def run_training(
    attempt: Attempt,
    *,
    dataset: int,
    name: str,
    recipe: dict[str, Any],
    parent: int | None,
    data: dict[str, Any] | None = None,
    **_datasets: Any,
) -> None:
    """A job that was recorded by release 0.1.0 has no `data`."""
    settings = BurnerRecipe.from_json(recipe)
    learnt = (
        TrainingData.from_json(data)
        if data
        else training_data([Dataset.objects.get(pk=dataset)], settings)
    )
    trained = train(learnt, settings, attempt.report)
    with staged(attempt) as stage:
        run = trained.stage(stage, name, attempt.job, parent=parent)
        with stage.reveal():
            page = Comparison.from_query(run.version, {}) if parent else run
            attempt.succeed(page, version=run.version_id, run=run.pk)


def run_renaming(attempt: Attempt, *, version: int, names: list[int]) -> None:
    parent = ModelVersion.objects.get(pk=version)
    model = BurnerModel.from_bundle(load_bundle(parent)).renamed(list(map(State, names)))
    data = TrainingData.of(parent)
    renamed = NewVersion(model, data, data.truths(), attempt.report)
    with staged(attempt) as stage:
        run = renamed.stage(stage, parent.name, attempt.job, parent=version)
        with stage.reveal():
            NameCheck.objects.create(version=run.version, checked_by=attempt.job.created_by)
            attempt.succeed(run.version, version=run.version_id, run=run.pk)


def footage(data: TrainingData, recipe: BurnerRecipe, progress: Report) -> list[Footage]:
    rows = _rows_of(data)
    recordings = [rows[each.id] for each in data.recordings]
    seconds = seconds_of(recordings, recipe.view, Preprocessing(), progress)
    return [
        Footage(own, truth, each.campaign, data.campaigns[each.campaign].lag_s, each.left_out)
        for own, truth, each in zip(seconds, data.truths(), data.recordings, strict=True)
    ]


def train(data: TrainingData, recipe: BurnerRecipe, progress: Report) -> "NewVersion":
    decoding, fitting, classifying = split_progress(
        progress, [1, 3 * recipe.schedule.epochs + 1, 1]
    )
    video = footage(data, recipe, decoding)
    model = fit(video, recipe, checkpoint=checkpoint(), progress=fitting)
    return NewVersion(model, data, [each.truth for each in video], classifying)


def _rows_of(data: TrainingData) -> dict[int, Recording]:
    return {
        row.pk: row for row in all_recordings().filter(ids_in(each.id for each in data.recordings))
    }


class NewVersion:
    """A model with its timeline of each campaign that it learnt from, ready to be saved."""

    def __init__(
        self,
        model: BurnerModel,
        data: TrainingData,
        truths: Sequence[GroundTruth],
        progress: Report,
    ) -> None:
        self.model, self._data = model, data
        campaigns = _campaigns_to_classify(data)
        lengths = [sum(each.duration_s for each in c.recordings) for c in campaigns]
        self._timelines = [
            Timeline(model, campaign, report)
            for campaign, report in zip(campaigns, split_progress(progress, lengths), strict=True)
        ]
        self._metrics = self._score(truths)
        self._bundle, self._frozen = store_bundle(model.to_bundle())

    def _score(self, truths: Sequence[GroundTruth]) -> dict[str, Any]:
        """Score the seconds that it learnt from, and record in the data what was counted."""
        states = {pk: own for each in self._timelines for pk, own in each.states.items()}
        lags_s = {
            each["campaign"]: each["lag_s"] for each in self.model.diagnostics.get("campaigns", ())
        }
        scored = []
        for recording, truth in zip(self._data.recordings, truths, strict=True):
            own = states.get(recording.id, np.zeros(0, np.int8))
            labelled = LabelledStates.of(
                own, truth, lags_s.get(recording.campaign, self.model.lag_s) or 0
            )
            scored.append(labelled.without(recording.is_left_out(len(own))))
            recording.counted = scored[-1].counted_spans()
        return score_recordings(scored)

    def stage(self, stage: StagedWrite, name: str, job: Job, *, parent: int | None = None) -> Run:
        """Return its timeline of the first campaign."""
        model = self.model
        version = stage_version(
            stage,
            kind=ModelKind.BURNER,
            name=name,
            bundle=self._bundle,
            frozen=self._frozen,
            dataset_id=self._data.campaigns[0].id,
            data=self._data.to_json(),
            settings=asdict(model.recipe),
            metrics={"scored_on": "training", **self._metrics},
            details=model.diagnostics | {"lag_s": model.lag_s, "compute": str(Compute.detect())},
            parent_id=parent,
            job=job,
        )
        runs = [timeline.stage(stage, version, job) for timeline in self._timelines]
        return runs[0]


def _campaigns_to_classify(data: TrainingData) -> list[Campaign]:
    """The whole of the first campaign, and the recordings of the others that were learnt from."""
    learnt = defaultdict(list)
    for row in _rows_of(data).values():
        learnt[row.dataset_id].append(row)
    datasets = Dataset.objects.in_bulk([each.id for each in data.campaigns])
    first, *others = (datasets[each.id] for each in data.campaigns if each.id in datasets)
    return [Campaign.whole(first)] + [
        Campaign(each, own, partial=len(own) < each.recordings.count())
        for each in others
        if (own := learnt[each.pk])
    ]
