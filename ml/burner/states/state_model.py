"""Fitting each method's state model: a projection, an HMM and the names of its states."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans

from ml.burner.array_types import Floats
from ml.burner.features.projection import FeatureKind, Projection, principal_components, rescaled
from ml.burner.recipe import BurnerMethod, BurnerRecipe
from ml.burner.states import clustering
from ml.burner.states.decoding import CausalDecoder
from ml.burner.states.gaussians import GaussianSettings
from ml.burner.states.hmm import fit_hmm
from ml.burner.states.naming import MIN_OBSERVATIONS_PER_STATE, name_states, states_are_distinct
from ml.burner.states.parameters import StateModel
from ml.burner.training_set import TrainingSet
from ml.labels import FLAME_STATES, UNLABELLED

RESTARTS = 6
PAPER_COMPONENTS = 90
COARSE_GAUSSIANS = GaussianSettings(floor=0.03, pooling=0.1)
P_WRONG_LABEL = 1e-3
"""The assumed probability that a label is wrong, so that the features can outweigh it."""
CLUSTERINGS = {
    BurnerMethod.CAE_GMM: clustering.gaussian_mixture,
    BurnerMethod.CAE_KMEANS: clustering.k_means,
    BurnerMethod.CAE_FUZZY: clustering.fuzzy_c_means,
}


def feature_kinds_of(method: BurnerMethod) -> tuple[FeatureKind, ...]:
    if method is BurnerMethod.HANDCRAFTED:
        return (FeatureKind.HANDCRAFTED,)
    if method.is_papers:
        return (FeatureKind.LATENT,)
    main = FeatureKind.LATENT if method.uses_autoencoder else FeatureKind.THUMBNAIL
    return (main, FeatureKind.FLICKER, FeatureKind.FREQUENCY)


class StateLearner:
    def __init__(self, data: TrainingSet, recipe: BurnerRecipe) -> None:
        self._data, self._recipe = data, recipe
        self._rng = np.random.default_rng(recipe.seed)

    @cached_property
    def components(self) -> tuple[Projection, list[float]]:
        """The PCA of the method's main features, and its explained variance ratios."""
        kind = feature_kinds_of(self._recipe.method)[0]
        return principal_components(kind, self._data.features, PAPER_COMPONENTS)

    @cached_property
    def coarse_projection(self) -> Projection:
        """A low-dimensional projection that keeps only the flame's large changes."""
        if self._recipe.method.is_papers:
            return self.components[0].first(10)
        return self._with_flicker(10, 5)

    def fit(self, labels: NDArray[np.int8]) -> StateModel:
        method = self._recipe.method
        model = self._fit_paper_method() if method.is_papers else self._fit_unsupervised()
        hidden = self.decode(model)
        names = name_states(self._data, hidden, len(model.fit.transitions), labels)
        if method.learns_from_labels and (labels != UNLABELLED).any():
            return self._fit_guided(labels, guesses=np.array(names)[hidden])
        return replace(model, names=names)

    def decode(self, model: StateModel) -> NDArray[np.intp]:
        """(n,): the hidden state of each training observation, by the forward filter."""
        log_likelihoods = model.log_likelihoods(self._data.features)
        beliefs: list[Floats] = []
        for sequence in np.split(log_likelihoods, np.cumsum(self._data.lengths)[:-1]):
            beliefs += map(CausalDecoder(model.fit.transitions).step, sequence)
        return np.asarray(np.argmax(beliefs, axis=1))

    def _fit_paper_method(self) -> StateModel:
        method, features = self._recipe.method, self._data.features
        if method is BurnerMethod.PAPER:
            return self._fit_with_restarts(
                self.components[0], GaussianSettings(floor=1.0), states=3
            )
        if method is BurnerMethod.HANDCRAFTED:
            projection = rescaled(FeatureKind.HANDCRAFTED, features, deviation=1)
            return self._fit_with_restarts(projection, GaussianSettings(floor=0.01), states=3)
        latent = rescaled(FeatureKind.LATENT, features)
        if method is BurnerMethod.CAE_HMM:
            return self._fit_with_restarts(latent, GaussianSettings(diagonal=True), states=3)
        return StateModel(latent, CLUSTERINGS[method](latent(features), seed=self._recipe.seed))

    def _fit_unsupervised(self) -> StateModel:
        """Fit three states. If they are not distinct in appearance, fit two, and then one."""
        for states in (3, 2, 1):
            model = self._fit_with_restarts(self.coarse_projection, COARSE_GAUSSIANS, states=states)
            if states_are_distinct(self._data, self.decode(model), states):
                break
        return model

    def _fit_guided(self, labels: NDArray[np.int8], guesses: NDArray[np.intp]) -> StateModel:
        """Semi-supervised fit: an HMM pseudo-labels the data, and a second is fitted after LDA.

        `guesses` (n,) are the unsupervised model's states, which initialise unlabelled
        observations.
        """
        known = labels != UNLABELLED
        first_guess = np.where(known, labels, guesses)
        names = tuple(
            s for s in FLAME_STATES if (first_guess == s).sum() >= MIN_OBSERVATIONS_PER_STATE
        )
        matches = first_guess[:, None] == np.array(names)
        initial = np.where(matches.any(axis=1), matches.argmax(axis=1), UNLABELLED)
        known &= initial != UNLABELLED
        label_log_probs = np.where(known[:, None] & ~matches, np.log(P_WRONG_LABEL), 0.0)
        model = self._fit_from(self.coarse_projection, COARSE_GAUSSIANS, [initial], label_log_probs)
        if len(names) > 1:
            pseudo_labels = np.where(known, initial, self.decode(model))
            if len(np.unique(pseudo_labels)) == len(names):
                projection = self._with_flicker(30, 30).with_lda(self._data.features, pseudo_labels)
                model = self._fit_from(
                    projection,
                    GaussianSettings(floor=0.01, pooling=0.5),
                    [pseudo_labels],
                    label_log_probs,
                )
        return replace(model, names=names)

    def _with_flicker(self, latent: int, flicker: int) -> Projection:
        features = self._data.features
        return (
            self.components[0].first(latent)
            + self._flicker_components.first(flicker)
            + rescaled(FeatureKind.FREQUENCY, features, deviation=0.1)
        )

    @cached_property
    def _flicker_components(self) -> Projection:
        return principal_components(FeatureKind.FLICKER, self._data.features, 30)[0]

    def _fit_with_restarts(
        self, projection: Projection, settings: GaussianSettings, *, states: int
    ) -> StateModel:
        x = projection(self._data.features)
        seeds = self._rng.integers(2**31, size=RESTARTS if states > 1 else 1)
        initial_states = [
            KMeans(states, n_init=1, random_state=seed).fit_predict(x) for seed in seeds
        ]
        # k-means favours large clusters and a flame-out is short, so one initialisation gives the
        # flameless observations a state of their own.
        flame_out = self._data.signal_thresholds.flameless(self._data.readings)
        if (
            states > 1
            and MIN_OBSERVATIONS_PER_STATE <= flame_out.sum() <= len(x) - MIN_OBSERVATIONS_PER_STATE
        ):
            initial_states.append(np.full(len(x), states - 1))
            initial_states[-1][~flame_out] = KMeans(states - 1, random_state=seeds[0]).fit_predict(
                x[~flame_out]
            )
        return self._fit_from(projection, settings, initial_states)

    def _fit_from(
        self,
        projection: Projection,
        settings: GaussianSettings,
        initial_states: list[NDArray[np.intp]],
        label_log_probs: Floats | None = None,
    ) -> StateModel:
        fit = fit_hmm(
            projection(self._data.features),
            self._data.lengths,
            initial_states=initial_states,
            settings=replace(settings, mixtures=self._recipe.mixtures),
            rng=self._rng,
            label_log_probs=label_log_probs,
        )
        return StateModel(projection, fit)
