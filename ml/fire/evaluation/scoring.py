"""How well decisions agree with labels. It works from stored scores, and needs no network."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ml.fire.inference.three_way import Domain, Thresholds, partition
from ml.metrics import confusion, proportion

PAPER_ALPHAS = (0.75, 0.90, 0.95)


class Scored(Protocol):
    @property
    def p_fire(self) -> float: ...
    @property
    def p_first(self) -> float: ...
    @property
    def p_second(self) -> float | None: ...
    @property
    def domain(self) -> str: ...


class Evaluation:
    """Decisions on labelled images. In every matrix, class 0 is fire."""

    def __init__(
        self,
        decisions: Sequence[Scored],
        is_fire: Sequence[bool],
        counts: Sequence[int] | None = None,
    ) -> None:
        """`counts` says how many images each decision stands for."""
        self._counts = np.array(counts or [1] * len(decisions), dtype=int)
        self._is_fire = np.array(is_fire, dtype=bool)
        self._domains = np.array([decision.domain for decision in decisions], dtype=str)
        self._final, self._first, self._second = (
            np.array([getattr(decision, name) for decision in decisions], dtype=float)
            for name in ("p_fire", "p_first", "p_second")
        )

    def summary(self) -> dict[str, Any]:
        first_right = (self._first > 0.5) == self._is_fire
        final_right = (self._final > 0.5) == self._is_fire
        return {
            "cascade": self._confusion(self._final),
            "first_stage": self._confusion(self._first),
            "second_stage": self._confusion(self._second),
            "domains": self._by_domain(self._domains, self._final),
            "fixed": self._count(final_right & ~first_right),
            "broken": self._count(first_right & ~final_right),
        }

    def at_alpha(self, alpha: float) -> dict[str, Any]:
        """The paper's rule at any alpha: its Table 1, and the cascade that follows from it."""
        domains = partition(self._first, Thresholds.at(alpha))
        final = np.where(domains == Domain.BOUNDARY, self._second, self._first)
        cascade = self._confusion(final)
        return {
            "alpha": alpha,
            "domains": self._by_domain(domains, self._first),
            "cascade": cascade and cascade["accuracy"],
        }

    def _confusion(self, p_fire: NDArray[np.float64]) -> dict[str, Any] | None:
        """The confusion matrix and its scores, or None if any image lacks this probability."""
        if np.isnan(p_fire).any():
            return None
        scores = confusion(~self._is_fire, p_fire <= 0.5, classes=2, counts=self._counts)
        (_, missed), (false_alarms, _) = scores["matrix"]
        return scores | {"missed_fires": missed, "false_alarms": false_alarms}

    def _by_domain(self, domains: NDArray[np.str_], p_fire: NDArray[np.float64]) -> dict[str, Any]:
        right = (p_fire > 0.5) == self._is_fire
        members = {domain.value: domains == domain for domain in Domain}
        return {
            name: proportion(self._count(right & of), self._count(of))
            for name, of in members.items()
        }

    def _count(self, where: NDArray[np.bool_]) -> int:
        return int(self._counts[where].sum())
