"""The settings of a burner training. They need no torch, so the web process can hold them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from ml.burner.view import View
from ml.errors import InputError
from ml.schedule import Preset, Schedule

LONGEST_WINDOW_S = 60


class BurnerMethod(StrEnum):
    ROBUST = "robust"
    GUIDED = "guided"
    UNSUPERVISED = "unsupervised"
    PAPER = "paper"
    CAE_HMM = "cae-hmm"
    CAE_GMM = "cae-gmm"
    CAE_KMEANS = "cae-kmeans"
    CAE_FUZZY = "cae-fuzzy"
    HANDCRAFTED = "handcrafted"

    @property
    def label(self) -> str:
        return {
            BurnerMethod.ROBUST: "CNN + HMM, robust to changes of view",
            BurnerMethod.GUIDED: "CAE + flicker + PCA + HMM, guided by labels",
            BurnerMethod.UNSUPERVISED: "CAE + flicker + PCA + HMM, unsupervised",
            BurnerMethod.PAPER: "CAE + PCA + HMM (the paper's method)",
            BurnerMethod.CAE_HMM: "CAE + HMM",
            BurnerMethod.CAE_GMM: "CAE + GMM",
            BurnerMethod.CAE_KMEANS: "CAE + k-means",
            BurnerMethod.CAE_FUZZY: "CAE + fuzzy c-means",
            BurnerMethod.HANDCRAFTED: "Hand-crafted features + HMM",
        }[self]

    @property
    def is_papers(self) -> bool:
        """Whether this is one of the six methods that the paper compares."""
        return self not in (BurnerMethod.ROBUST, BurnerMethod.GUIDED, BurnerMethod.UNSUPERVISED)

    @property
    def learns_from_labels(self) -> bool:
        """The other methods use labels only to name the states that they find."""
        return self in (BurnerMethod.ROBUST, BurnerMethod.GUIDED)

    @property
    def uses_autoencoder(self) -> bool:
        return self not in (BurnerMethod.ROBUST, BurnerMethod.HANDCRAFTED)


SCHEDULES = {
    Preset.QUICK: Schedule(epochs=2, batch_size=8, learning_rate=4e-4, min_steps=20),
    Preset.STANDARD: Schedule(epochs=5, batch_size=16, learning_rate=5e-4, min_steps=150),
    Preset.PAPER: Schedule(epochs=50, batch_size=32, learning_rate=5e-4, min_steps=2000),
}
"""Those of the auto-encoder."""
NETWORK_SCHEDULES = {
    Preset.QUICK: Schedule(epochs=8, batch_size=64, learning_rate=4e-3),
    Preset.STANDARD: Schedule(epochs=50, batch_size=128, learning_rate=4e-3),
    Preset.PAPER: Schedule(epochs=250, batch_size=128, learning_rate=3e-3),
}
"""Those of the robust method's network."""


@dataclass(frozen=True, kw_only=True)
class BurnerRecipe:
    method: BurnerMethod = BurnerMethod.ROBUST
    preset: Preset = Preset.STANDARD
    seed: int = 0
    latent_size: int = 1024
    mixtures: int = 1
    """The number of Gaussian mixture components in each HMM state."""
    window_s: int = 1
    """Seconds averaged into each observation."""
    lag_s: int | None = None
    """The flame's lag behind the log of the first campaign. With None, training estimates it."""
    view: View = View()

    def __post_init__(self) -> None:
        for name, value, low, high in (
            ("seed", self.seed, 0, 2**31 - 1),
            ("latent size", self.latent_size, 2, 4096),
            ("number of Gaussians", self.mixtures, 1, 8),
            ("averaging window", self.window_s, 1, LONGEST_WINDOW_S),
            ("lag", self.lag_s or 0, -86_400, 86_400),
        ):
            if not low <= value <= high:
                raise InputError(f"The {name} must be from {low:,} to {high:,}.")

    @classmethod
    def check_overrides(cls, *, window_s: int | None = None, lag_s: int | None = None) -> None:
        """Refuse a window or a lag that is out of range. None stands for the model's own."""
        cls(window_s=cls.window_s if window_s is None else window_s, lag_s=lag_s)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """Read what `dataclasses.asdict` wrote, or any part of it. None means the default."""
        readers: dict[str, Any] = {"method": BurnerMethod, "preset": Preset, "view": View.from_json}
        given = {name: value for name, value in data.items() if value is not None}
        return cls(**{name: readers.get(name, int)(value) for name, value in given.items()})

    @property
    def schedule(self) -> Schedule:
        return SCHEDULES[self.preset]

    @property
    def network_schedule(self) -> Schedule:
        return NETWORK_SCHEDULES[self.preset]
