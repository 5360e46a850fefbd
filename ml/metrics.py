"""Scores of predictions against labels."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Z_95 = 1.959964


def proportion(hits: float, total: float) -> dict[str, Any]:
    """A share with its 95% Wilson interval. With nothing to count, all three are None."""
    if not total:
        return {"hits": 0, "total": 0, "value": None, "low": None, "high": None}
    share, spread = hits / total, Z_95**2 / total
    centre = (share + spread / 2) / (1 + spread)
    half = (spread * share * (1 - share) + spread**2 / 4) ** 0.5 / (1 + spread)
    low, high = max(centre - half, 0.0), min(centre + half, 1.0)
    return {"hits": hits, "total": total, "value": share, "low": low, "high": high}


def confusion(
    labels: ArrayLike, predictions: ArrayLike, *, classes: int, counts: ArrayLike = 1
) -> dict[str, Any]:
    """A matrix with a row for each label and a column for each prediction, and its scores."""
    matrix = np.zeros((classes, classes), dtype=int)
    np.add.at(matrix, (np.asarray(labels, int), np.asarray(predictions, int)), counts)
    right = matrix.diagonal().tolist()
    recall = list(map(proportion, right, matrix.sum(axis=1).tolist()))
    recalled = [each["value"] for each in recall if each["total"]]
    return {
        "matrix": matrix.tolist(),
        "accuracy": proportion(sum(right), int(matrix.sum())),
        "balanced_accuracy": sum(recalled) / len(recalled) if recalled else None,
        "recall": recall,
        "precision": list(map(proportion, right, matrix.sum(axis=0).tolist())),
    }


def agreement(pairs: Counter[tuple[str, str]]) -> dict[str, Any]:
    """How often two raters agree, and Fleiss's kappa, which corrects that share for chance."""
    share = proportion(sum(n for (one, other), n in pairs.items() if one == other), pairs.total())
    ratings = Counter(rating for pair in pairs.elements() for rating in pair)
    by_chance = sum((n / ratings.total()) ** 2 for n in ratings.values())
    kappa = (share["value"] - by_chance) / (1 - by_chance) if len(ratings) > 1 else None
    return share | {"kappa": kappa}
