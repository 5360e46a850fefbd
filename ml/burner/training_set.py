"""The training observations, with features that are extracted once for all methods."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ml.burner.evaluation.ground_truth import GroundTruth
from ml.burner.evaluation.same_footage import intervals
from ml.burner.features import out_of_distribution
from ml.burner.features.autoencoder import Encoder
from ml.burner.features.grey_maps import GreyMaps, grey_maps
from ml.burner.features.projection import FeatureKind, Features
from ml.burner.features.seconds import Seconds, readings_of, release_pages, thumbnails
from ml.burner.features.signal_thresholds import SignalThresholds
from ml.burner.features.sparse_seconds import SparseSeconds
from ml.errors import InputError
from ml.labels import UNLABELLED
from ml.progress import Progress, Report, silent

MIN_OBSERVATIONS = 20
CHUNK_SECONDS = 64

T = TypeVar("T", bound=np.generic)


@dataclass(frozen=True)
class Footage:
    """One recording's per-second records, and its labels if it has any."""

    seconds: Seconds | SparseSeconds
    truth: GroundTruth = field(default_factory=GroundTruth)
    campaign: int = 0
    """Recordings with the same number share a log and a clock, and therefore a lag."""
    lag_s: int | None = None
    """Its campaign's lag behind the log, if that is known."""
    left_out: Sequence[tuple[int, int]] = ()
    """The spans, as (from, until) in seconds, that must not be learnt from."""

    def labelled_part(self) -> Self:
        """The same footage, with its unlabelled seconds left out too."""
        excluded = self.truth.labels(len(self.seconds), self.lag_s or 0) == UNLABELLED
        return replace(self, left_out=[*self.left_out, *intervals(excluded)])

    def allowed_windows(self, window_s: int) -> NDArray[np.bool_]:
        """For each window, whether none of its seconds is left out."""
        allowed = np.ones(len(self.seconds), bool)
        for start_s, end_s in self.left_out:
            allowed[start_s : end_s + window_s - 1] = False
        return allowed[::window_s]


