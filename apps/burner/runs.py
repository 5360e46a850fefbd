"""Classifying a campaign, and storing its timeline."""

from functools import partial
from typing import Any

import numpy as np

from apps.burner import publication_rules
from apps.burner.campaigns import Campaign
from apps.burner.comparisons import latest_run
from apps.burner.models import Episode, Run
from apps.burner.scoring import score_run
from apps.burner.training_data import lag_on
from apps.datasets.storage.second_cache import seconds_of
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
        recordings = seconds_of(
            campaign.recordings, model.recipe.view, model.preprocessing, decoding
        )
        reports = split_progress(classifying, [len(seconds) for seconds in recordings])
        self._campaign, self._lag_s = campaign, lag_s
        self._decoding = Decoding.HINDSIGHT if hindsight else model.live_decoding
        self._window_s = window_s or model.recipe.window_s
        self._predictions = [
            classify(model, seconds, hindsight=hindsight, window_s=window_s, progress=report)
            for seconds, report in zip(recordings, reports, strict=True)
        ]
        pairs = zip(campaign.recordings, self._predictions, strict=True)
        self.states = {recording.pk: own["state"] for recording, own in pairs}

    def stage(self, stage: StagedWrite, version: ModelVersion, job: Job) -> Run:
        states, dataset = np.concatenate(list(self.states.values())), self._campaign.dataset
        run = Run(
            version=version,
            dataset=dataset,
            job=job,
            partial=self._campaign.partial,
            decoding=self._decoding,
            window_s=self._window_s,
            seconds={state.slug: int((states == state).sum()) for state in State},
            lag_s=lag_on(dataset, version) if self._lag_s is None else self._lag_s,
        )
        blocks, review_spans = score_run(run, self._campaign, self._predictions)
        stage.insert([run])
        stage.insert(blocks)
        stage.insert(review_spans)
        stage.insert(
            [
                Episode(run=run, recording_id=recording, state=state, start_s=start, end_s=end)
                for recording, own in self.states.items()
                for state, start, end in episodes(own)
            ]
        )
        return run
