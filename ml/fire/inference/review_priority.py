"""Ranking images for review by doubt and by diversity, as in active learning."""

from collections.abc import Sequence

import numpy as np

from ml.fire.inference.decisions import Decision
from ml.fire.inference.embedding_hash import HammingIndex
from ml.fire.inference.three_way import Domain

DIVERSIFIED = 500
"""How many images at the head of the queue are spread out. Few people review more at a sitting."""
UNRELATED_BITS = 128
"""Images whose embedding hashes differ in this many bits say nothing about each other."""


def review_priority(decision: Decision) -> float:
    """From 0 to 3. Images that need a person come first, then the rest of the boundary domain.

    Within each group, an image ranks higher the nearer its probability of fire or of smoke is to
    0.5, or the more the networks disagree on it.
    """
    return _group(decision) + _doubt(decision)


def review_priorities(decisions: Sequence[Decision]) -> list[float]:
    """Like `review_priority`, but an image loses rank for looking like one that is asked earlier.

    One label settles a whole cluster of similar images, so the next should come from another.
    """
    groups, doubts = np.array(list(map(_group, decisions))), np.array(list(map(_doubt, decisions)))
    index = HammingIndex([decision.embedding_hash for decision in decisions])
    priorities, waiting = groups + doubts, np.ones(len(decisions), bool)
    for _ in range(min(DIVERSIFIED, len(decisions))):
        asked = int(np.where(waiting, priorities, -1).argmax())
        waiting[asked] = False
        novelty = index.distances(decisions[asked].embedding_hash) / UNRELATED_BITS
        np.minimum(priorities, groups + doubts * novelty**2, out=priorities, where=waiting)
    return list(priorities.tolist())


def _group(decision: Decision) -> int:
    return decision.needs_review + (decision.domain is Domain.BOUNDARY)


def _doubt(decision: Decision) -> float:
    """From 0 to 1. Doubt about smoke counts only where there is no fire."""
    chances = [decision.p_fire]
    if decision.p_smoke is not None and decision.p_fire <= 0.5:
        chances.append(decision.p_smoke)
    doubt = max(1 - abs(2 * p - 1) for p in chances)
    if decision.domain is not Domain.BOUNDARY:
        return doubt
    scores = (decision.p_first, decision.p_second, decision.p_opinion)
    computed = [p for p in scores if p is not None]
    return max(doubt, max(computed) - min(computed))
