"""Training burner models, and storing them as versions."""

from dataclasses import asdict
from typing import Any

from apps.burner.campaigns import Campaign
from apps.burner.models import NameCheck, Run
from apps.burner.runs import Timeline
from apps.datasets.storage.staging import StagedWrite, staged
from apps.jobs.attempt import Attempt
from apps.jobs.models import Job
from apps.registry.checkpoints import checkpoint
from apps.registry.comparisons import Comparison
from apps.registry.models import ModelKind, ModelVersion
from apps.registry.services import load_bundle, stage_version, store_bundle, training_set_of
from ml.burner.features.preprocessing import Preprocessing
from ml.burner.fitting import fit
from ml.burner.model import BurnerModel
from ml.burner.recipe import BurnerRecipe
from ml.burner.training_set import Footage
from ml.device import Compute
from ml.labels import State
from ml.progress import Report, split_progress


def run_training(
    attempt: Attempt, *, dataset: int, name: str, recipe: dict[str, Any], parent: int | None
) -> None:
    trained = train(Campaign.whole(dataset), BurnerRecipe.from_json(recipe), attempt.report)
    with staged(attempt) as stage:
        run = trained.stage(stage, name, attempt.job, parent=parent)
        with stage.reveal():
            page = Comparison.from_query(run.version, {}) if parent else run
            attempt.succeed(page, version=run.version_id, run=run.pk)


def run_renaming(attempt: Attempt, *, version: int, names: list[int]) -> None:
    parent = ModelVersion.objects.get(pk=version)
    model = BurnerModel.from_bundle(load_bundle(parent)).renamed(list(map(State, names)))
    learnt = [recording["id"] for recording in parent.data["recordings"]]
    dataset = training_set_of(parent)
    campaign = Campaign(dataset, list(dataset.recordings.filter(pk__in=learnt)))
    renamed = NewVersion(model, campaign, attempt.report)
    with staged(attempt) as stage:
        run = renamed.stage(stage, parent.name, attempt.job, parent=version, data=parent.data)
        with stage.reveal():
            NameCheck.objects.create(version=run.version, checked_by=attempt.job.created_by)
            attempt.succeed(run.version, version=run.version_id, run=run.pk)


def footage(campaign: Campaign, recipe: BurnerRecipe, progress: Report) -> list[Footage]:
    return list(
        map(Footage, campaign.seconds(recipe.view, Preprocessing(), progress), campaign.truths)
    )


def train(campaign: Campaign, recipe: BurnerRecipe, progress: Report) -> "NewVersion":
    decoding, fitting, classifying = split_progress(
        progress, [1, 3 * recipe.schedule.epochs + 1, 1]
    )
    model = fit(
        footage(campaign, recipe, decoding), recipe, checkpoint=checkpoint(), progress=fitting
    )
    return NewVersion(model, campaign, classifying)


class NewVersion:
    """A model with its timeline of its own training video, ready to be saved."""

    def __init__(self, model: BurnerModel, campaign: Campaign, progress: Report) -> None:
        self.model, self._campaign = model, campaign
        self._timeline = Timeline(model, campaign, progress)
        self._bundle, self._frozen = store_bundle(model.to_bundle())

    def stage(
        self,
        stage: StagedWrite,
        name: str,
        job: Job,
        *,
        parent: int | None = None,
        data: Any = None,
    ) -> Run:
        model = self.model
        version = stage_version(
            stage,
            kind=ModelKind.BURNER,
            name=name,
            bundle=self._bundle,
            frozen=self._frozen,
            dataset=self._campaign.dataset,
            data=data or self._campaign.provenance(),
            settings=asdict(model.recipe),
            metrics={"scored_on": "training", **self._timeline.run.scores},
            details=model.diagnostics | {"lag_s": model.lag_s, "compute": str(Compute.detect())},
            parent_id=parent,
            job=job,
        )
        return self._timeline.stage(stage, version, job)
