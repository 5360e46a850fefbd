"""Ranking images for review by uncertainty and disagreement, as in active learning."""

from ml.fire.inference.decisions import Decision
from ml.fire.inference.three_way import Domain


def review_priority(decision: Decision) -> float:
    """From 0 to 3. Images that need a person come first, then the rest of the boundary domain.

    Within each group, an image ranks higher the nearer its probability is to 0.5, or the more the
    networks disagree on it.
    """
    scores = (decision.p_first, decision.p_second, decision.p_opinion)
    computed = [p for p in scores if p is not None] if decision.domain is Domain.BOUNDARY else [0.0]
    uncertainty, disagreement = 1 - abs(2 * decision.p_fire - 1), max(computed) - min(computed)
    return (
        decision.needs_review
        + (decision.domain is Domain.BOUNDARY)
        + max(uncertainty, disagreement)
    )
