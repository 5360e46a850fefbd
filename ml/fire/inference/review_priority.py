"""Ranking images for review by doubt and by diversity, as in active learning."""

from collections.abc import Iterator, Sequence

import numpy as np

from ml.fire.inference.decisions import Decision
from ml.fire.inference.embedding_hash import HammingIndex
from ml.fire.inference.three_way import Domain

DIVERSIFIED, CANDIDATES = 200, 1500
"""How many images at the head of the queue are chosen to teach most, and from how many."""
KERNEL_BITS = 128
"""A label says little about an image whose embedding hash differs in more bits than this."""
HIGHEST = 3


def review_priority(decision: Decision) -> float:
    """From 0 to HIGHEST. Images that need a person come first, then the other boundary images.

    Within each group, an image ranks higher the nearer its probability of fire or of smoke is to
    0.5, or the more the networks disagree on it.
    """
    return _group(decision) + _doubt(decision)


def review_priorities(decisions: Sequence[Decision]) -> list[float]:
    """Like `review_priority`, but the boundary images that teach most rank above all others."""
    priorities = np.array(list(map(review_priority, decisions)))
    ranked = np.argsort(-priorities, kind="stable")[:CANDIDATES]
    candidates = [n for n in ranked.tolist() if decisions[n].domain is Domain.BOUNDARY]
    for place, chosen in enumerate(_most_instructive([decisions[n] for n in candidates]), 1):
        priorities[candidates[chosen]] = HIGHEST + 1 / place
    return list(priorities.tolist())


def _most_instructive(decisions: Sequence[Decision]) -> Iterator[int]:
    """Each next image resembles the most doubt that the earlier ones left uncovered.

    This is uncertainty herding (Bae et al., 2025). Only every other image must be one that needs a
    person. Those are often all of one class, and labels of one class alone would bias the model.
    """
    hashes = [decision.embedding_hash for decision in decisions]
    index = HammingIndex(hashes)
    bits = np.array([index.distances(each) for each in hashes], np.float32)
    uncovered = np.exp(-((bits / KERNEL_BITS) ** 2))
    doubts = np.array(list(map(_doubt, decisions)), np.float32)
    needed = np.array([decision.needs_review for decision in decisions], bool)
    waiting = np.ones(len(decisions), bool)
    for place in range(min(DIVERSIFIED, len(decisions))):
        allowed = waiting & needed if place % 2 == 0 and needed[waiting].any() else waiting
        chosen = int(np.where(allowed, uncovered @ doubts, -1).argmax())
        waiting[chosen] = False
        uncovered = (uncovered - uncovered[chosen]).clip(min=0)
        yield chosen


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
