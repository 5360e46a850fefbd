"""Campaigns with timelines written straight to the database, for tests that need no video."""

import io
from datetime import UTC, datetime, timedelta

import numpy as np

from apps.burner.campaigns import Campaign
from apps.burner.models import BLOCK_S, Run, StateBlock
from apps.burner.scoring import block_columns
from apps.datasets.models import Dataset, Recording
from apps.datasets.storage.files import store
from apps.jobs.models import Job, Status
from apps.plant.services import get_or_create_burner
from apps.registry.services import add_version
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.evaluation.firing import Firing
from ml.burner.evaluation.ground_truth import REFERENCE
from ml.burner.evaluation.scoring import agreement, events
from ml.burner.states.predictions import PREDICTION
from ml.labels import State

START = datetime(2025, 1, 1, tzinfo=UTC)


def campaign_of(seconds):
    """A recording for each hour."""
    dataset = Dataset.objects.create(kind="campaign", name="Day", burner=get_or_create_burner("F3"))
    Recording.objects.bulk_create(
        Recording(
            dataset=dataset,
            name=f"{first // BLOCK_S}.mp4",
            stored=store(io.BytesIO(f"{dataset.pk} {first}".encode())),
            start=START + timedelta(seconds=first),
            duration_s=min(BLOCK_S, seconds - first),
            frames=1,
            width=96,
            height=64,
        )
        for first in range(0, seconds, BLOCK_S)
    )
    return dataset


def predictions_of(states):
    """As a model with no stability index and no reference view gives them."""
    predictions = np.zeros(len(states), PREDICTION)
    predictions["stability"], predictions["view"] = np.nan, ViewCondition.UNKNOWN
    predictions["state"], predictions["probabilities"] = states, np.eye(4)[states][:, :3]
    predictions["flicker"] = 10 + np.asarray(states)
    return predictions


def add_burner_run(dataset, states, log, *, firing=Firing.UNKNOWN, **predicted):
    """A run by a new version. `predicted` holds more fields of its predictions, such as `view`."""
    states, log = np.asarray(states, np.int8), np.asarray(log, np.int8)
    campaign = Campaign.whole(dataset)
    job = Job.objects.create(title="Made up", status=Status.SUCCEEDED)
    version = add_version(
        kind="burner",
        name="F3",
        bundle=dataset.recordings.first().stored,
        dataset=Dataset.objects.create(kind="campaign", name="Training", burner=dataset.burner),
        data={"recordings": [], "logs": [], "bands": {}},
        settings={"method": "guided", "preset": "quick", "seed": 0, "lag_s": None},
        metrics={},
        details={},
        job=job,
    )
    run = Run.objects.create(
        version=version,
        dataset=dataset,
        job=job,
        decoding="filter",
        window_s=1,
        seconds={state.slug: int((states == state).sum()) for state in State},
        trained_on_s=0,
        lag_s=0,
        bands={"semi_stable_from": 27, "stable_from": 53, "unit": "t/h"},
        reference_digest=campaign.reference_digest(0),
        labels_digest=campaign.labels_digest,
        scores={
            "labelled_by_people": 0,
            "with_lag": agreement(states, log),
            "events": events(states[:BLOCK_S], log[:BLOCK_S]),
        },
    )
    reference = np.rec.fromarrays(np.broadcast_arrays(60.0 - 25 * log, log, log, firing), REFERENCE)
    predictions = predictions_of(states)
    for name, values in predicted.items():
        predictions[name] = values
    for number, recording in enumerate(dataset.recordings.all()):
        part = slice(number * BLOCK_S, (number + 1) * BLOCK_S)
        columns = block_columns(predictions[part], np.asarray(reference[part]))
        StateBlock.objects.create(run=run, recording=recording, offset_s=0, **columns)
    return run
