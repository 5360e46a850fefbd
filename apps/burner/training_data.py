"""What a burner model learns from. It is fixed as the job is recorded, and kept by the version."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from apps.burner.campaigns import Campaign, ground_truths
from apps.core.batching import ids_in
from apps.datasets.footage import all_recordings, kept_for_testing, place_of
from apps.datasets.labels.spans import spans_on_footage
from apps.datasets.models import Dataset, Recording
from apps.registry.models import ModelVersion
from ml.burner.evaluation.ground_truth import GroundTruth, Span, labels_by_second
from ml.burner.evaluation.same_footage import (
    FootageSet,
    Interval,
    Place,
    as_flags,
    intervals,
    learnt_footage,
    place_in_record,
)
from ml.burner.recipe import BurnerMethod
from ml.labels import UNLABELLED


@dataclass(kw_only=True)
class TrainingCampaign:
    id: int | None
    name: str
    lag_s: int | None
    """As a person gave it. None means that training estimates it."""
    campaign_lag_s: int | None = None
    """The campaign's own setting at the time, which a training's form can override."""
    logs: list[dict[str, Any]]
    bands: dict[str, Any]
    repeated_s: int = 0
    """Seconds left out because another recording has the same footage."""
    tested_s: int = 0
    """Seconds left out because a campaign that is kept for testing has the same footage."""


@dataclass(kw_only=True)
class TrainingRecording:
    id: int
    name: str
    sha256: str
    start: str | None
    labels: list[Span]
    campaign: int = 0
    """An index into the campaigns."""
    place: dict[str, Any] | None = None
    left_out: list[Interval] = field(default_factory=list)
    counted: list[tuple[int, int, int, int]] | None = None
    """Added by training: (from, until, label, state) for the seconds in the version's scores."""

    @property
    def footage_place(self) -> Place:
        return place_in_record(vars(self))

    def is_left_out(self, seconds: int) -> NDArray[np.bool_]:
        return as_flags(self.left_out, seconds)

    def from_people(self, seconds: int) -> NDArray[np.int8]:
        """The people's labels that are learnt."""
        labels = labels_by_second(self.labels, seconds)
        labels[self.is_left_out(seconds)] = UNLABELLED
        return labels


