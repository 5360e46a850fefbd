"""Loading a stored campaign as the inputs of `ml.burner`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string

from apps.burner.models import Run
from apps.datasets.footage import all_recordings, place_of
from apps.datasets.importing.coal_logs import coal_rate, usable_logs
from apps.datasets.labels.spans import spans_on_footage
from apps.datasets.models import Dataset, Recording
from apps.registry.retraining import digest_of
from ml.burner.evaluation.coal_bands import Bands
from ml.burner.evaluation.ground_truth import GroundTruth, Span
from ml.burner.evaluation.same_footage import Interval, Place, repeated_seconds


@dataclass(frozen=True)
class Campaign:
    """Each part is read once, so that edits during a job do not affect it."""

    dataset: Dataset
    recordings: Sequence[Recording]
    partial: bool = False

    @classmethod
    def whole(cls, dataset: Dataset | int) -> "Campaign":
        found = Dataset.objects.get(pk=dataset) if isinstance(dataset, int) else dataset
        return cls(found, list(all_recordings().filter(dataset=found)))

    @classmethod
    def of(cls, run: Run) -> "Campaign":
        """With the recordings that the run covers."""
        return cls(run.dataset, list(run.recordings))

    @cached_property
    def bands(self) -> dict[str, Any]:
        assert self.dataset.burner is not None
        bands = {name: float(edge) for name, edge in asdict(self.dataset.burner.bands).items()}
        return bands | {"unit": self.dataset.burner.unit}

    @cached_property
    def logs(self) -> list[dict[str, Any]]:
        return usable_logs(self.dataset)

    @cached_property
    def spans(self) -> list[list[Span]]:
        return spans_on_footage(self.recordings)

    @cached_property
    def places(self) -> list[Place]:
        return list(map(place_of, self.recordings))

    @cached_property
    def repeated(self) -> list[list[Interval]]:
        """Each recording's seconds that an earlier one shows too. No score counts them again."""
        return repeated_seconds(self.places)

    @cached_property
    def truths(self) -> list[GroundTruth]:
        starts = [recording.start for recording in self.recordings]
        truths = ground_truths(starts, self.spans, logs=self.logs, bands=self.bands)
        periods = self._out_of_service()
        return [replace(truth, out_of_service=periods) for truth in truths]

    def _out_of_service(self) -> list[tuple[float, float]]:
        """The burner's recorded periods out of service, if the video is known to show it."""
        times_s = [at.timestamp() for r in self.recordings for at in (r.start, r.end) if at]
        if self.dataset.simulated or not self.dataset.burner_confirmed or not times_s:
            return []
        periods_of = import_string(settings.OUT_OF_SERVICE_PERIODS)
        return list(periods_of(self.dataset.burner, min(times_s), max(times_s)))

    def reference_digest(self, lag_s: int) -> str:
        """It changes when the log's labels change, or which footage the recordings show."""
        starts = [recording.start and recording.start.timestamp() for recording in self.recordings]
        positions = [place.positions for place in self.places]
        return digest_of([self.logs, self.bands, lag_s, starts, positions])

    @cached_property
    def labels_digest(self) -> str:
        return digest_of(self.spans)


def ground_truths(
    starts: Sequence[datetime | None],
    spans: Sequence[Sequence[Span]],
    *,
    logs: Sequence[dict[str, Any]],
    bands: dict[str, Any],
) -> list[GroundTruth]:
    """One for each recording of a campaign. This reads the logs, which can take long."""
    rates = [coal_rate(log, bands["unit"]) for log in logs]
    return [
        GroundTruth(
            start_s=start.timestamp() if start else None,
            logs=rates,
            bands=Bands(bands["semi_stable_from"], bands["stable_from"]),
            spans=own,
        )
        for start, own in zip(starts, spans, strict=True)
    ]
