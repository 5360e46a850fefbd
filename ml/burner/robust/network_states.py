"""The default method's state model: the network, the HMM's transitions and the index's scale."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray

from ml.bundle import Arrays, Bundle
from ml.burner.array_types import Floats
from ml.burner.features.grey_maps import GreyMaps
from ml.burner.robust.network import FlameNetwork, Outputs
from ml.burner.robust.stability import StabilityScale
from ml.device import Compute
from ml.labels import FLAME_STATES, State
from ml.weights import export_weights, restore_weights

NETWORK_READING = np.dtype([("states", "f8", 3), ("departures", "f4", 4), ("p_out", "f4")])
"""`states` are log likelihoods."""
BATCH = 256


@dataclass(frozen=True)
class NetworkStates:
    network: FlameNetwork
    transitions: Floats
    names: tuple[State, ...] = FLAME_STATES
    """The burner state that each of the network's classes stands for."""
    stability_scale: StabilityScale = field(default_factory=StabilityScale)

    @torch.inference_mode()
    def read(self, maps: GreyMaps) -> NDArray[np.void]:
        """A NETWORK_READING for each second. In float32, so that machines agree.

        The network learnt the states as equally common, so its probabilities are in proportion to
        the likelihoods that an HMM needs.
        """
        batches = torch.split(torch.tensor(maps, device=Compute.detect().device), BATCH)
        outputs = Outputs(*map(torch.cat, zip(*map(self.network, batches), strict=True)))
        readings = np.zeros(len(maps), NETWORK_READING)
        readings["states"] = outputs.log_probabilities().numpy(force=True)
        readings["departures"] = outputs.departures.numpy(force=True)
        readings["p_out"] = outputs.out.sigmoid().numpy(force=True)
        return readings

    def to_bundle(self) -> tuple[dict[str, Any], dict[str, Arrays]]:
        """Its entries in a bundle's manifest, and its parts."""
        return {"stability_scale": asdict(self.stability_scale)}, {
            "network": export_weights(self.network),
            "chain": {"transitions": self.transitions},
        }

    @classmethod
    def from_bundle(cls, bundle: Bundle, names: tuple[State, ...]) -> Self:
        return cls(
            restore_weights(FlameNetwork(), bundle.parts["network"]),
            bundle.parts["chain"]["transitions"],
            names,
            StabilityScale(**bundle.manifest["stability_scale"]),
        )
