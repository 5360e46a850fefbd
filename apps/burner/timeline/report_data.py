"""A timeline as the shapes of a report, which runs no scripts."""

from itertools import groupby
from typing import Any, NamedTuple

from apps.burner.models import Run
from apps.burner.timeline.axis import SEVERITY
from apps.burner.timeline.plot_data import SEVERITIES, timeline
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.evaluation.firing import Firing
from ml.labels import State

STATE_CLASSES = {state.value: state.slug for state in State}
LANES: dict[str, tuple[str, dict[int, str]]] = {
    "model": ("Model", STATE_CLASSES),
    "log": ("From the log", STATE_CLASSES),
    "people": ("Labels", STATE_CLASSES),
    "firing": ("Burner off", {Firing.OFF: "off"}),
    "view": (
        "Camera dirty or moved",
        dict.fromkeys((ViewCondition.DIRTY, ViewCondition.MOVED), "camera-fault"),
    ),
}
"""Each lane's title, and the CSS class of each value that is drawn. An empty lane is left out."""


class Rectangle(NamedTuple):
    css_class: str
    start_s: float
    length_s: float


def report_data(run: Run) -> dict[str, Any]:
    drawn, lanes = timeline(run), []
    for name, (title, classes) in LANES.items():
        severity = SEVERITIES.get(name, SEVERITY)
        rectangles = [
            Rectangle(classes[value], start_s, end_s - start_s)
            for value, start_s, end_s in sorted(
                drawn["lanes"][name], key=lambda bar: severity.index(bar[0])
            )
            if value in classes
        ]
        if rectangles:
            lanes.append((title, rectangles))
    return {"axis": drawn["axis"], "lanes": lanes, "stability": _stability_path(drawn["traces"])}


def _stability_path(traces: dict[str, Any]) -> str:
    """An SVG path, with 100 at the top. It is broken where there is no index."""
    points = zip(traces["at"], traces["stability"], strict=True)
    return "".join(
        "M" + " ".join(f"{at_s},{100 - index}" for at_s, index in part) + "h0"
        for known, part in groupby(points, key=lambda point: point[1] is not None)
        if known
    )
