"""Training a burner model: the auto-encoder first, and then the state model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml.burner.evaluation.lag import estimate_lag
from ml.burner.features.autoencoder import Encoder
from ml.burner.features.autoencoder_training import train_autoencoder
from ml.burner.features.out_of_distribution import OutOfDistributionDetector
from ml.burner.features.preprocessing import Preprocessing
from ml.burner.features.projection import FeatureKind
from ml.burner.model import BurnerModel
from ml.burner.recipe import BurnerMethod, BurnerRecipe
from ml.burner.states.decoding import Decoding
from ml.burner.states.diagnostics import compute_diagnostics
from ml.burner.states.naming import states_are_distinct
from ml.burner.states.state_model import StateLearner, StateModel, feature_kinds_of
from ml.burner.training_set import MIN_OBSERVATIONS, Footage, TrainingSet
from ml.checkpoint import Checkpoint
from ml.errors import InputError
from ml.labels import FLAME_STATES, UNLABELLED, State
from ml.progress import Progress, Report, silent, split_progress

ALIGHT = (State.STABLE, State.SEMI_STABLE)


def fit(
    footage: Sequence[Footage],
    recipe: BurnerRecipe,
    *,
    preprocessing: Preprocessing = Preprocessing(),
    checkpoint: Checkpoint | None = None,
    progress: Report = silent,
) -> BurnerModel:
    """Train the auto-encoder, unless the method has none, and then the state model.

    `preprocessing` is that with which the footage was read. The model keeps it.
    """
    if recipe.method is BurnerMethod.GUIDED:
        footage = _labelled_after_first_campaign(footage)
    data, encoder = TrainingSet(footage, recipe.window_s), None
    if recipe.method is not BurnerMethod.HANDCRAFTED:
        weights = [3 * recipe.schedule.epochs_for(len(data)), 1.3]
        training, progress = split_progress(progress, weights)
        encoder = fit_encoder(data, recipe, checkpoint, training)
    return replace(fit_states(data, encoder, recipe, progress), preprocessing=preprocessing)


def _labelled_after_first_campaign(footage: Sequence[Footage]) -> Sequence[Footage]:
    """Keep only the labelled seconds of later campaigns, unless there are no labels at all.

    Unlabelled seconds get the states that clustering finds. Across days that look different, it
    finds the days instead, and those wrong labels would outnumber the right ones.
    """
    labelled = [each.labelled_part() for each in footage]
    if not any(each.allowed_windows(1).any() for each in labelled):
        return footage
    pairs = zip(footage, labelled, strict=True)
    return [whole if whole.campaign == footage[0].campaign else part for whole, part in pairs]


def fit_encoder(
    data: TrainingSet,
    recipe: BurnerRecipe,
    checkpoint: Checkpoint | None,
    progress: Report = silent,
) -> Encoder:
    network = train_autoencoder(
        data,
        latent_size=recipe.latent_size,
        schedule=recipe.schedule,
        seed=recipe.seed,
        progress=progress,
        checkpoint=checkpoint,
    )
    return network.encoder.with_cache(checkpoint.feature_cache) if checkpoint else network.encoder


def fit_states(
    data: TrainingSet, encoder: Encoder | None, recipe: BurnerRecipe, progress: Report = silent
) -> BurnerModel:
    """Extract features and fit the state model.

    `data` caches its features, so calls that share `data` must pass the same `encoder`.
    """
    feature_kinds = feature_kinds_of(recipe.method)
    extracting, fitting = split_progress(progress, [3, 1])
    for kind in feature_kinds:
        report = extracting if kind is feature_kinds[0] else silent
        data.extract(kind, encoder, report)
    live_units = int((data.features[feature_kinds[0]].std(axis=0) > 1e-6).sum())
    if live_units < 2:
        raise InputError(
            "The auto-encoder collapsed: it gives nearly the same features for every frame. "
            "Try another seed."
        )

    fitting(Progress("Fitting the states", 0))
    learner = StateLearner(data, recipe)
    lags_s = _lags(data, learner, recipe)
    labels = data.labels(lags_s)
    _allow_dim_flames(data, labels)
    notices = _relabel_lost_flames(data, labels)
    states = learner.fit(_with_first_campaign_decoded(data, labels, recipe))
    diagnostics = compute_diagnostics(states, learner, data, recipe.window_s) | {
        "named_by": "labels" if (labels != UNLABELLED).any() else "looks",
        "campaigns": _labels_by_campaign(data, labels, lags_s, recipe.window_s),
        "live_units": live_units if FeatureKind.LATENT in feature_kinds else None,
        "notices": notices + _warnings(states, learner, data, recipe),
    }
    return BurnerModel(
        recipe=recipe,
        encoder=encoder if FeatureKind.LATENT in feature_kinds else None,
        states=states,
        signal_thresholds=data.signal_thresholds,
        ood_detector=OutOfDistributionDetector.fit(data.thumbnails),
        live_decoding=Decoding.BEST_PATH if recipe.method.is_papers else Decoding.FILTER,
        lag_s=next(iter(lags_s.values())),
        diagnostics=diagnostics,
    )


def _lags(data: TrainingSet, learner: StateLearner, recipe: BurnerRecipe) -> dict[int, int | None]:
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


def _labels_by_campaign(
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


def _allow_dim_flames(data: TrainingSet, labels: NDArray[np.int8]) -> None:
    """Fit the limits to flames that people labelled, and to those of a darker campaign."""
    alight, flame_outs = np.isin(labels, ALIGHT), data.readings[labels == State.UNSTABLE]
    campaigns = [data.campaigns == campaign for campaign in np.unique(data.campaigns)]
    by_people = [own & data.labelled_by_people for own in campaigns]
    for group in by_people + (campaigns if len(campaigns) > 1 else []):
        flames = data.readings[alight & group]
        if data.signal_thresholds.flameless(flames).any():
            data.signal_thresholds = data.signal_thresholds.allowing(flames, flame_outs)


def _relabel_lost_flames(data: TrainingSet, labels: NDArray[np.int8]) -> list[str]:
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


def _with_first_campaign_decoded(
    data: TrainingSet, labels: NDArray[np.int8], recipe: BurnerRecipe
) -> NDArray[np.int8]:
    """Give the first campaign's unlabelled observations the states that a model of it alone finds,
    if later campaigns bring labels. Clustering them with those other days would be less sure."""
    first = data.campaigns == data.campaigns[0]
    unknown = first & (labels == UNLABELLED)
    guided = recipe.method is BurnerMethod.GUIDED and (labels[~first] != UNLABELLED).any()
    if not (guided and unknown.any() and first.sum() >= MIN_OBSERVATIONS):
        return labels
    learner = StateLearner(data.of_campaign(data.campaigns[0]), recipe)
    model = learner.fit(labels[first])
    decoded = labels.copy()
    decoded[first] = np.array(model.names)[learner.decode(model)]
    return np.where(unknown, decoded, labels)


def _warnings(
    model: StateModel, learner: StateLearner, data: TrainingSet, recipe: BurnerRecipe
) -> list[str]:
    warnings = []
    if len(model.names) < len(FLAME_STATES):
        seen = " and ".join(name.label.lower() for name in sorted(model.names))
        warnings.append(
            f"The video shows only {'one state' if len(model.names) == 1 else 'two states'}: "
            f"{seen}. A lost flame is still reported as unstable. To tell all three apart, train "
            "on a campaign that turns the burner down and out."
        )
    elif recipe.method.is_papers and not states_are_distinct(data, learner.decode(model), 3):
        warnings.append(
            "Two of this model's three states look alike, so it may raise alarms on a steady "
            "flame. The paper's methods always make three; the default method does not."
        )
    if not model.fit.converged:
        warnings.append(
            "The state model did not converge within its limit of iterations. Check its states, "
            "or train again with another seed."
        )
    return warnings
