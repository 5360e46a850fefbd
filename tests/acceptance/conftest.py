import hashlib
import os
import zipfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from ml.burner.evaluation.ground_truth import GroundTruth, Span
from ml.burner.second_cache import SecondCache
from ml.burner.training_set import Footage
from ml.burner.view import View
from ml.checkpoint import Checkpoint
from ml.labels import State
from ml.readers.log.options import LogOptions, zone_named
from ml.readers.log.reading import Log
from ml.readers.start_time import start_in_name
from ml.readers.video import Video
from tests.acceptance.campaigns import TAG
from tests.installation import Installation, read_csv


@pytest.fixture(scope="session")
def plant(tmp_path_factory):
    """One installation for every check. Name a lasting folder to reuse trained networks."""
    return Installation(
        Path(os.environ.get("FLAMEWEB_ACCEPTANCE_DIR") or tmp_path_factory.mktemp("plant"))
    )


@pytest.fixture(scope="session")
def checkpoint(plant):
    return Checkpoint(plant.folder / "cache" / "training")


@pytest.fixture(scope="session")
def folder(shared_data, tmp_path_factory):
    """A set, unpacked."""

    @cache
    def unpacked(name):
        target = tmp_path_factory.mktemp("sets") / name
        zipfile.ZipFile(shared_data / "fire" / f"{name}.zip").extractall(target)
        return target

    return unpacked


@pytest.fixture
def record(request):
    """Print a figure for docs/."""
    return lambda *figures: print(f"\nFIGURE {request.node.name}:", *figures, flush=True)


@pytest.fixture(scope="session")
def footage(plant):
    def of_videos(videos, logs=()):
        found = []
        for video in videos:
            key = hashlib.sha256(video.read_bytes()).hexdigest()
            folder = plant.folder / "cache" / "seconds"
            seconds = SecondCache(Video(video), View(), folder, key).read(duration_s=1)
            start = start_in_name(video.name, zone_named("UTC"))
            found.append(
                Footage(seconds, GroundTruth(start_s=start and start.timestamp(), logs=logs))
            )
        return found

    return of_videos


@pytest.fixture(scope="session")
def days(shared_data, footage):
    folders = (shared_data / "burner" / "simulated" / name for name in ("train", "test"))
    return [
        footage(sorted(f.glob("*.mp4")), [Log(f / "coal_rate.csv").series(TAG, LogOptions())])
        for f in folders
    ]


@pytest.fixture(scope="session")
def spray_clips(shared_data, footage):
    """The clips, each labelled with its rated state, and those states."""
    folder = shared_data / "burner" / "spray-flame"
    rated = {row["file"]: State.parse(row["state"]) for row in read_csv(folder / "labels.csv")}
    clips = footage(folder / name for name in rated)
    labelled = zip(clips, rated.values(), strict=True)
    return (
        [replace(clip, truth=GroundTruth(spans=[Span(state)])) for clip, state in labelled],
        np.array(list(rated.values())),
    )
