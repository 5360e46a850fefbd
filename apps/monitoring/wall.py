"""What the wall shows of each camera."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from django.db.models import QuerySet

from apps.monitoring.alarms.out_of_service import OutOfService, burners_out_of_service
from apps.monitoring.capture.readings import CAMERAS, NO_MONITOR
from apps.monitoring.history import blocks, coal_rates
from apps.monitoring.history.values import NO_SIGNAL, Values
from apps.monitoring.models import IN_USE, Camera
from apps.plant.models import Burner
from ml.burner.states.episodes import episodes
from ml.burner.states.reasons import Reason
from ml.labels import State

TREND_S = 600
ON_THE_WALL = (
    CAMERAS.filter(IN_USE).select_related("reading", "burner__mill").defer("reading__picture")
)


def tiles(cameras: QuerySet[Camera]) -> dict[int, dict[str, Any]]:
    now_s = int(time.time())
    trends = blocks.read([camera.series for camera in cameras], now_s - TREND_S, now_s)
    rates = coal_rates.latest_of_each(Burner.objects.all(), now_s)
    out = {each.burner: each for each in burners_out_of_service()}
    return {
        camera.pk: _tile(camera, trends[camera.series], now_s, _notes(camera.burner, rates, out))
        for camera in cameras
    }


def _notes(
    burner: Burner | None, rates: dict[Burner, float | None], out: dict[Burner, OutOfService]
) -> Iterator[str]:
    if burner and rates.get(burner) is not None:
        yield f"Coal rate {rates[burner]:.1f} {burner.unit}."
    if burner and burner in out:
        yield f"Out of service{', but its flame is steady' * out[burner].steady_flame}."


def _tile(camera: Camera, trend: Values, now_s: int, burner_notes: Iterator[str]) -> dict[str, Any]:
    reading, burner = camera.reading, camera.burner
    value = reading.current[0]
    state, notes = camera.states(value["state"]), []
    if not camera.enabled:
        notes.append(
            "The replay has ended, or was switched off."
            if camera.replay_id
            else "Switched off in FlameWeb."
        )
    elif state == NO_SIGNAL:
        starting = camera.owned_until.timestamp() > now_s
        notes.append(
            (reading.is_fresh and reading.problem)
            or ("The monitor is starting." if starting else NO_MONITOR)
        )
    elif burner and value["reason"]:
        notes.append(f"Uncertain: {Reason(value['reason']).text}.")
    probabilities = value["probabilities"]
    confidence = float(
        probabilities.max() if burner else max(probabilities[0], 1 - probabilities[0])
    )
    written = np.where(trend["serial"] > 0, trend["state"], -1)
    return {
        "label": state.label,
        "colour": State(value["state"]).slug,
        "confidence": None if state == NO_SIGNAL else round(confidence, 3),
        "note": " ".join([*notes, *burner_notes]),
        "pictured": reading.pictured_s,
        "trend": [
            (State(own).slug, start, end) for own, start, end in episodes(written) if own >= 0
        ],
    }
