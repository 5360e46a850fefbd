"""Decisions with boxes, as a model that places fire and smoke on a grid of 14 by 14 gives them."""

from ml.fire.inference.decisions import Decision, Reason
from ml.fire.inference.detections import Detection
from ml.fire.inference.persistence import Tracker
from ml.fire.inference.three_way import Domain
from ml.labels import Hazard

CELLS = 14
CORNERS = [(1, 1), (12, 1), (12, 12), (1, 12)]


def box(column, row, side=1, label=Hazard.FIRE):
    edges = (cell / CELLS for cell in (column, row, column + side, row + side))
    return Detection(label, *edges, score=0.9)


def plume(column, row, side=1):
    return box(column, row, side, Hazard.SMOKE)


def decided(*boxes, reason=Reason.NONE, **fields):
    """It says each hazard that has a box. With a `reason`, it needs a review."""
    p_fire, p_smoke = (0.875 if any(b.label is each for b in boxes) else 0.125 for each in Hazard)
    usual = {
        "p_fire": p_fire,
        "p_smoke": p_smoke,
        "p_first": p_fire,
        "p_second": None,
        "domain": Domain.BOUNDARY if reason else Domain.NEGATIVE,
        "needs_review": bool(reason),
    }
    return Decision(boxes=boxes, reason=reason, **usual | fields)


def persistent_tracks(decisions, hazard):
    """For each of a camera's frames in order, the track in which the hazard persists, if any."""
    tracker = Tracker(hazard)
    return [tracker.look(detected=each.says(hazard), boxes=each.boxes) for each in decisions]
