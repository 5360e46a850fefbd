"""Comparing two fire models on the same test images."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np
from django.db.models import Exists, OuterRef

from apps.core.csv_export import csv_lines
from apps.datasets.models import CLASSES, PictureLabel
from apps.datasets.selectors import test_images, test_split
from apps.fire.accuracy import Accuracy, Answer, picked_test_images_notice
from apps.fire.models import Run
from apps.fire.spot_checks import spot_check_numbers
from apps.registry.comparisons import Comparison
from apps.registry.models import ModelVersion
from ml.errors import InputError
from ml.fire.inference.three_way import Domain
from ml.fire.table import rounded
from ml.metrics import confusion
from ml.significance import sign_test

MAX_CHANGES = 48


def latest_run(comparison: Comparison, version: ModelVersion) -> Run | None:
    """The version's latest run on the set that covers every current test image."""
    for run in Run.objects.listed().filter(version=version, dataset=comparison.dataset):
        decided = run.decisions.filter(picture=OuterRef("pk"))
        if not test_images(comparison.dataset).exclude(Exists(decided)).exists():
            return run
    return None


class _Decided(NamedTuple):
    label: str
    p_fire: float
    domain: str
    trained_on: bool
    same_scene: bool
    smoke: bool | None


@dataclass
class _ComparedImages:
    """The images that a comparison counts, with each run's decisions. The page and CSV share it."""

    comparison: Comparison
    runs: Sequence[Run]

    def __post_init__(self) -> None:
        self.pictures = test_split(self.comparison.dataset).exclude(label=PictureLabel.UNCLEAR)
        self.decided = [self._decisions(run) for run in self.runs]
        trained_on = {pk for rows in self.decided for pk, row in rows.items() if row.trained_on}
        labels = dict(self.pictures.values_list("pk", "label"))
        self.overlap = sum(bool(labels.get(pk)) for pk in trained_on)
        self.labels = {pk: label for pk, label in labels.items() if pk not in trained_on}
        self.smoke = dict(self.pictures.exclude(smoke=None).values_list("pk", "smoke"))
        self.same_scene = {
            pk for rows in self.decided for pk, row in rows.items() if row.same_scene
        }

    def _decisions(self, run: Run) -> dict[int, _Decided]:
        rows = run.decisions.filter(picture__in=self.pictures).order_by()
        return {
            row[0]: _Decided(*row[1:]) for row in rows.values_list("picture", *_Decided._fields)
        }

    @cached_property
    def sampler(self) -> int:
        """Which run's domains and spot checks people followed, as far as the labels show it."""

        def evidence(side: int) -> tuple[bool, int, int]:
            sample = self.accuracy(side, sampler=side).sample
            return bool(sample.estimate()), len(sample.random_sample), -sample.boundary.unlabelled

        return max(range(len(self.runs)), key=evidence) if "" in self.labels.values() else 0

    def said(self, side: int, picture: int) -> str:
        """A run need not cover an image that has no label."""
        return row.label if (row := self.decided[side].get(picture)) else ""

    def domain(self, side: int, picture: int) -> str:
        """An image that the run lacks cannot be a spot check, so it counts as doubtful."""
        return row.domain if (row := self.decided[side].get(picture)) else Domain.BOUNDARY

    def accuracy(self, side: int, *, sampler: int) -> Accuracy:
        """One run's answers, in the strata of the run that drew the sample."""
        accuracy = Accuracy(self.runs[sampler])
        groups = Counter(
            (self.said(side, pk), label, self.domain(sampler, pk), pk in self.same_scene)
            for pk, label in self.labels.items()
        )
        for (said, label, domain, same_scene), count in groups.items():
            accuracy.add(Answer(said, label), domain, same_scene=same_scene, count=count)
        for pk in spot_check_numbers(self.runs[sampler]):
            if pk in self.labels:
                accuracy.add_spot_check(Answer(self.said(side, pk), self.labels[pk]))
        return accuracy


def outcome(comparison: Comparison) -> dict[str, Any] | None:
    """Score the versions on images that neither trained on. None until each has a run."""
    if not (runs := comparison.runs(latest_run)):
        return None
    images = _ComparedImages(comparison, runs)
    ids = np.array([pk for pk, label in images.labels.items() if label in CLASSES], int)
    is_fire = np.array([images.labels[pk] == PictureLabel.FIRE for pk in ids.tolist()], bool)
    chances = [np.array([rows[pk].p_fire for pk in ids.tolist()]) for rows in images.decided]
    has_smoke_label = np.isin(ids, list(images.smoke))
    is_smoke = np.array([images.smoke.get(pk) for pk in ids.tolist()], bool)
    said_smoke = [
        np.array([rows[pk].smoke for pk in ids.tolist()], bool) for rows in images.decided
    ]
    only = {"unseen_by": [run.pk for run in runs]}
    found = {
        "overlap": images.overlap,
        "total": len(ids),
        "picked": picked_test_images_notice(runs[0].dataset),
        "sides": [
            {
                "run": run,
                "scores": confusion(~is_fire, chances[side] <= 0.5, classes=2),
                "smoke": has_smoke_label.any()
                and confusion(
                    ~is_smoke[has_smoke_label], ~said_smoke[side][has_smoke_label], classes=2
                ),
                "knows_smoke": any(row.smoke is not None for row in images.decided[side].values()),
                "accuracy": images.accuracy(side, sampler=images.sampler),
                "cells": run.matrix_links("", **only),
            }
            for side, run in enumerate(runs)
        ],
    }
    if not comparison.old:
        return found
    old_right, new_right = (
        ((p_fire > 0.5) == is_fire) & ((smoke == is_smoke) | ~has_smoke_label)
        for p_fire, smoke in zip(chances, said_smoke, strict=True)
    )
    changes = {
        "broken": ids[old_right & ~new_right][:MAX_CHANGES].tolist(),
        "fixed": ids[new_right & ~old_right][:MAX_CHANGES].tolist(),
    }
    shown = runs[-1].decisions.select_related("picture")
    return found | {
        "difference": sign_test(old_right, new_right),
        "all_changes": f"{runs[-1].grid_url}&{urlencode(only, doseq=True)}&unlike={runs[0].pk}",
        "changes": {name: shown.filter(picture__in=members) for name, members in changes.items()},
    }


def as_csv(comparison: Comparison) -> Iterator[str]:
    """A row for each image that the comparison counts, or that its estimates stand for."""
    if not (runs := comparison.runs(latest_run)):
        raise InputError("This comparison has no results yet. Press Evaluate on its page first.")
    images, sides = _ComparedImages(comparison, runs), ("old", "new")[-len(runs) :]
    spot_checks = spot_check_numbers(runs[images.sampler])
    answers = [f"{side}_{name}" for side in sides for name in ("label", "p_fire")]
    columns = ["path", "offset_s", "given_label", *answers, "same_scene", "domain", "spot_check"]
    columns += [f"{source}_smoke" for source in ("given", *sides)]

    def row(pk: int, path: str, offset_s: float | None) -> dict[str, Any]:
        decided = [rows.get(pk) for rows in images.decided]
        values = [
            path,
            offset_s,
            images.labels[pk],
            *(value for each in decided for value in (each[:2] if each else (None, None))),
            pk in images.same_scene,
            images.domain(images.sampler, pk),
            spot_checks.get(pk),
            images.smoke.get(pk),
            *(each and each.smoke for each in decided),
        ]
        return rounded(dict(zip(columns, values, strict=True)))

    names = images.pictures.values_list("pk", "path", "offset_s").iterator()
    return csv_lines(columns, (row(*name) for name in names if name[0] in images.labels))
