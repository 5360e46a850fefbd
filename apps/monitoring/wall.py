"""What the wall shows of each camera."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from apps.monitoring.alarms.delays import FLAME_ALARMS
from apps.monitoring.alarms.out_of_service import OutOfService, burners_out_of_service
from apps.monitoring.capture.readings import CAMERAS, NO_MONITOR
from apps.monitoring.history import blocks, coal_rates, flags
from apps.monitoring.history.values import NO_SIGNAL, FireState, SmokeState, Values
from apps.monitoring.models import IN_USE, Alarm, Camera
from apps.plant.models import Burner
from ml.burner.camera.view_condition import ViewCondition
from ml.burner.evaluation.firing import Firing
from ml.burner.states.causes import Cause
from ml.burner.states.episodes import episodes
from ml.burner.states.reasons import Reason
from ml.labels import State

TREND_S, STEP_S = 600, 10
UNWRITTEN, OFF, SMOKE = -1, -2, -3
"""What a second of the trend bar can be, apart from a state."""
BAR_COLOURS = {OFF: "off", SMOKE: "smoke"}
SMOKE_LABELS = {
    FireState.NON_FIRE: "Smoke",
    FireState.POSSIBLE_FIRE: "Smoke, possible fire",
    FireState.FIRE: "Fire and smoke",
}
FIRING_LABELS = {Firing.OFF: "Off", Firing.FIRING: "Firing", Firing.UNKNOWN: "Firing (assumed)"}
VIEW_LABELS = {ViewCondition.DIRTY: "View dirty", ViewCondition.MOVED: "View moved"}
OFF_TILE = {
    "label": "Off",
    "colour": "off",
    "confidence": None,
    "note": "",
    "firing": "",
    "stability": None,
    "causes": "",
}
ON_THE_WALL = (
    CAMERAS.filter(IN_USE).select_related("reading", "burner__mill").defer("reading__picture")
)


@dataclass(frozen=True, kw_only=True)
class BurnerStatus:
    """What is known of a burner without its camera."""

    burner: Burner
    rate: float | None
    out: OutOfService | None
    was_off: NDArray[np.bool_]
    """For each second of the trend."""

    @property
    def firing(self) -> Firing:
        return coal_rates.firing(self.burner, self.rate, is_out_of_service=self.out is not None)

    def notes(self) -> Iterator[str]:
        if self.rate is not None:
            yield f"Coal rate {self.rate:.1f} {self.burner.unit}."
        if self.out:
            yield f"Out of service{', but its flame is steady' * self.out.steady_flame}."


def tiles(cameras: QuerySet[Camera]) -> dict[int, dict[str, Any]]:
    now_s = int(time.time())
    trends = blocks.read([camera.series for camera in cameras], now_s - TREND_S, now_s)
    statuses = _burner_statuses(now_s)
    flame_alarms = Alarm.all_active().filter(kind__in=FLAME_ALARMS)
    alarmed = set(flame_alarms.values_list("camera", flat=True))
    found = {}
    for camera in cameras:
        value, trend = camera.reading.current[0], trends[camera.series]
        tile = _tile(camera, value, now_s)
        states = np.where(trend["serial"] > 0, trend["state"], UNWRITTEN)
        if camera.burner_id is None:
            states[(states == FireState.NON_FIRE) & (trend["smoke"] == SmokeState.SMOKE)] = SMOKE
            tile |= _fire_parts(camera, value)
        elif status := statuses.get(camera.burner_id):
            states[status.was_off & (states != UNWRITTEN) & (states != NO_SIGNAL)] = OFF
            tile |= _burner_parts(status, value, trend, now_s)
            # A burner that is off has no flame, and that is no fault unless an alarm says so.
            is_calm = status.firing is Firing.OFF and camera.pk not in alarmed
            if is_calm and value["state"] != NO_SIGNAL:
                tile |= OFF_TILE
            tile["note"] = " ".join(filter(None, [tile["note"], *status.notes()]))
        found[camera.pk] = tile | {"trend": _bars(states)}
    return found


def _burner_statuses(now_s: int) -> dict[int | None, BurnerStatus]:
    rates = coal_rates.latest_of_each(Burner.objects.all(), now_s)
    out = {each.burner: each for each in burners_out_of_service()}
    fired = flags.read_each([each.series for each in rates], flags.FIRING, now_s - TREND_S, now_s)
    was_off = {
        series: (values["state"] == Firing.OFF) & (values["reason"] == Reason.NONE)
        for series, values in fired.items()
    }
    return {
        burner.pk: BurnerStatus(
            burner=burner,
            rate=rate,
            out=out.get(burner),
            was_off=was_off.get(burner.series, np.zeros(TREND_S, bool)),
        )
        for burner, rate in rates.items()
    }


def _tile(camera: Camera, value: np.void, now_s: int) -> dict[str, Any]:
    state, probabilities = camera.states(value["state"]), value["probabilities"]
    confidence = float(
        probabilities.max() if camera.burner_id else max(probabilities[0], 1 - probabilities[0])
    )
    return {
        "label": state.label,
        "colour": State(value["state"]).slug,
        "confidence": None if state == NO_SIGNAL else round(confidence, 3),
        "note": _camera_note(camera, value, now_s),
        "pictured": camera.reading.pictured_s,
    }


def _camera_note(camera: Camera, value: np.void, now_s: int) -> str:
    if not camera.enabled:
        return (
            "The replay has ended, or was switched off."
            if camera.replay_id
            else "Switched off in FlameWeb."
        )
    if value["state"] == NO_SIGNAL:
        starting = camera.owned_until.timestamp() > now_s
        return (camera.reading.is_fresh and camera.reading.problem) or (
            "The monitor is starting." if starting else NO_MONITOR
        )
    if camera.burner_id and value["reason"]:
        return f"Uncertain: {Reason(value['reason']).text}."
    if value["transient"]:
        return "A detection raises an alarm once it has stayed in one place."
    if value["reason"] and value["state"] == FireState.NON_FIRE:
        return "Uncertain: the model is unsure of this picture."
    return ""


def _fire_parts(camera: Camera, value: np.void) -> dict[str, Any]:
    state = FireState(value["state"])
    parts: dict[str, Any] = {"area": asdict(camera.watched_area)}
    if value["smoke"] == SmokeState.SMOKE:
        parts["label"] = SMOKE_LABELS[state]
        if state is FireState.NON_FIRE:
            parts |= {"colour": "smoke", "confidence": round(float(value["p_smoke"]), 3)}
    elif state is FireState.NON_FIRE and value["reason"]:
        parts["confidence"] = None
    return parts


def _burner_parts(
    status: BurnerStatus, value: np.void, trend: Values, now_s: int
) -> dict[str, Any]:
    stability = np.where(status.was_off, np.nan, trend["stability"].astype(float))
    return {
        "firing": FIRING_LABELS[status.firing],
        "view": VIEW_LABELS.get(ViewCondition(value["view"]), ""),
        "stability": None if np.isnan(value["stability"]) else round(float(value["stability"])),
        "causes": Cause(int(value["causes"])).text,
        "stability_trend": _step_means(stability, now_s - TREND_S),
        "threshold": status.burner.stability_threshold,
    }


def _step_means(series: NDArray[np.float64], start_s: int) -> list[int | None]:
    """The mean of each step, or None. Steps follow the clock, so a drawn line keeps its shape."""
    known = np.flatnonzero(~np.isnan(series))
    steps, count = (known + start_s % STEP_S) // STEP_S, TREND_S // STEP_S + 1
    sums, seconds = (
        np.bincount(steps, weights, count).tolist() for weights in (series[known], None)
    )
    return [round(total / own) if own else None for total, own in zip(sums, seconds, strict=True)]


def _bars(states: NDArray[np.integer]) -> list[tuple[str, int, int]]:
    return [
        (BAR_COLOURS.get(state) or State(state).slug, start, end)
        for state, start, end in episodes(states)
        if state != UNWRITTEN
    ]
