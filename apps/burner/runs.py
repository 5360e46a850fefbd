"""Classifying a campaign, and storing its timeline."""

from typing import Any

import numpy as np

from apps.burner import publishable
from apps.burner.campaigns import Campaign
from apps.burner.comparing import latest_run
from apps.burner.models import Episode, Run
from apps.burner.scoring import scored_blocks
from apps.datasets.staging import Stage, staged
from apps.jobs.attempt import Attempt
from apps.jobs.models import Job
from apps.registry.checkpoints import checkpoint
from apps.registry.comparing import Comparison
from apps.registry.models import ModelVersion
from apps.registry.services import load_bundle
from ml.burner.decoding import Decoding
from ml.burner.episodes import episodes
from ml.burner.model import BurnerModel
from ml.burner.states import State
from ml.burner.watching import classify
from ml.progress import Report, divide


def run_classification(attempt: Attempt, *, dataset: int, version: int, **settings: Any) -> None:
    row = ModelVersion.objects.get(pk=version)
    model, campaign = load_model(row), Campaign.whole(dataset)
    timeline = Timeline(model, campaign, attempt.report, **settings)
    with staged(attempt) as stage:
        run = timeline.stage(stage, row, attempt.job)
        with stage.reveal():
            publishable.queue_if_allowed(run)
            attempt.succeed(run, run=run.pk)


def run_comparison(attempt: Attempt, *, version: int, **query: Any) -> None:
    comparison = Comparison.asked(ModelVersion.objects.get(pk=version), query)
    lacking = [each for each in comparison.versions if not latest_run(comparison, each)]
    campaign = Campaign.whole(query["dataset"])
    timelines = [
        Timeline(load_model(each), campaign, report)
        for each, report in zip(lacking, divide(attempt.report, [1] * len(lacking)), strict=True)
    ]
    with staged(attempt) as stage:
        for each, timeline in zip(lacking, timelines, strict=True):
            timeline.stage(stage, each, attempt.job)
        with stage.reveal():
            attempt.succeed(comparison)


def load_model(version: ModelVersion) -> BurnerModel:
    return BurnerModel.from_bundle(load_bundle(version), checkpoint().memo)


class Timeline:
    """A model's states for a campaign, ready to be stored as a run."""

    def __init__(
        self,
        model: BurnerModel,
        campaign: Campaign,
        progress: Report,
        *,
        hindsight: bool = False,
        window_s: int | None = None,
        lag_s: int | None = None,
    ) -> None:
        decoding, classifying = divide(progress, [1, 1])
        recordings = campaign.seconds(model.recipe.view, decoding)
        reports = divide(classifying, [len(seconds) for seconds in recordings])
        self._campaign = campaign
        self._verdicts = [
            classify(model, seconds, hindsight=hindsight, window_s=window_s, progress=report)
            for seconds, report in zip(recordings, reports, strict=True)
        ]
        states = np.concatenate([verdicts["state"] for verdicts in self._verdicts])
        self.run = Run(
            dataset=campaign.dataset,
            decoding=Decoding.HINDSIGHT if hindsight else model.live_decoding,
            window_s=window_s or model.recipe.window_s,
            seconds={state.slug: int((states == state).sum()) for state in State},
            lag_s=(model.lag_s or 0) if lag_s is None else lag_s,
        )
        self._blocks = scored_blocks(self.run, campaign, self._verdicts)

    def stage(self, stage: Stage, version: ModelVersion, job: Job) -> Run:
        run, pairs = self.run, list(zip(self._campaign.recordings, self._verdicts, strict=True))
        learnt = {recording["sha256"] for recording in version.data["recordings"]}
        run.version, run.job = version, job
        run.trained_on_s = sum(
            len(own) for recording, own in pairs if recording.stored_id in learnt
        )
        stage.insert([run])
        stage.insert(self._blocks)
        stage.insert(
            [
                Episode(run=run, recording=recording, state=state, start_s=start, end_s=end)
                for recording, own in pairs
                for state, start, end in episodes(own["state"])
            ]
        )
        return run
