"""Classifying a campaign, and storing its timeline."""

from functools import partial
from typing import Any

import numpy as np

from apps.burner import publication_rules
from apps.burner.campaigns import Campaign
from apps.burner.comparisons import latest_run
from apps.burner.models import Episode, Run
from apps.burner.scoring import scored_blocks
from apps.datasets.storage.staging import StagedWrite
from apps.jobs.attempt import Attempt
from apps.jobs.models import Job
from apps.registry.checkpoints import checkpoint
from apps.registry.models import ModelVersion
from apps.registry.runs import SaveRun, classify_and_save, complete_comparison
from apps.registry.services import load_bundle
from ml.burner.model import BurnerModel
from ml.burner.states.decoding import Decoding
from ml.burner.states.episodes import episodes
from ml.burner.watching import classify
from ml.labels import State
from ml.progress import Report, split_progress


def run_classification(attempt: Attempt, *, dataset: int, version: int, **settings: Any) -> None:
    classify_and_save(
        attempt,
        partial(_classify, **settings),
        version=version,
        dataset=dataset,
        on_saved=publication_rules.queue_if_allowed,
    )


def run_comparison(attempt: Attempt, **query: Any) -> None:
    complete_comparison(attempt, _classify, latest_run, **query)


def _classify(
    version: ModelVersion, dataset: int, progress: Report, **settings: Any
) -> SaveRun[Run]:
    timeline = Timeline(load_model(version), Campaign.whole(dataset), progress, **settings)
    return lambda stage, job: timeline.stage(stage, version, job)


def load_model(version: ModelVersion) -> BurnerModel:
    return BurnerModel.from_bundle(load_bundle(version), checkpoint().feature_cache)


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
        decoding, classifying = split_progress(progress, [1, 1])
        recordings = campaign.seconds(model.recipe.view, model.preprocessing, decoding)
        reports = split_progress(classifying, [len(seconds) for seconds in recordings])
        self._campaign = campaign
        self._predictions = [
            classify(model, seconds, hindsight=hindsight, window_s=window_s, progress=report)
            for seconds, report in zip(recordings, reports, strict=True)
        ]
        states = np.concatenate([predictions["state"] for predictions in self._predictions])
        self.run = Run(
            dataset=campaign.dataset,
            decoding=Decoding.HINDSIGHT if hindsight else model.live_decoding,
            window_s=window_s or model.recipe.window_s,
            seconds={state.slug: int((states == state).sum()) for state in State},
            lag_s=(model.lag_s or 0) if lag_s is None else lag_s,
        )
        self._blocks = scored_blocks(self.run, campaign, self._predictions)

    def stage(self, stage: StagedWrite, version: ModelVersion, job: Job) -> Run:
        run, pairs = self.run, list(zip(self._campaign.recordings, self._predictions, strict=True))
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
