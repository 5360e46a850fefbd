"""Read-only queries on a run's decisions, scored against the current labels."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from types import SimpleNamespace
from typing import Any

import numpy as np
from django.db.models import Case, Count, F, Min, Q, QuerySet, When

from apps.core.csv_export import csv_lines
from apps.datasets.models import CLASSES, PictureLabel
from apps.fire.accuracy import Accuracy, Answer
from apps.fire.models import Ablation, Decision, Run
from apps.fire.spot_checks import spot_check_numbers, spot_checks_of
from apps.fire.training_samples import own_test_samples
from ml.fire.data.overlap import Overlap
from ml.fire.evaluation.scoring import Evaluation
from ml.fire.inference.detections import detections_from_json
from ml.fire.inference.events import DecidedFrame, find_events
from ml.fire.inference.three_way import Domain
from ml.fire.table import COLUMNS, DECISION_COLUMNS, SMOKE_AND_BOX_COLUMNS, as_cells
from ml.labels import Label, Split
from ml.metrics import confusion

SCORES = ("p_fire", "p_first", "p_second")


class DecisionCounts:
    """Counts of a run's decisions, from one grouped query however many images there are.

    All decisions in a group are on the same side of 0.5 and of each alpha, so one can stand for the
    group when scores are calculated.
    """

    def __init__(self, run: Run, alphas: Sequence[float] = ()) -> None:
        self._run = run
        first = [When(p_first__gt=alpha, then=n) for n, alpha in enumerate(sorted(alphas)[::-1])]
        first += [
            When(p_first__lt=1 - alpha, then=-n) for n, alpha in enumerate(sorted(alphas)[::-1], 1)
        ]
        # A range of pictures makes SQLite read them in their order, which is three times as fast.
        groups = run.decisions.filter(picture__gt=0).values(
            "label",
            "domain",
            "needs_review",
            "trained_on",
            "same_scene",
            given=F("picture__label"),
            band=Case(*first, When(p_first__gt=0.5, then=100), default=-100),
            second=Q(p_second__gt=0.5),
        )
        scores = {f"least_{name}": Min(name) for name in SCORES}
        self._groups: list[Any] = list(groups.annotate(size=Count("pk"), **scores).order_by())

    def counts(self) -> dict[str, int]:
        def count(**wanted: object) -> int:
            return sum(group["size"] for group in self._groups if wanted.items() <= group.items())

        return {
            "total": count(),
            "overlap": count(trained_on=True),
            "same_scene": count(same_scene=True),
            "review": count(needs_review=True, given=""),
            **{domain.value: count(domain=domain) for domain in Domain},
        }

    def accuracy(self) -> Accuracy:
        accuracy = Accuracy(self._run)
        for group in self._groups:
            answer, domain = Answer(group["label"], group["given"]), group["domain"]
            accuracy.add(answer, domain, same_scene=group["same_scene"], count=group["size"])
        for said, given in spot_checks_of([self._run]).values_list("label", "picture__label"):
            accuracy.add_spot_check(Answer(said, given))
        return accuracy

    def evaluation(self, *, unseen_only: bool = False) -> Evaluation | None:
        groups = [group for group in self._groups if not (unseen_only and group["trained_on"])]
        if not (labelled := [group for group in groups if group["given"] in CLASSES]):
            return None
        return Evaluation(
            [
                SimpleNamespace(domain=group["domain"], **{s: group[f"least_{s}"] for s in SCORES})
                for group in labelled
            ],
            [group["given"] == PictureLabel.FIRE for group in labelled],
            [group["size"] for group in labelled],
        )


def smoke_scores(run: Run) -> dict[str, Any] | None:
    """The confusion matrix and its scores, on the images with a smoke label. Class 0 is smoke."""
    labelled = run.decisions.filter(smoke__isnull=False, picture__smoke__isnull=False)
    rows = labelled.values_list("picture__smoke", "smoke").annotate(Count("pk")).order_by()
    if not rows:
        return None
    given, said, counts = np.array(list(rows)).T
    return confusion(given == 0, said == 0, classes=2, counts=counts)


def detections(run: Run) -> QuerySet[Decision]:
    """The images with fire, the surest first, and then those with only smoke."""
    found = run.decisions.filter(Q(label=Label.FIRE) | Q(smoke=True))
    return found.order_by("label", "-p_fire", "pk")


def mistakes(run: Run) -> QuerySet[Decision]:
    """Missed fires first, and the surest of them first."""
    labelled = run.decisions.filter(picture__label__in=CLASSES)
    return labelled.exclude(label=F("picture__label")).order_by("-label", "review_priority")


def videos(run: Run) -> list[dict[str, Any]]:
    """Each video's probabilities of fire and smoke over time, and its events of both."""
    if not run.dataset.recordings.exists():
        return []
    frames = run.decisions.filter(picture__recording__isnull=False).values_list(
        "picture__recording",
        "picture__path",
        "picture__offset_s",
        "p_fire",
        "p_smoke",
        "smoke",
        "boxes",
    )
    found = []
    for (recording, path), rows in groupby(frames, key=lambda row: row[:2]):
        points, smoke_points, decided = [], [], []
        for _, _, offset_s, p_fire, p_smoke, smoke, boxes in rows:
            at_s, chance = offset_s or 0.0, round(p_fire, 4)
            points.append((at_s, chance))
            if p_smoke is not None:
                smoke_points.append((at_s, round(p_smoke, 4)))
            decided.append(
                DecidedFrame(at_s, chance > 0.5, bool(smoke), detections_from_json(boxes))
            )
        found.append(
            {
                "recording": recording,
                "path": path,
                "frames": points,
                "smoke_frames": smoke_points,
                "events": [event._asdict() for event in find_events(decided)],
            }
        )
    return found


def sample_columns(run: Run) -> Callable[[int, str], dict[str, Any]]:
    """A function of a picture's id and hash, which gives its `spot_check` and `tested_as`."""
    spot_checks = spot_check_numbers(run)
    tested = run.version.training_samples.filter(split=Split.TEST)
    by_id, by_hash = (dict(tested.values_list(key, "label")) for key in ("picture", "sha256"))
    return lambda pk, sha256: {
        "spot_check": spot_checks.get(pk),
        "tested_as": by_id.get(pk) or by_hash.get(sha256, ""),
    }


def as_csv(run: Run) -> Iterator[str]:
    rows = run.decisions.values(
        "picture",
        *DECISION_COLUMNS,
        *SMOKE_AND_BOX_COLUMNS,
        *Overlap._fields,
        path=F("picture__path"),
        offset_s=F("picture__offset_s"),
        given_label=F("picture__label"),
        given_smoke=F("picture__smoke"),
        sha256=F("picture__stored"),
    )
    more = sample_columns(run)
    return csv_lines(
        COLUMNS,
        (as_cells({**row, **more(row["picture"], row["sha256"])}) for row in rows.iterator()),
    )


def ablation_csv(ablation: Ablation) -> Iterator[str]:
    """A row for each variant and test image, with the variant's answers."""
    columns = ("variant", "path", "offset_s", "tested_as", "alone", "cascade")
    images = own_test_samples(ablation.version).values_list(
        "picture__path", "picture__offset_s", "label"
    )
    rows = (
        (result["variant"], *image, Label.of(alone), Label.of(cascade))
        for result in ablation.results
        for image, alone, cascade in zip(
            images, result["says_fire"]["alone"], result["says_fire"]["cascade"], strict=True
        )
    )
    return csv_lines(columns, (dict(zip(columns, row, strict=True)) for row in rows))
