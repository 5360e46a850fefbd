"""Running a model's networks on images. Each network runs at most once on each image."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from ml.device import Compute
from ml.feature_cache import FeatureCache
from ml.fire.data.examples import Example, batches
from ml.fire.data.transforms import Squares, read_squares, square, to_input
from ml.fire.inference import tiles
from ml.fire.model import ResNetModel
from ml.fire.networks import dinov2, resnet
from ml.weights import cache_for_weights, digest

SCALAR, DINO_FEATURES = np.dtype("f4"), np.dtype(("f4", 2 * dinov2.WIDTH))

Floats = NDArray[np.float32]


class NetworkRunner:
    """A model, and the caches of its networks' outputs."""

    def __init__(self, model: ResNetModel, feature_cache: FeatureCache = FeatureCache()) -> None:
        self.model, self._feature_cache = model, feature_cache
        self._outputs = feature_cache.keyed_by(model.preprocessing)

    def batch(self, examples: Sequence[Example], *, cache_resized: bool = False) -> "Batch":
        """A lazily decoded batch. `cache_resized` also caches the resized images.

        They are large, so that is worthwhile only for images that other models will be run on.
        """
        kept = replace(self._feature_cache, writable=cache_resized)
        keys = [example.key for example in examples]
        return Batch(
            self,
            keys,
            lambda indices: read_squares(
                [examples[n] for n in indices], self.model.preprocessing, kept
            ),
        )

    def batch_of(self, images: Sequence[Image.Image]) -> "Batch":
        """A batch of in-memory images. They have no content key, so nothing is cached."""
        keys = [str(n) for n in range(len(images))]
        return Batch(
            NetworkRunner(self.model),
            keys,
            lambda indices: np.stack(
                [square(images[n], self.model.preprocessing) for n in indices]
            ),
        )

    def tile_log_odds(self, example: Example) -> float:
        """The highest log odds of fire in any tile. A small photograph is not tiled: -inf."""
        tiling = self.model.tiling
        if not example.video and min(example.size()) < tiling.min_photograph_side:
            return -np.inf

        def run(_: list[int]) -> Floats:
            image = example.read(at_least=max(tiling.scales) * self.model.preprocessing.side)
            return np.array([self.tile_log_odds_of_image(image)], SCALAR)

        return float(self._tiles_cache.get_or_compute([example.key], run, SCALAR)[0])

    def tile_log_odds_of_image(self, image: Image.Image) -> float:
        """The linear probe's highest log odds of fire, among the tiles that ResNet34 calls fire."""
        assert self.model.probe is not None
        batch = self.batch_of(
            [image.crop(box) for box in tiles.candidate_tiles(image, self.model.tiling)]
        )
        features = batch.dino_features(batch.first_stage_outputs()["log_odds"] > 0)
        return float(self.model.probe.log_odds(features).max(initial=-np.inf))

    @cached_property
    def first_cache(self) -> FeatureCache:
        model = self.model
        return cache_for_weights(model.first, self._outputs).keyed_by(
            model.precision, digest(model.activation_stats)
        )

    @cached_property
    def second_cache(self) -> FeatureCache:
        return cache_for_weights(self.model.second, self._outputs).keyed_by(self.first_cache.name)

    @cached_property
    def dino_cache(self) -> FeatureCache:
        """The cache of DINOv2's features. The network is frozen, so every model shares it."""
        assert self.model.probe is not None
        return cache_for_weights(self.model.probe.network, self._outputs).keyed_by(
            self.model.precision.bfloat16
        )

    @cached_property
    def _tiles_cache(self) -> FeatureCache:
        probe = self.model.probe
        assert probe is not None
        head = digest({"weights": probe.weights, "bias": probe.bias})
        return self.dino_cache.keyed_by("tiles", self.model.tiling, self.first_cache.name, head)


class Batch:
    """A batch of images, each decoded only when a network's output for it is not in the cache."""

    def __init__(
        self, runner: NetworkRunner, keys: Sequence[str], read: Callable[[list[int]], Squares]
    ) -> None:
        self._runner, self._model, self._keys, self._read = runner, runner.model, keys, read
        self._inputs: dict[int, torch.Tensor] = {}
        self._maps: dict[int, torch.Tensor] = {}

    def first_stage_outputs(self) -> NDArray[np.void]:
        """A record per image: ResNet34's `log_odds`, `embedding` (512,) and `cam` (7, 7)."""
        grid = (math.ceil(self._model.preprocessing.side / resnet.STRIDE),) * 2
        dtype = np.dtype(
            [("log_odds", "f4"), ("embedding", "f4", resnet.CHANNELS), ("cam", "f4", grid)]
        )

        def run(indices: list[int]) -> NDArray[np.void]:
            maps, first = self._maps_of(indices).float(), self._model.first
            rows = np.zeros(len(indices), dtype)
            with torch.autocast(maps.device.type, enabled=False):
                rows["log_odds"] = _floats(first.head(maps))
                rows["embedding"] = _floats(maps.mean(dim=(2, 3)))
                rows["cam"] = _floats(first.class_activation_map(maps))
            return rows

        return self._get_or_compute(self._runner.first_cache, True, run, dtype)

    def second_log_odds(self, mask: NDArray[np.bool_] | bool = True) -> Floats:
        def run(indices: list[int]) -> Floats:
            return _floats(self._model.second(self._inputs_of(indices), self._maps_of(indices)))

        return self._get_or_compute(self._runner.second_cache, mask, run, SCALAR)

    def dino_features(self, mask: NDArray[np.bool_] | bool = True) -> Floats:
        def run(indices: list[int]) -> Floats:
            assert self._model.probe is not None
            return _floats(self._model.probe.network(self._inputs_of(indices)))

        return self._get_or_compute(self._runner.dino_cache, mask, run, DINO_FEATURES)

    def _get_or_compute(
        self,
        feature_cache: FeatureCache,
        mask: NDArray[np.bool_] | bool,
        run: Callable[[list[int]], NDArray[Any]],
        dtype: np.dtype[np.generic],
    ) -> NDArray[Any]:
        selected = np.flatnonzero(np.broadcast_to(mask, len(self._keys))).tolist()

        def compute(missing: list[int]) -> NDArray[Any]:
            return np.concatenate([run([selected[n] for n in some]) for some in batches(missing)])

        with self._inference_mode():
            return feature_cache.get_or_compute([self._keys[n] for n in selected], compute, dtype)

    def _inputs_of(self, indices: list[int]) -> torch.Tensor:
        return _gathered(
            self._inputs, indices, lambda new: to_input(self._read(new), self._model.preprocessing)
        )

    def _maps_of(self, indices: list[int]) -> torch.Tensor:
        return _gathered(
            self._maps, indices, lambda new: self._model.resnet_map(self._inputs_of(new))
        )

    @contextmanager
    def _inference_mode(self) -> Iterator[None]:
        compute = replace(Compute.detect(), bfloat16=self._model.precision.bfloat16)
        with torch.inference_mode(), compute.autocast():
            yield


def _gathered(
    known: dict[int, torch.Tensor], indices: list[int], make: Callable[[list[int]], torch.Tensor]
) -> torch.Tensor:
    """Concatenate the tensors at the indices, computing and storing any that `known` lacks."""
    if new := [n for n in indices if n not in known]:
        known.update(zip(new, torch.split(make(new), 1), strict=True))
    return torch.cat([known[n] for n in indices]).contiguous(memory_format=torch.channels_last)


def _floats(values: torch.Tensor) -> Floats:
    return values.float().cpu().numpy()
