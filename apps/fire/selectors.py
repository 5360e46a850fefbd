"""Questions about a run's decisions, answered against the labels as they are now."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from django.db.models import Count, F, Q, QuerySet
from django.db.models.functions import Abs

from apps.datasets.models import CLASSES, PictureLabel
from apps.datasets.spreadsheet import csv_lines
from apps.fire.models import Decision, Run
from ml.fire.events import fire_events
from ml.fire.scoring import Evaluation
from ml.fire.three_way import Domain

_LABELLED = Q(picture__label__in=CLASSES)
_RIGHT = Q(label=F("picture__label"))
_FIRST_RIGHT = Q(p_first__gt=0.5, picture__label=PictureLabel.FIRE) | Q(
    p_first__lte=0.5, picture__label=PictureLabel.NON_FIRE
)
VIEWS = {
    "boundary": ("Boundary domain", Q(domain=Domain.BOUNDARY)),
    "review": ("Need a person", Q(needs_review=True, picture__label="")),
    "positive": ("Positive", Q(domain=Domain.POSITIVE)),
    "negative": ("Negative", Q(domain=Domain.NEGATIVE)),
    "missed": ("Missed fires", Q(picture__label=PictureLabel.FIRE) & ~_RIGHT),
    "false-alarms": ("False alarms", Q(picture__label=PictureLabel.NON_FIRE) & ~_RIGHT),
    "fixed": ("Fixed by the second stage", _LABELLED & _RIGHT & ~_FIRST_RIGHT),
    "broken": ("Broken by the second stage", _LABELLED & ~_RIGHT & _FIRST_RIGHT),
}
COLUMNS = (
    "path",
    "offset_s",
    "label",
    "p_fire",
    "domain",
    "decided_by",
    "needs_review",
    "reason",
    "p_first",
    "p_second",
    "p_opinion",
    "given_label",
)


def counts(run: Run) -> dict[str, int]:
    views = {name: Count("pk", filter=condition) for name, (_, condition) in VIEWS.items()}
    overlap = Count("pk", filter=Q(trained_on=True))
    return run.decisions.aggregate(total=Count("pk"), overlap=overlap, **views)


def in_view(run: Run, view: str) -> QuerySet[Decision]:
    """The most doubtful first."""
    decisions = run.decisions.filter(VIEWS[view][1]).select_related("picture")
    return decisions.order_by(Abs(F("p_fire") - 0.5), "pk")


def evaluation(run: Run) -> Evaluation | None:
    fields = ("p_fire", "p_first", "p_second", "domain", "picture__label")
    rows: list[Any] = list(run.decisions.filter(_LABELLED).values_list(*fields, named=True))
    return (
        Evaluation(rows, [row.picture__label == PictureLabel.FIRE for row in rows])
        if rows
        else None
    )


def videos(run: Run) -> list[dict[str, Any]]:
    """Each video's probability of fire over time, and its events."""
    frames = run.decisions.filter(picture__recording__isnull=False).values_list(
        "picture__recording", "picture__path", "picture__offset_s", "p_fire"
    )
    found = []
    for (recording, path), rows in groupby(frames, key=lambda row: row[:2]):
        points = [(offset_s or 0.0, round(p_fire, 4)) for _, _, offset_s, p_fire in rows]
        events = fire_events(offset_s for offset_s, p_fire in points if p_fire > 0.5)
        found.append(
            {
                "recording": recording,
                "path": path,
                "frames": points,
                "events": [e._asdict() for e in events],
            }
        )
    return found


def as_csv(run: Run) -> Iterator[str]:
    related = {
        "path": F("picture__path"),
        "offset_s": F("picture__offset_s"),
        "given_label": F("picture__label"),
    }
    rows = run.decisions.values(*(name for name in COLUMNS if name not in related), **related)
    rounded = (
        {
            name: round(value, 6) if isinstance(value, float) else value
            for name, value in row.items()
        }
        for row in rows.iterator()
    )
    return csv_lines(COLUMNS, rounded)
