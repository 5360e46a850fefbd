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
from ml.fire.model import FireModel
from ml.fire.networks import dinov2, resnet
from ml.weights import cache_for_weights, digest

NUMBER, DINO_FEATURES = np.dtype("f4"), np.dtype(("f4", 2 * dinov2.WIDTH))

Floats = NDArray[np.float32]


class NetworkRunner:
    """A model, and the caches of its networks' outputs."""

    def __init__(self, model: FireModel, feature_cache: FeatureCache = FeatureCache()) -> None:
        self.model, self._feature_cache = model, feature_cache
        self._outputs = feature_cache.keyed_by(model.preprocessing)

    def batch(self, examples: Sequence[Example], *, keep_squares: bool = False) -> "Batch":
        """Squares are large, and worth keeping only for pictures that other models will see."""
        kept = replace(self._feature_cache, writable=keep_squares)
        keys = [example.key for example in examples]
        return Batch(
            self,
            keys,
            lambda which: read_squares(
                [examples[n] for n in which], self.model.preprocessing, kept
            ),
        )

    def batch_of(self, images: Sequence[Image.Image]) -> "Batch":
        """For pictures that have no key, and so no place in a cache."""
        keys = [str(n) for n in range(len(images))]
        return Batch(
            NetworkRunner(self.model),
            keys,
            lambda which: np.stack([square(images[n], self.model.preprocessing) for n in which]),
        )

    def fire_in_tiles(self, example: Example) -> float:
        """The same as `fire_in`. Frames of video are always tiled, and photographs if large."""
        tiling = self.model.tiling
        if not example.video and min(example.size()) < tiling.min_photograph_side:
            return -np.inf

        def run(_: list[int]) -> Floats:
            image = example.read(at_least=max(tiling.scales) * self.model.preprocessing.side)
            return np.array([self.fire_in(image)], NUMBER)

        return float(self._tiles_cache.get_or_compute([example.key], run, NUMBER)[0])

    def fire_in(self, image: Image.Image) -> float:
        """DINOv2's greatest log odds of fire, among the tiles that ResNet34 calls fire."""
        assert self.model.probe is not None
        batch = self.batch_of(
            [image.crop(box) for box in tiles.candidate_tiles(image, self.model.tiling)]
        )
        features = batch.dino_features(batch.first_stage_outputs()["log_odds"] > 0)
        return float(self.model.probe.of_features(features).max(initial=-np.inf))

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
        """The network is frozen, so every model shares it."""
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
    """Some pictures. They are decoded only if a network has yet to see them."""

    def __init__(
        self, runner: NetworkRunner, keys: Sequence[str], read: Callable[[list[int]], Squares]
    ) -> None:
        self._runner, self._model, self._keys, self._read = runner, runner.model, keys, read
        self._inputs: dict[int, torch.Tensor] = {}
        self._maps: dict[int, torch.Tensor] = {}

    def first_stage_outputs(self) -> NDArray[np.void]:
        """ResNet34's `log_odds`, its `embedding`, and what each place adds as `evidence`."""
        grid = (math.ceil(self._model.preprocessing.side / resnet.STRIDE),) * 2
        dtype = np.dtype(
            [("log_odds", "f4"), ("embedding", "f4", resnet.CHANNELS), ("evidence", "f4", grid)]
        )

        def run(which: list[int]) -> NDArray[np.void]:
            maps, first = self._maps_of(which).float(), self._model.first
            rows = np.zeros(len(which), dtype)
            with torch.autocast(maps.device.type, enabled=False):
                rows["log_odds"] = _floats(first.head(maps))
                rows["embedding"] = _floats(maps.mean(dim=(2, 3)))
                rows["evidence"] = _floats(first.evidence(maps))
            return rows

        return self._get_or_compute(self._runner.first_cache, True, run, dtype)

    def second_log_odds(self, asked: NDArray[np.bool_] | bool = True) -> Floats:
        def run(which: list[int]) -> Floats:
            return _floats(self._model.second(self._inputs_of(which), self._maps_of(which)))

        return self._get_or_compute(self._runner.second_cache, asked, run, NUMBER)

    def dino_features(self, asked: NDArray[np.bool_] | bool = True) -> Floats:
        def run(which: list[int]) -> Floats:
            assert self._model.probe is not None
            return _floats(self._model.probe.network(self._inputs_of(which)))

        return self._get_or_compute(self._runner.dino_cache, asked, run, DINO_FEATURES)

    def _get_or_compute(
        self,
        feature_cache: FeatureCache,
        asked: NDArray[np.bool_] | bool,
        run: Callable[[list[int]], NDArray[Any]],
        dtype: np.dtype[np.generic],
    ) -> NDArray[Any]:
        places = np.flatnonzero(np.broadcast_to(asked, len(self._keys))).tolist()

        def compute(missing: list[int]) -> NDArray[Any]:
            return np.concatenate([run([places[n] for n in some]) for some in batches(missing)])

        with self._running():
            return feature_cache.get_or_compute([self._keys[n] for n in places], compute, dtype)

    def _inputs_of(self, which: list[int]) -> torch.Tensor:
        return _gathered(
            self._inputs, which, lambda new: to_input(self._read(new), self._model.preprocessing)
        )

    def _maps_of(self, which: list[int]) -> torch.Tensor:
        return _gathered(
            self._maps, which, lambda new: self._model.resnet_map(self._inputs_of(new))
        )

    @contextmanager
    def _running(self) -> Iterator[None]:
        compute = replace(Compute.detect(), bfloat16=self._model.precision.bfloat16)
        with torch.inference_mode(), compute.autocast():
            yield


def _gathered(
    known: dict[int, torch.Tensor], which: list[int], make: Callable[[list[int]], torch.Tensor]
) -> torch.Tensor:
    if new := [n for n in which if n not in known]:
        known.update(zip(new, torch.split(make(new), 1), strict=True))
    return torch.cat([known[n] for n in which]).contiguous(memory_format=torch.channels_last)


def _floats(values: torch.Tensor) -> Floats:
    return values.float().cpu().numpy()
