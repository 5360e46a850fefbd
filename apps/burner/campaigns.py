"""Loading a stored campaign as the inputs of `ml.burner`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from apps.datasets.importing.coal_logs import coal_rates
from apps.datasets.labels.spans import spans_by_recording
from apps.datasets.models import Dataset, Recording
from apps.datasets.storage.second_cache import second_cache
from ml.burner.evaluation.ground_truth import GroundTruth
from ml.burner.features.preprocessing import Preprocessing
from ml.burner.features.seconds import Seconds
from ml.burner.view import View
from ml.progress import Report, split_progress


@dataclass(frozen=True)
class Campaign:
    """Recordings and labels are read once, so that edits during a job do not affect it."""

    dataset: Dataset
    recordings: Sequence[Recording]

    @classmethod
    def whole(cls, dataset: Dataset | int) -> "Campaign":
        found = Dataset.objects.get(pk=dataset) if isinstance(dataset, int) else dataset
        return cls(found, list(found.recordings.select_related("stored")))

    @cached_property
    def truths(self) -> list[GroundTruth]:
        assert self.dataset.burner is not None
        logs, spans = coal_rates(self.dataset), spans_by_recording(self.dataset.pk)
        return [
            GroundTruth(
                start_s=recording.start.timestamp() if recording.start else None,
                logs=logs,
                bands=self.dataset.burner.bands,
                spans=spans[recording.pk],
            )
            for recording in self.recordings
        ]

    @property
    def bands(self) -> dict[str, Any]:
        assert self.dataset.burner is not None
        return asdict(self.dataset.burner.bands) | {"unit": self.dataset.burner.unit}

    def seconds(self, view: View, preprocessing: Preprocessing, progress: Report) -> list[Seconds]:
        reports = split_progress(progress, [recording.duration_s for recording in self.recordings])
        return [
            second_cache(recording.video, recording.stored_id, view, preprocessing).read(
                duration_s=recording.duration_s, progress=report
            )
            for recording, report in zip(self.recordings, reports, strict=True)
        ]

    def provenance(self) -> dict[str, Any]:
        """Enough to tell later exactly what a model learnt from."""
        return {
            "recordings": [
                {
                    "id": recording.pk,
                    "name": recording.name,
                    "sha256": recording.stored_id,
                    "start": recording.start and recording.start.isoformat(),
                    "labels": truth.spans,
                }
                for recording, truth in zip(self.recordings, self.truths, strict=True)
            ],
            "logs": [
                {"name": log.name, "sha256": log.stored_id, "tag": log.tag, **log.settings}
                for log in self.dataset.logs.filter(problem="")
            ],
            "bands": self.bands,
        }
