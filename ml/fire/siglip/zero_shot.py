"""Zero-shot classification: how much better one concept's phrases fit an image than the others'."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from ml.feature_cache import FeatureCache
from ml.fire.networks.siglip import WIDTH, embed_phrases
from ml.fire.siglip.phrases import PHRASES, Concept
from ml.labels import Hazard
from ml.pretrained import SIGLIP, VOCABULARY_FILE

Floats = NDArray[np.float32]


@dataclass(frozen=True, kw_only=True)
class ZeroShotSettings:
    scale: float = 100.0
    """Turns a cosine similarity into a logit."""
    fire_bias: float = 0.3
    """Added to the log odds of fire, which has fewer phrases than its rivals."""
    smoke_as_rival: float = -1.5
    """Added to smoke's logit where it competes with fire.

    Smoke with no flame is not fire, but most fires have smoke, so it competes at a handicap.
    """


@dataclass(frozen=True)
class ZeroShotClassifier:
    phrases: dict[str, Floats]
    """For each concept, its phrases' embeddings (k, WIDTH)."""
    settings: ZeroShotSettings

    @classmethod
    def pretrained(cls, feature_cache: FeatureCache) -> Self:
        texts = [text for group in PHRASES.values() for text in group]
        embeddings = feature_cache.keyed_by("phrases", SIGLIP).get_or_compute(
            texts,
            lambda missing: embed_phrases(
                [texts[n] for n in missing], SIGLIP.find(), SIGLIP.find(VOCABULARY_FILE)
            ),
            np.dtype(("f4", WIDTH)),
        )
        groups = np.split(embeddings, np.cumsum(list(map(len, PHRASES.values())))[:-1])
        return cls(dict(zip(map(str, PHRASES), groups, strict=True)), ZeroShotSettings())

    def log_odds(self, embeddings: Floats) -> dict[str, Floats]:
        """For fire, smoke and a view from the air: (n,) from image embeddings (n, WIDTH)."""
        settings = self.settings
        fire, smoke, aerial, other = (
            logsumexp(settings.scale * embeddings @ self.phrases[concept].T, axis=1)
            for concept in Concept
        )
        not_fire = np.logaddexp(other, smoke + settings.smoke_as_rival)
        return {
            Concept.FIRE: fire - not_fire + settings.fire_bias,
            Concept.SMOKE: smoke - other,
            Concept.AERIAL: aerial - other,
        }

    @property
    def directions(self) -> Floats:
        """(2, WIDTH): for each hazard, the way in which an embedding moves when it is present."""
        means = {concept: each.mean(axis=0) for concept, each in self.phrases.items()}
        return np.stack([means[hazard] - means[Concept.OTHER] for hazard in Hazard])
