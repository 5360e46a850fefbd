"""What a model makes of each window by itself, before the windows before it are weighed in."""

import numpy as np
from numpy.typing import NDArray

from ml.burner.features.grey_maps import grey_maps
from ml.burner.features.projection import Features
from ml.burner.features.seconds import Seconds, thumbnails
from ml.burner.model import BurnerModel
from ml.burner.robust.network_states import NetworkStates
from ml.labels import State

LEAST_SCENERY = 1.5 / 255
"""A picture whose grey levels spread less than this is blank, not a view of an empty furnace."""
MAY_BE_OUT = 0.02
"""The probability is low, since a flame-out that is taken for a frozen feed is the worse error."""

Emissions = NDArray[np.void]
"""A record for each window, of the type that `_emission_type` gives."""


def without_signal(model: BurnerModel, count: int) -> Emissions:
    """Those of `count` windows that have no picture."""
    emissions = np.zeros(count, _emission_type(model))
    emissions["frozen_from"] = model.signal_thresholds.live_above
    return emissions


def _emission_type(model: BurnerModel) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("signal", "?"),
            ("frozen_from", "f8"),  # the brightness from which a still picture is a frozen feed
            ("out_of_distribution", "?"),
            ("log_likelihoods", "f8", (len(model.states.names),)),
            # Only the robust method has these.
            ("departures", "f4", 4),
            ("p_out", "f4"),
        ]
    )


def emissions_of(model: BurnerModel, windows: Seconds, features: Features) -> Emissions:
    """Any `features` of these windows that the model needs, and that are missing, are added."""
    emissions, thresholds = without_signal(model, len(windows)), model.signal_thresholds
    pictures = thumbnails(windows, model.ood_detector.side)
    emissions["out_of_distribution"] = model.ood_detector.is_out_of_distribution(pictures)
    if isinstance(model.states, NetworkStates):
        reading = model.states.read(maps := grey_maps(windows))
        emissions["log_likelihoods"] = reading["states"]
        emissions["departures"], emissions["p_out"] = reading["departures"], reading["p_out"]
        # A still, empty furnace is a flame-out, however bright a veil of dust makes it.
        unstable = reading["states"].argmax(axis=1) == State.UNSTABLE
        scenery = maps[:, 0].std(axis=(1, 2)) >= LEAST_SCENERY
        emissions["frozen_from"][scenery & unstable & (reading["p_out"] > MAY_BE_OUT)] = np.inf
    else:
        for kind in set(model.states.projection.feature_kinds) - set(features):
            features[kind] = kind.of(windows, model.encoder)
        emissions["log_likelihoods"] = model.states.log_likelihoods(features)
    frozen = thresholds.frozen(windows, emissions["frozen_from"])
    emissions["signal"] = (windows["frames"] > 0) & ~frozen
    return emissions
