"""What the wall shows of each camera."""

import time
from typing import Any

import numpy as np
from django.db.models import QuerySet

from apps.monitoring import coal, history
from apps.monitoring.models import Camera
from apps.monitoring.readings import CAMERAS, UNWATCHED
from apps.monitoring.values import NO_SIGNAL, Values
from ml.burner.episodes import episodes
from ml.burner.states import Reason, State

TREND_S = 600
ON_THE_WALL = CAMERAS.select_related("reading", "burner__mill").defer("reading__picture")


def tiles(cameras: QuerySet[Camera]) -> dict[int, dict[str, Any]]:
    now_s = int(time.time())
    trends = history.read([camera.series for camera in cameras], now_s - TREND_S, now_s)
    return {camera.pk: _tile(camera, trends[camera.series], now_s) for camera in cameras}


def _tile(camera: Camera, trend: Values, now_s: int) -> dict[str, Any]:
    reading, burner = camera.reading, camera.burner
    value = reading.current[0]
    state, notes = camera.states(value["state"]), []
    if not camera.enabled:
        notes.append("Not being watched.")
    elif state == NO_SIGNAL:
        starting = camera.owned_until.timestamp() > now_s
        notes.append(
            (reading.is_fresh and reading.problem) or ("Starting." if starting else UNWATCHED)
        )
    elif burner and value["reason"]:
        notes.append(f"Uncertain: {Reason(value['reason']).text}.")
    if burner and (rate := coal.latest(burner, now_s)) is not None:
        notes.append(f"Coal {rate:.1f} {burner.unit}.")
    if burner and coal.out_of_service(burner, now_s):
        notes.append("Out of service.")
    chances = value["probabilities"]
    confidence = float(chances.max() if burner else max(chances[0], 1 - chances[0]))
    written = np.where(trend["serial"] > 0, trend["state"], -1)
    return {
        "label": state.label,
        "colour": State(value["state"]).slug,
        "confidence": None if state == NO_SIGNAL else round(confidence, 3),
        "note": " ".join(notes),
        "pictured": reading.pictured_s,
        "trend": [
            (State(own).slug, start, end) for own, start, end in episodes(written) if own >= 0
        ],
    }
