"""Comparing two fire models on the same test images."""

from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet
from numpy.typing import NDArray

from apps.datasets.models import Picture, PictureLabel
from apps.datasets.selectors import test_images
from apps.fire.models import Run
from apps.registry.comparisons import Comparison
from apps.registry.models import ModelVersion
from ml.metrics import confusion
from ml.significance import sign_test

MAX_CHANGES = 48


def latest_run(comparison: Comparison, version: ModelVersion) -> Run | None:
    """The version's latest run on the set, if it covers every current test image."""
    run = Run.objects.filter(version=version, dataset=comparison.dataset).first()
    if run is None:
        return None
    decided = run.decisions.filter(picture=OuterRef("pk"))
    return None if test_images(comparison.dataset).exclude(Exists(decided)).exists() else run


def outcome(comparison: Comparison) -> dict[str, Any] | None:
    """Score the versions on images that neither trained on. None until each has a run."""
    if not (runs := comparison.runs(latest_run)):
        return None
    images = test_images(comparison.dataset).order_by("pk")
    truth = np.array(images.values_list("pk", "label"), dtype=object).reshape(-1, 2)
    ids, is_fire = truth[:, 0].astype(int), truth[:, 1] == PictureLabel.FIRE
    columns = [_decision_columns(run, images) for run in runs]
    comparable = ~np.any([trained_on for _, trained_on in columns], axis=0)
    ids, is_fire, chances = (
        ids[comparable],
        is_fire[comparable],
        [p_fire[comparable] for p_fire, _ in columns],
    )
    only = "".join(f"&unseen_by={run.pk}" for run in runs)
    found = {
        "overlap": int((~comparable).sum()),
        "total": len(ids),
        "sides": [
            {
                "run": run,
                "scores": confusion(~is_fire, p_fire <= 0.5, classes=2),
                "cells": [[cell + only for cell in row] for row in run.matrix_links()],
            }
            for run, p_fire in zip(runs, chances, strict=True)
        ],
    }
    if not comparison.old:
        return found
    old_right, new_right = ((p_fire > 0.5) == is_fire for p_fire in chances)
    changes = {
        "broken": ids[old_right & ~new_right][:MAX_CHANGES].tolist(),
        "fixed": ids[new_right & ~old_right][:MAX_CHANGES].tolist(),
    }
    shown = runs[-1].decisions.select_related("picture")
    return found | {
        "difference": sign_test(old_right, new_right),
        "all_changes": f"{runs[-1].grid_url}{only}&unlike={runs[0].pk}",
        "changes": {name: shown.filter(picture__in=members) for name, members in changes.items()},
    }


def _decision_columns(
    run: Run, images: QuerySet[Picture]
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """In the order of their ids: each one's probability of fire, and whether it was trained on."""
    rows = run.decisions.filter(picture__in=images).order_by("picture_id")
    table = np.array(rows.values_list("p_fire", "trained_on"), float).reshape(-1, 2)
    return table[:, 0], table[:, 1].astype(bool)


def as_csv(comparison: Comparison) -> list[str]:
    raise NotImplementedError
