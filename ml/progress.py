"""Progress reporting and cancellation for long-running work, through a callback."""

from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Progress:
    """One report. `fraction` runs from 0 to 1; `loss` is set while a network trains."""

    stage: str
    fraction: float
    loss: float | None = None
    notice: str = ""
    """A one-off message for the user."""


Report = Callable[[Progress], None]
"""Receives each report. To cancel the work, raise from it."""


def silent(_: Progress) -> None:
    """Ignore a report."""


def scale_progress(report: Report, start: float, end: float) -> Report:
    """Wrap `report`, so that a step's fractions from 0 to 1 map onto `start` to `end`."""

    def scaled(progress: Progress) -> None:
        report(replace(progress, fraction=start + (end - start) * min(progress.fraction, 1.0)))

    return scaled


def split_progress(report: Report, weights: list[float]) -> list[Report]:
    """Give consecutive steps a report each, in proportion to the work expected of them."""
    total = sum(weights) or 1.0
    done = 0.0
    parts = []
    for weight in weights:
        parts.append(scale_progress(report, done / total, (done + weight) / total))
        done += weight
    return parts
