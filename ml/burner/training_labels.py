"""Preparing the labels of one or several campaigns, before the state model is fitted."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml.burner.evaluation.lag import estimate_lag
from ml.burner.recipe import BurnerRecipe
from ml.burner.states.state_model import StateLearner
from ml.burner.training_set import MIN_OBSERVATIONS, Footage, TrainingSet
from ml.labels import FLAME_STATES, UNLABELLED, State

ALIGHT = (State.STABLE, State.SEMI_STABLE)


def labelled_after_first_campaign(footage: Sequence[Footage]) -> Sequence[Footage]:
    """Keep only the labelled seconds of later campaigns, unless there are no labels at all.

    Unlabelled seconds get the states that clustering finds. Across days that look different, it
    finds the days instead, and those wrong labels would outnumber the right ones.
    """
    labelled = [each.labelled_part() for each in footage]
    if not any(each.allowed_windows(1).any() for each in labelled):
        return footage
    pairs = zip(footage, labelled, strict=True)
    return [whole if whole.campaign == footage[0].campaign else part for whole, part in pairs]


def campaign_lags(
    data: TrainingSet, learner: StateLearner, recipe: BurnerRecipe
) -> dict[int, int | None]:
    """Each campaign's lag: as given, or estimated, or else the first one known for another.

    The recipe's lag is that of the first campaign.
    """
    lags_s = data.given_lags
    if recipe.lag_s is not None:
        lags_s[next(iter(lags_s))] = recipe.lag_s
    for campaign in [campaign for campaign, lag_s in lags_s.items() if lag_s is None]:
        features = learner.coarse_projection(data.features)[data.campaigns == campaign]
        lags_s[campaign] = estimate_lag(features, partial(data.coal_rate, campaign))
    usual_s = next((lag_s for lag_s in lags_s.values() if lag_s is not None), None)
    return {campaign: usual_s if lag_s is None else lag_s for campaign, lag_s in lags_s.items()}


def labels_by_campaign(
    data: TrainingSet, labels: NDArray[np.int8], lags_s: dict[int, int | None], window_s: int
) -> list[dict[str, Any]]:
    """For each campaign, its lag, and its seconds of each state by who labelled them."""

    def seconds(where: NDArray[np.bool_]) -> list[int]:
        return [int((labels[where] == state).sum()) * window_s for state in FLAME_STATES]

    return [
        {
            "campaign": campaign,
            "lag_s": lag_s,
            "seconds": int((own := data.campaigns == campaign).sum()) * window_s,
            "from_people": seconds(own & data.labelled_by_people),
            "from_log": seconds(own & ~data.labelled_by_people),
        }
        for campaign, lag_s in lags_s.items()
    ]


def allow_dim_flames(data: TrainingSet, labels: NDArray[np.int8]) -> None:
    """Fit the limits to flames that people labelled, and to those of a darker campaign."""
    alight, flame_outs = np.isin(labels, ALIGHT), data.readings[labels == State.UNSTABLE]
    campaigns = [data.campaigns == campaign for campaign in np.unique(data.campaigns)]
    by_people = [own & data.labelled_by_people for own in campaigns]
    for group in by_people + (campaigns if len(campaigns) > 1 else []):
        flames = data.readings[alight & group]
        if data.signal_thresholds.flameless(flames).any():
            data.signal_thresholds = data.signal_thresholds.allowing(flames, flame_outs)


def relabel_lost_flames(data: TrainingSet, labels: NDArray[np.int8]) -> list[str]:
    """Label the observations that show no flame as unstable, in place, and return any notice.

    A log cannot show a flame lost while coal flows, and that must not be learnt as stable.
    """
    alight = np.isin(labels, ALIGHT)
    lost = alight & data.signal_thresholds.flameless(data.readings)
    labels[lost] = State.UNSTABLE
    if lost.sum() < 3 and not (lost & data.labelled_by_people).any():
        return []
    return [
        f"In {lost.sum()} observations the labels say that the flame burns, but the picture shows "
        "none. Training treated them as unstable."
    ]


def with_first_campaign_decoded(
    data: TrainingSet, labels: NDArray[np.int8], recipe: BurnerRecipe
) -> NDArray[np.int8]:
    """Give the first campaign's unlabelled observations the states that a model of it alone finds,
    if later campaigns bring labels. Clustering them with those other days would be less sure."""
    first = data.campaigns == data.campaigns[0]
    unknown = first & (labels == UNLABELLED)
    guided = recipe.method.learns_from_labels and (labels[~first] != UNLABELLED).any()
    if not (guided and unknown.any() and first.sum() >= MIN_OBSERVATIONS):
        return labels
    learner = StateLearner(data.of_campaign(data.campaigns[0]), recipe)
    model = learner.fit(labels[first])
    decoded = labels.copy()
    decoded[first] = np.array(model.names)[learner.decode(model)]
    return np.where(unknown, decoded, labels)
