"""Finding likely label errors by cross-validation."""

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from ml.fire.networks.linear_probe import C

FOLDS = 5


def label_error_probabilities(
    features: NDArray[np.float32], is_fire: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """(n,): each image's out-of-fold probability of the class that it is not labelled with."""
    folds = min(FOLDS, is_fire.sum(), (~is_fire).sum())
    if folds < 2:
        return np.zeros(len(is_fire))
    classifier = LogisticRegression(C=C, class_weight="balanced", max_iter=1000)
    probabilities = cross_val_predict(
        classifier, features, is_fire, cv=folds, method="predict_proba"
    )
    return np.asarray(np.where(is_fire, probabilities[:, 0], probabilities[:, 1]))
