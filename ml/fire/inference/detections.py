"""A box that a model has put around fire or smoke."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from ml.labels import Hazard
from ml.readers.boxes import Edges


@dataclass(frozen=True)
class Detection:
    """Its edges are fractions of the upright picture, from the top left corner."""

    label: Hazard
    left: float
    top: float
    right: float
    bottom: float
    score: float
    """The probability of this hazard that the model gave the picture."""

    @property
    def edges(self) -> Edges:
        return Edges(self.left, self.top, self.right, self.bottom)


def detections_to_json(detections: Iterable[Detection]) -> list[dict[str, Any]]:
    return [
        {name: str(value) if name == "label" else round(value, 4) for name, value in fields}
        for fields in (asdict(detection).items() for detection in detections)
    ]


def detections_from_json(rows: Iterable[Mapping[str, Any]]) -> tuple[Detection, ...]:
    return tuple(Detection(**{**row, "label": Hazard(row["label"])}) for row in rows)
