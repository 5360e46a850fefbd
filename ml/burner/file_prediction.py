"""Classifying video files with no database, as `flameweb burner classify` would."""

import math
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from ml.burner import table
from ml.burner.evaluation.coal_bands import Bands
from ml.burner.evaluation.ground_truth import GroundTruth
from ml.burner.evaluation.same_footage import Place, learnt_footage
from ml.burner.features.sparse_seconds import check_gaps
from ml.burner.model import BurnerModel
from ml.burner.recipe import BurnerRecipe
from ml.burner.second_cache import SecondCache
from ml.burner.states.decoding import Decoding
from ml.burner.watching import classify
from ml.errors import InputError, naming_file
from ml.hashing import sha256_of
from ml.progress import silent
from ml.readers.file_scan import FileScan, FoundVideo
from ml.readers.log.options import LogOptions
from ml.readers.log.series import Series
from ml.readers.log.summary import overlap_problem
from ml.readers.mapping import TableMapping
from ml.readers.sources import Skipped, Source
from ml.readers.video import ProgressHook, Video, VideoInfo


def predict_files(
    model: BurnerModel,
    sources: Sequence[Source],
    scan: FileScan,
    scratch: Path,
    training_data: dict[str, Any],
    *,
    hindsight: bool = False,
    window_s: int | None = None,
    lag_s: int | None = None,
    log: str | Path | None = None,
    tag: str = "",
    log_options: dict[str, Any] | None = None,
    mapping: dict[str, Any] | None = None,
) -> Iterator[table.Stretch]:
    """The rows of all the seconds. `training_data` is the `data` of the model's record."""
    bands, learnt = training_data["bands"], learnt_footage(training_data)
    BurnerRecipe.check_overrides(window_s=window_s, lag_s=lag_s)
    lag_s = (model.lag_s or 0) if lag_s is None else lag_s
    options = LogOptions(**{"time_zone": str(scan.zone), **(log_options or {})})
    chosen = TableMapping.from_json(mapping or {})
    logs = [_read_log(Path(log), chosen, tag, options, bands["unit"])] if log else []
    caches: dict[Path, SecondCache] = {}

    def describe(video: Video, on_progress: ProgressHook) -> VideoInfo:
        cache = SecondCache(
            video, model.recipe.view, scratch, sha256_of(video.path), model.preprocessing
        )
        caches[video.path] = cache
        return video.describe(on_progress, cache.fill)

    scan.read(sources, describe=describe).join_stills(silent, describe)
    unused = (each for each in scan.logs if not log or each.path.name != Path(log).name)
    scan.skipped += [Skipped(each.name, "It was not given as `log`.") for each in unused]
    videos = _in_time_order(scan, {path: cache.key for path, cache in caches.items()})
    if videos and log:
        periods = [
            (v.start, v.start + timedelta(seconds=v.info.duration_s)) for v in videos if v.start
        ]
        if problem := overlap_problem(logs[0].span, periods, scan.zone):
            raise InputError(f"{Path(log).name}: {problem}")
    check_gaps(max(video.info.duration_s - video.info.frames, 0) for video in videos)
    for video in videos:
        seconds = caches[video.source.path].read(duration_s=video.info.duration_s)
        truth = GroundTruth(
            start_s=video.start.timestamp() if video.start else None,
            logs=logs,
            bands=Bands(bands["semi_stable_from"], bands["stable_from"]),
        )
        yield from table.stretches(
            classify(model, seconds, hindsight=hindsight, window_s=window_s),
            truth.reference(len(seconds), lag_s),
            people=truth.from_people(len(seconds)),
            trained_on=learnt.covers(Place.of_file(caches[video.source.path].key), len(seconds)),
            source=video.source.name.rpartition("/")[2],
            start=video.start,
            zone=scan.zone,
            decoding=Decoding.HINDSIGHT if hindsight else model.live_decoding,
        )


def _read_log(
    path: Path, mapping: TableMapping, tag: str, options: LogOptions, unit: str
) -> Series:
    from ml.readers.log.reading import Log  # polars is needed only with a log

    with naming_file(path.name):
        if not path.is_file():
            raise InputError("There is no such file.")
        return Log(path, mapping).series(tag, options).in_unit(unit)


def _in_time_order(scan: FileScan, hashes: dict[Path, str]) -> list[FoundVideo]:
    """Videos with no start time come last. A copy, with the same content and start, is left out."""
    originals: dict[object, FoundVideo] = {}
    for video in scan.videos:
        original = originals.setdefault((hashes[video.source.path], video.start), video)
        if original is not video:
            scan.skipped.append(
                Skipped(video.source.name, f"It is a copy of {original.source.name}.")
            )
    return sorted(originals.values(), key=lambda v: v.start.timestamp() if v.start else math.inf)
