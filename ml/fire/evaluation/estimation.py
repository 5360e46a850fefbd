"""Estimating the accuracy on a whole set from the part of it that is labelled.

People label the doubtful images first, so the labelled images are no random sample. The estimate
is stratified: it counts the boundary domain in full, and samples the confident decisions through
their spot checks.
"""

from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from scipy.special import betaincinv

from ml.metrics import proportion

MIN_SAMPLE = 10
MAX_UNKNOWN_SHARE = 0.02
"""The most of a set that may be neither labelled nor sampled."""


@dataclass
class Stratum:
    """Counts of images. One that is labelled "can't tell" is in none of them."""

    right: int = 0
    wrong: int = 0
    unlabelled: int = 0

    @property
    def size(self) -> int:
        return self.right + self.wrong + self.unlabelled

    def add(self, is_right: bool | None, count: int = 1) -> None:
        if is_right is None:
            self.unlabelled += count
        elif is_right:
            self.right += count
        else:
            self.wrong += count


@dataclass(frozen=True)
class StratifiedSample:
    boundary: Stratum
    confident: Stratum
    spot_checks: list[bool | None]
    """In the order in which they were drawn: whether each is right, or None if it has no label."""

    @property
    def labelled(self) -> dict[str, Any]:
        """The accuracy on the labelled images alone."""
        right = self.boundary.right + self.confident.right
        return proportion(right, right + self.boundary.wrong + self.confident.wrong)

    @property
    def unlabelled(self) -> int:
        return self.boundary.unlabelled + self.confident.unlabelled

    @property
    def random_sample(self) -> list[bool | None]:
        """The spot checks before the first unlabelled one.

        A later one may have a label because somebody picked it out in the grid.
        """
        return list(takewhile(lambda is_right: is_right is not None, self.spot_checks))

    def estimate(self) -> dict[str, Any] | None:
        """The whole set's accuracy with a 95% interval, or None if the labels cannot tell it."""
        boundary, confident, sample = self.boundary, self.confident, self.random_sample
        total, sampled = boundary.size + confident.size, len(sample) >= MIN_SAMPLE
        unknown = boundary.unlabelled + (0 if sampled else confident.unlabelled)
        if not total or unknown > MAX_UNKNOWN_SHARE * total:
            return None
        errors = [float(confident.wrong)] * 3
        if sampled:
            # The labels that were not drawn at random only set limits to the number of errors.
            fewest, most = confident.wrong, confident.wrong + confident.unlabelled
            rates = _clopper_pearson(sample.count(False), len(sample))
            errors = [min(max(rate * confident.size, fewest), most) for rate in rates]
        high, value, low = (
            1 - (boundary.wrong + wrong + share * unknown) / total
            for wrong, share in zip(errors, (0, 0.5, 1), strict=True)
        )
        return {
            "value": value,
            "low": low,
            "high": high,
            "total": total,
            "spot_checks": len(sample) if sampled else 0,
        }


def _clopper_pearson(hits: int, total: int) -> tuple[float, float, float]:
    """A share between the ends of its exact 95% interval. Wilson's often misses a rare error."""
    low = betaincinv(hits, total - hits + 1, 0.025) if hits else 0
    high = betaincinv(hits + 1, total - hits, 0.975) if hits < total else 1
    return float(low), hits / total, float(high)