@dataclass(kw_only=True)
class TrainingData:
    campaigns: list[TrainingCampaign]
    recordings: list[TrainingRecording]
    """In the order of their campaigns."""
    drawn_view: dict[str, Any] = field(default_factory=dict)
    """The region and masks that were saved for the burner at the time."""

    @classmethod
    def gather(
        cls,
        campaigns: Sequence[Campaign],
        lags_s: Sequence[int | None],
        method: BurnerMethod,
        *,
        declined: Collection[int] = (),
    ) -> Self:
        """Take each second of footage once, and none that is kept for testing.

        Labels on other copies of the footage are taken too, except from the `declined` campaigns.
        """
        recordings = [recording for campaign in campaigns for recording in campaign.recordings]
        spans = dict(zip(recordings, spans_on_footage(recordings, ignoring=declined), strict=True))
        tested, taken, found = kept_for_testing(recordings), FootageSet(), []
        summaries = [
            TrainingCampaign(
                id=each.dataset.pk,
                name=each.dataset.name,
                lag_s=lag_s,
                campaign_lag_s=each.dataset.lag_s,
                logs=each.logs,
                bands=each.bands,
            )
            for each, lag_s in zip(campaigns, lags_s, strict=True)
        ]
        from_labels = method.learns_from_labels and (
            any(spans.values()) or any(each.logs for each in campaigns)
        )
        # Of two copies, prefer one with a log, and then an upload to a camera's re-encoded clip.
        preferred = sorted(
            enumerate(campaigns), key=lambda pair: (not pair[1].logs, pair[1].dataset.kept_live)
        )
        for number, campaign in preferred:
            # A method that learns from labels uses only the labelled seconds of a later campaign:
            # see `ml.burner.training_labels`.
            labelled_only = (
                number and not campaign.logs and (from_labels or campaign.dataset.kept_live)
            )
            for recording, place in zip(campaign.recordings, campaign.places, strict=True):
                for_testing = tested.covers(place, recording.seconds)
                repeated = taken.covers(place, recording.seconds) & ~for_testing
                left_out = for_testing | repeated
                if labelled_only:
                    people = labels_by_second(spans[recording], recording.seconds)
                    left_out |= people == UNLABELLED
                summaries[number].tested_s += int(for_testing.sum())
                summaries[number].repeated_s += int(repeated.sum())
                if not left_out.all():
                    found.append(_record(recording, number, spans[recording], intervals(left_out)))
                    taken.include(place, left_out=found[-1].left_out)
        burner = campaigns[0].dataset.burner if campaigns else None
        return cls(
            campaigns=summaries,
            recordings=sorted(found, key=lambda each: each.campaign),
            drawn_view=burner.drawn_view if burner else {},
        )

    @classmethod
    def of(cls, version: ModelVersion) -> Self:
        data = version.data
        if "campaigns" in data:
            return cls.from_json(data)
        only = {  # release 0.1.0 trained on one campaign
            "id": version.dataset_id,
            "name": str(version.dataset or version.origin),
            "lag_s": version.settings["lag_s"],
            "logs": data["logs"],
            "bands": data["bands"],
        }
        return cls.from_json({"campaigns": [only], "recordings": data["recordings"]})

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(
            campaigns=[TrainingCampaign(**each) for each in data["campaigns"]],
            recordings=[
                TrainingRecording(**each | {"labels": [Span(*span) for span in each["labels"]]})
                for each in data["recordings"]
            ],
            drawn_view=data.get("drawn_view", {}),
        )

    def to_json(self) -> dict[str, Any]:
        """`logs` and `bands` sum up the campaigns, for `flameweb.load` and the REST API."""
        logs = [log for campaign in self.campaigns for log in campaign.logs]
        return asdict(self) | {"logs": logs, "bands": self.campaigns[0].bands}

    def recordings_of(self, campaign: int) -> list[TrainingRecording]:
        return [each for each in self.recordings if each.campaign == campaign]

    def truths(self) -> list[GroundTruth]:
        """One for each recording."""
        truths = []
        for number, campaign in enumerate(self.campaigns):
            own = self.recordings_of(number)
            starts = [datetime.fromisoformat(each.start) if each.start else None for each in own]
            spans = [each.labels for each in own]
            truths += ground_truths(starts, spans, logs=campaign.logs, bands=campaign.bands)
        return truths


def _record(
    recording: Recording, campaign: int, spans: list[Span], left_out: list[Interval]
) -> TrainingRecording:
    return TrainingRecording(
        id=recording.pk,
        name=recording.name,
        sha256=recording.stored_id,
        start=recording.start.isoformat() if recording.start else None,
        labels=spans,
        campaign=campaign,
        place=asdict(place_of(recording)),
        left_out=left_out,
    )


def learnt_by(version: ModelVersion) -> FootageSet:
    learnt = learnt_footage(version.data)
    unplaced = [each["id"] for each in version.data["recordings"] if not each.get("place")]
    if version.dataset_id and unplaced:  # 0.1.0 recorded no times
        for recording in all_recordings().filter(ids_in(unplaced)):
            learnt.include(place_of(recording))
    return learnt


def lag_on(dataset: Dataset, version: ModelVersion) -> int:
    """The campaign's own lag if a person gave it, or else the one that the version found for it,
    or else the version's usual lag."""
    if dataset.lag_s is not None:
        return dataset.lag_s
    campaigns = version.data.get("campaigns", []) if version.dataset_id else []
    for learnt in version.details.get("campaigns", []):
        if campaigns and campaigns[learnt["campaign"]]["id"] == dataset.pk:
            return int(learnt["lag_s"] or 0)
    return int(version.details.get("lag_s") or 0)
