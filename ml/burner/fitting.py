"""Training a burner model: its features first, and then its state model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ml.burner import training_labels
from ml.burner.camera.view_reference import REFERENCE_SECONDS, ViewReference
from ml.burner.features.autoencoder import Encoder
from ml.burner.features.autoencoder_training import train_autoencoder
from ml.burner.features.out_of_distribution import OutOfDistributionDetector
from ml.burner.features.preprocessing import Preprocessing
from ml.burner.features.projection import FeatureKind
from ml.burner.model import BurnerModel
from ml.burner.recipe import BurnerMethod, BurnerRecipe
from ml.burner.robust.fitting import fit_network_states, states_to_learn, unseen_notices
from ml.burner.robust.network_states import NetworkStates
from ml.burner.states.decoding import Decoding
from ml.burner.states.diagnostics import compute_diagnostics
from ml.burner.states.naming import states_are_distinct
from ml.burner.states.parameters import StateModel
from ml.burner.states.state_model import StateLearner, feature_kinds_of
from ml.burner.training_set import Footage, TrainingSet
from ml.checkpoint import Checkpoint
from ml.errors import InputError
from ml.labels import FLAME_STATES, UNLABELLED
from ml.progress import Progress, Report, silent, split_progress


def fit(
    footage: Sequence[Footage],
    recipe: BurnerRecipe,
    *,
    preprocessing: Preprocessing = Preprocessing(),
    checkpoint: Checkpoint | None = None,
    progress: Report = silent,
) -> BurnerModel:
    """Train the auto-encoder, if the method has one, and then the state model.

    `preprocessing` is that with which the footage was read. The model keeps it.
    """
    if recipe.method.learns_from_labels:
        footage = training_labels.labelled_after_first_campaign(footage)
    data, encoder = TrainingSet(footage, recipe.window_s), None
    if recipe.method.uses_autoencoder:
        weights = [3 * recipe.schedule.epochs_for(len(data)), 1.3]
        training, progress = split_progress(progress, weights)
        encoder = fit_encoder(data, recipe, checkpoint, training)
    model = fit_states(data, encoder, recipe, progress, checkpoint)
    return replace(model, preprocessing=preprocessing)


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
    data: TrainingSet,
    encoder: Encoder | None,
    recipe: BurnerRecipe,
    progress: Report = silent,
    checkpoint: Checkpoint | None = None,
) -> BurnerModel:
    """Extract features and fit the state model. The robust method's network then learns from it.

    `data` caches its features, so calls that share `data` must pass the same `encoder`.
    """
    method, robust = recipe.method, recipe.method is BurnerMethod.ROBUST
    extracting, fitting, training = split_progress(progress, [3, 1, 30 * robust])
    live_units = _extract_features(data, encoder, method, extracting)

    fitting(Progress("Fitting the states", 0))
    recipe = replace(recipe, mixtures=1) if robust else recipe
    learner = StateLearner(data, recipe)
    lags_s = training_labels.campaign_lags(data, learner, recipe)
    labels = data.labels(lags_s)
    training_labels.allow_dim_flames(data, labels)
    notices = training_labels.relabel_lost_flames(data, labels)
    extended = training_labels.with_first_campaign_decoded(data, labels, recipe)
    gaussians = learner.fit(extended)
    hidden = learner.decode(gaussians)

    states: StateModel | NetworkStates
    if robust:
        learnt = states_to_learn(data, extended, np.array(gaussians.names, np.int8)[hidden])
        states, unseen = fit_network_states(data, learnt, recipe, checkpoint, training)
        hidden, log_likelihoods = learnt.astype(np.intp), states.read(data.grey_maps)["states"]
        notices += unseen_notices(unseen)
    else:
        states, log_likelihoods, unseen = gaussians, gaussians.log_likelihoods(data.features), []
        notices += _warnings(gaussians, learner, data, recipe)
    diagnostics = compute_diagnostics(states, hidden, log_likelihoods, learner, data, recipe) | {
        "named_by": "labels" if (labels != UNLABELLED).any() else "looks",
        "campaigns": training_labels.labels_by_campaign(data, labels, lags_s, recipe.window_s),
        "live_units": live_units if method.uses_autoencoder else None,
        "imitated": unseen,
        "notices": notices,
    }
    return BurnerModel(
        recipe=recipe,
        encoder=encoder if method.uses_autoencoder else None,
        states=states,
        signal_thresholds=data.signal_thresholds,
        ood_detector=OutOfDistributionDetector.fit(data.thumbnails),
        view_reference=ViewReference.fit(data.sample_of_first_campaign(REFERENCE_SECONDS)),
        live_decoding=Decoding.BEST_PATH if method.is_papers else Decoding.FILTER,
        lag_s=next(iter(lags_s.values())),
        diagnostics=diagnostics,
    )


def _extract_features(
    data: TrainingSet, encoder: Encoder | None, method: BurnerMethod, progress: Report
) -> int:
    """Return how many of the method's main features vary at all."""
    main, *others = feature_kinds_of(method)
    data.extract(main, encoder, progress)
    for kind in others:
        data.extract(kind, encoder, silent)
    live_units = int((data.features[main].std(axis=0) > 1e-6).sum())
    if live_units < 2 and main is FeatureKind.LATENT:
        raise InputError(
            "The auto-encoder collapsed: it gives nearly the same features for every frame. "
            "Try another seed."
        )
    return live_units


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