class TrainingSet:
    """The observations of all recordings in one index, leaving out gaps and frozen pictures."""

    def __init__(
        self,
        footage: Sequence[Footage],
        window_s: int = 1,
        signal_thresholds: SignalThresholds | None = None,
    ) -> None:
        self._footage, self._window_s = footage, window_s
        sparse = [SparseSeconds.of(each.seconds) for each in footage]
        numbers = [each.window_numbers(window_s) for each in sparse]
        self._windows = [
            each.windows(window_s, own) for each, own in zip(sparse, numbers, strict=True)
        ]
        readings = list(map(readings_of, self._windows))
        everything = np.concatenate(readings)
        pictured = [
            (own["frames"] > 0) & each.allowed_windows(window_s)[at]
            for own, each, at in zip(readings, footage, numbers, strict=True)
        ]
        by_campaign = defaultdict(list)
        for each, own, seen in zip(footage, readings, pictured, strict=True):
            by_campaign[each.campaign].append(own[seen])
        self.signal_thresholds = signal_thresholds or SignalThresholds.fit_campaigns(
            list(map(np.concatenate, by_campaign.values()))
        )
        self._usable = [
            seen & ~self.signal_thresholds.frozen(own)
            for own, seen in zip(readings, pictured, strict=True)
        ]
        self._numbers = [own[usable] for own, usable in zip(numbers, self._usable, strict=True)]
        self.readings = everything[np.concatenate(self._usable)]
        if len(self) < MIN_OBSERVATIONS:
            raise InputError(
                f"Training needs at least {MIN_OBSERVATIONS * window_s} seconds of moving "
                f"picture, and some minutes to be of use. This video has {len(self) * window_s}."
            )
        self.features: Features = {}

    def __len__(self) -> int:
        return len(self.readings)

    def of_campaign(self, campaign: int) -> "TrainingSet":
        """One campaign's observations, with the features that have been extracted so far."""
        footage = [each for each in self._footage if each.campaign == campaign]
        part = TrainingSet(footage, self._window_s, self.signal_thresholds)
        rows = self.campaigns == campaign
        part.features = {kind: values[rows] for kind, values in self.features.items()}
        return part

    @cached_property
    def lengths(self) -> list[int]:
        """The length of each contiguous run of observations. Each is a separate HMM sequence."""
        return [
            len(run)
            for numbers in self._numbers
            for run in np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
            if len(run)
        ]

    @cached_property
    def indices(self) -> NDArray[np.intp]:
        """(n, 2): each observation's recording index, and its window index in that recording."""
        recordings = np.repeat(np.arange(len(self._numbers)), list(map(len, self._numbers)))
        return np.column_stack([recordings, np.concatenate(self._numbers)])

    @cached_property
    def _rows(self) -> NDArray[np.intp]:
        """(n,): each observation's row among those windows of its recording that are held."""
        return np.concatenate(list(map(np.flatnonzero, self._usable)))

    @cached_property
    def campaigns(self) -> NDArray[np.intp]:
        """(n,): the number of each observation's campaign."""
        return np.array([each.campaign for each in self._footage])[self.indices[:, 0]]

    @property
    def given_lags(self) -> dict[int, int | None]:
        """Each campaign's number, in order, with its lag if that is known."""
        return {each.campaign: each.lag_s for each in self._footage}

    @cached_property
    def thumbnails(self) -> out_of_distribution.Thumbnails:
        return self._gather(
            lambda seconds: thumbnails(seconds, out_of_distribution.THUMBNAIL_SIDE), silent
        )

    @cached_property
    def digest(self) -> str:
        """A hash of the pictures' content, independent of the files that they came in."""
        return hashlib.sha256(self.thumbnails.data).hexdigest()

    @cached_property
    def grey_maps(self) -> GreyMaps:
        return self._gather(grey_maps, silent)

    def records(self, numbers: NDArray[np.intp]) -> Seconds:
        """The records of these observations, read from disk."""
        recordings = self.indices[numbers, 0]
        places = zip(recordings, self._rows[numbers], strict=True)
        records = np.concatenate([self._windows[which][row : row + 1] for which, row in places])
        for recording in set(recordings):
            release_pages(self._windows[recording])
        return records

    def frames(self, numbers: NDArray[np.intp]) -> NDArray[np.uint8]:
        """(n, 128, 128, 3): the mean frames of these observations."""
        return np.ascontiguousarray(self.records(numbers)["mean"])

    def sample_of_first_campaign(self, count: int) -> Seconds:
        """Up to `count` records, evenly spaced."""
        numbers = np.flatnonzero(self.campaigns == self.campaigns[0])
        return self.records(numbers[:: math.ceil(len(numbers) / count)])

    def sample_frames(self, count: int) -> NDArray[np.uint8]:
        """Up to `count` mean frames, evenly spaced."""
        return self.frames(np.linspace(0, len(self) - 1, min(count, len(self))).astype(np.intp))

    def extract(self, kind: FeatureKind, encoder: Encoder | None, progress: Report) -> None:
        if kind not in self.features:
            values = self._gather(lambda seconds: kind.of(seconds, encoder), progress)
            if not np.isfinite(values).all():
                raise InputError("Some extracted features are NaN or infinite. Try another seed.")
            self.features[kind] = values

    def coal_rate(self, campaign: int, lag_s: float) -> NDArray[np.float64]:
        """The rate at each observation of one campaign."""
        return self._at_observations(lambda each, at: each.truth.coal_rate_at(at, lag_s), campaign)

    def labels(self, lags_s: Mapping[int, int | None]) -> NDArray[np.int8]:
        """(n,): people's labels and, where they gave none, those of each campaign's log."""
        return self._at_observations(
            lambda each, at: each.truth.labels(len(each.seconds), lags_s[each.campaign] or 0)[at]
        )

    @cached_property
    def labelled_by_people(self) -> NDArray[np.bool_]:
        given = self._at_observations(
            lambda each, at: each.truth.from_people(len(each.seconds))[at]
        )
        return np.asarray(given != UNLABELLED)

    def _at_observations(
        self,
        at_seconds: Callable[[Footage, NDArray[np.int64]], NDArray[T]],
        campaign: int | None = None,
    ) -> NDArray[T]:
        parts = []
        for each, numbers in zip(self._footage, self._numbers, strict=True):
            if campaign in (None, each.campaign):
                middles = numbers * self._window_s - self._window_s // 2
                parts.append(at_seconds(each, middles.clip(min=0)))
        return np.concatenate(parts)

    def _gather(
        self, compute: Callable[[Seconds], NDArray[np.float32]], progress: Report
    ) -> NDArray[np.float32]:
        parts, done = [], 0
        for seconds, usable in zip(self._windows, self._usable, strict=True):
            numbers = np.flatnonzero(usable)
            for start in range(0, len(numbers), CHUNK_SECONDS):
                parts.append(compute(seconds[numbers[start : start + CHUNK_SECONDS]]))
                done += len(parts[-1])
                release_pages(seconds)
                progress(Progress("Extracting features from each second", done / len(self)))
        return np.concatenate(parts)
