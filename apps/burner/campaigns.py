"""A stored campaign in the terms of `ml.burner`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from apps.datasets.logs import coal_rates
from apps.datasets.models import Dataset, Recording
from apps.datasets.seconds import second_cache
from apps.datasets.spans import spans_by_recording
from ml.burner.seconds import Seconds
from ml.burner.truth import Truth
from ml.burner.view import View
from ml.progress import Report, divide


@dataclass(frozen=True)
class Campaign:
    """What is read here is read once, so that a job sees one state of the campaign throughout."""

    dataset: Dataset
    recordings: Sequence[Recording]

    @classmethod
    def whole(cls, dataset: Dataset | int) -> "Campaign":
        found = Dataset.objects.get(pk=dataset) if isinstance(dataset, int) else dataset
        return cls(found, list(found.recordings.select_related("stored")))

    @cached_property
    def truths(self) -> list[Truth]:
        assert self.dataset.burner is not None
        logs, spans = coal_rates(self.dataset), spans_by_recording(self.dataset.pk)
        return [
            Truth(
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

    def seconds(self, view: View, progress: Report) -> list[Seconds]:
        reports = divide(progress, [recording.duration_s for recording in self.recordings])
        return [
            second_cache(recording.video, recording.stored_id, view).read(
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
