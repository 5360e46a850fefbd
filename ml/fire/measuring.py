"""What a model's networks make of pictures. Each is asked about each picture at most once."""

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
from ml.fire import dino, resnet, tiles
from ml.fire.examples import Example, in_groups
from ml.fire.model import FireModel
from ml.fire.transforms import SIDE, Squares, read_squares, square, to_input
from ml.memo import Memo
from ml.weights import digest, memo_of

FIRST_LOOK = np.dtype(
    [
        ("log_odds", "f4"),
        ("embedding", "f4", resnet.CHANNELS),
        ("evidence", "f4", (7, 7)),  # what each place adds to the log odds
    ]
)
NUMBER, DINO_FEATURES = np.dtype("f4"), np.dtype(("f4", 2 * dino.WIDTH))

Floats = NDArray[np.float32]


class Measurer:
    """A model, and the memos of its networks."""

    def __init__(self, model: FireModel, memo: Memo = Memo()) -> None:
        self.model, self._memo = model, memo

    def batch(self, examples: Sequence[Example], *, keep_squares: bool = False) -> "Batch":
        """Squares are large, and worth keeping only for pictures that other models will see."""
        kept = replace(self._memo, grows=keep_squares)
        keys = [example.key for example in examples]
        return Batch(self, keys, lambda which: read_squares([examples[n] for n in which], kept))

    def batch_of(self, images: Sequence[Image.Image]) -> "Batch":
        """For pictures that have no key, and so no place in a memo."""
        keys = [str(n) for n in range(len(images))]
        return Batch(
            Measurer(self.model), keys, lambda which: np.stack([square(images[n]) for n in which])
        )

    def fire_in_tiles(self, example: Example) -> float:
        """The same as `fire_in`. Frames of video are always tiled, and photographs if large."""
        if not example.video and min(example.size()) < tiles.LARGE:
            return -np.inf

        def look(_: list[int]) -> Floats:
            image = example.read(at_least=max(tiles.SCALES) * SIDE)
            return np.array([self.fire_in(image)], NUMBER)

        return float(self._tiles_memo.recall([example.key], look, NUMBER)[0])

    def fire_in(self, image: Image.Image) -> float:
        """DINOv2's greatest log odds of fire, among the tiles that ResNet34 calls fire."""
        assert self.model.opinion is not None
        batch = self.batch_of([image.crop(box) for box in tiles.promising_tiles(image)])
        features = batch.dino_features(batch.first_look()["log_odds"] > 0)
        return float(self.model.opinion.of_features(features).max(initial=-np.inf))

    @cached_property
    def first_memo(self) -> Memo:
        model = self.model
        return memo_of(model.first, self._memo).given(model.precision, digest(model.surveyed))

    @cached_property
    def second_memo(self) -> Memo:
        return memo_of(self.model.second, self._memo).given(self.first_memo.name)

    @cached_property
    def dino_memo(self) -> Memo:
        """The network is frozen, so every model shares it."""
        assert self.model.opinion is not None
        return memo_of(self.model.opinion.network, self._memo).given(self.model.precision.bfloat16)

    @cached_property
    def _tiles_memo(self) -> Memo:
        opinion = self.model.opinion
        assert opinion is not None
        head = digest({"weights": opinion.weights, "bias": opinion.bias})
        return self.dino_memo.given("tiles", self.first_memo.name, head)


class Batch:
    """Some pictures. They are decoded only if a network has yet to see them."""

    def __init__(
        self, measurer: Measurer, keys: Sequence[str], read: Callable[[list[int]], Squares]
    ) -> None:
        self._measurer, self._model, self._keys, self._read = measurer, measurer.model, keys, read
        self._inputs: dict[int, torch.Tensor] = {}
        self._maps: dict[int, torch.Tensor] = {}

    def first_look(self) -> NDArray[np.void]:
        """Of type FIRST_LOOK."""

        def look(which: list[int]) -> NDArray[np.void]:
            maps, first = self._maps_of(which).float(), self._model.first
            rows = np.zeros(len(which), FIRST_LOOK)
            with torch.autocast(maps.device.type, enabled=False):
                rows["log_odds"] = _floats(first.head(maps))
                rows["embedding"] = _floats(maps.mean(dim=(2, 3)))
                rows["evidence"] = _floats(first.evidence(maps))
            return rows

        return self._recall(self._measurer.first_memo, True, look, FIRST_LOOK)

    def second_log_odds(self, asked: NDArray[np.bool_] | bool = True) -> Floats:
        def look(which: list[int]) -> Floats:
            return _floats(self._model.second(self._inputs_of(which), self._maps_of(which)))

        return self._recall(self._measurer.second_memo, asked, look, NUMBER)

    def dino_features(self, asked: NDArray[np.bool_] | bool = True) -> Floats:
        def look(which: list[int]) -> Floats:
            assert self._model.opinion is not None
            return _floats(self._model.opinion.network(self._inputs_of(which)))

        return self._recall(self._measurer.dino_memo, asked, look, DINO_FEATURES)

    def _recall(
        self,
        memo: Memo,
        asked: NDArray[np.bool_] | bool,
        look: Callable[[list[int]], NDArray[Any]],
        dtype: np.dtype[np.generic],
    ) -> NDArray[Any]:
        places = np.flatnonzero(np.broadcast_to(asked, len(self._keys))).tolist()

        def work_out(missing: list[int]) -> NDArray[Any]:
            return np.concatenate([look([places[n] for n in some]) for some in in_groups(missing)])

        with self._running():
            return memo.recall([self._keys[n] for n in places], work_out, dtype)

    def _inputs_of(self, which: list[int]) -> torch.Tensor:
        return _gathered(self._inputs, which, lambda new: to_input(self._read(new)))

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
