"""Coal rates from a historian: whether coal flows, and how well a camera agrees with them."""

import math
import re
import time
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from django.db.models import OuterRef, QuerySet, Subquery
from numpy.typing import NDArray

from apps.core.batching import delete_in_batches
from apps.monitoring.history import blocks
from apps.monitoring.history.values import NO_SIGNAL, Origin
from apps.monitoring.models import Camera, CoalSample
from apps.plant.models import Burner
from ml.burner.evaluation.coal_bands import STOPPED_FOR_S
from ml.burner.evaluation.firing import Firing, firing_from
from ml.burner.evaluation.ground_truth import GroundTruth
from ml.burner.evaluation.scoring import agreement
from ml.errors import InputError
from ml.readers.log.series import Series

FRESH_S = 90
KEPT_S = 35 * 86_400


def read_rate(value: object, burner: Burner) -> float:
    """Parse a value that a historian sent. If it is bad, raise an InputError that says why."""
    if value is None or value == "":
        raise InputError("It is empty.")
    try:
        rate = float(value) if isinstance(value, int | float | str) else math.nan
    except (ValueError, OverflowError):
        rate = math.nan
    if isinstance(value, bool) or not math.isfinite(rate):
        # The group is atomic, or a long value would take quadratic time.
        comma = isinstance(value, str) and re.fullmatch(r"(?>[-+\d., ]*\d,\d)[\d., ]*", value)
        hint = " Write it with a decimal point and no comma, as in 58.2." if comma else ""
        raise InputError(f"It is not a number.{hint}")
    low, high = burner.plausible_range
    if not low <= rate <= high:
        raise InputError(
            f"It lies outside the plausible range of {burner}, {low:g} to {high:g} {burner.unit}."
        )
    return rate


def push(values: Sequence[dict[str, Any]]) -> tuple[int, dict[int, str]]:
    """Store a historian's batch. Return the number stored, and each bad value's reason by index."""
    burners = {burner.name: burner for burner in Burner.objects.all()}
    if unknown := {value["burner"] for value in values} - burners.keys():
        raise InputError(f'There is no burner "{min(unknown)}". Nothing was stored.')
    samples, reasons = [], {}
    for place, each in enumerate(values):
        samples.append(sample := CoalSample(burner=burners[each["burner"]], time_s=each["time"]))
        if not each["good"]:
            reasons[place] = "It was sent with good set to false."
            continue
        try:
            sample.rate = read_rate(each["value"], sample.burner)
        except InputError as error:
            reasons[place] = str(error)
    return store(samples), reasons


def store(samples: Iterable[CoalSample]) -> int:
    """A sample replaces any of the same burner and time, so a batch may be sent again."""
    distinct = {(sample.burner_id, sample.time_s): sample for sample in samples}
    CoalSample.objects.bulk_create(
        [distinct[key] for key in sorted(distinct)],
        update_conflicts=True,
        unique_fields=["burner", "time_s"],
        update_fields=["rate"],
    )
    return len(distinct)


def latest(burner: Burner, at_s: float) -> float | None:
    """The burner's latest rate, or None if that is bad or older than `FRESH_S`."""
    return _fresh(at_s).filter(burner=burner).first()


def coal_is_flowing(burner: Burner, at_s: float) -> bool | None:
    return None if (rate := latest(burner, at_s)) is None else not counts_as_zero(rate, burner)


def out_of_service(burner: Burner, at_s: float) -> bool:
    return burner.is_taken_out_of_service or has_stopped(burner, at_s)


def firing(burner: Burner, rate: float | None, *, is_out_of_service: bool) -> Firing:
    """The timelines' rule, for the present second. `rate` is the result of `latest`."""
    rates = np.array([math.nan if rate is None else rate])
    out = np.array([is_out_of_service or burner.retired_at is not None])
    return Firing(firing_from(rates, burner.bands, out)[0])


def latest_of_each(burners: QuerySet[Burner], at_s: float) -> dict[Burner, float | None]:
    """The result of `latest` for each burner, in one query."""
    rates = _fresh(at_s).filter(burner=OuterRef("pk"))
    return {each: each.rate for each in burners.annotate(rate=Subquery(rates[:1]))}


def has_stopped(burner: Burner, at_s: float) -> bool:
    """Whether every sample of the last five minutes is good and zero, with no gap."""
    since_s = at_s - STOPPED_FOR_S
    recent = CoalSample.objects.filter(burner=burner, time_s__range=(since_s - FRESH_S, at_s + 1))
    samples = list(recent.order_by("time_s").values_list("time_s", "rate"))
    before = [sample for sample in samples if sample[0] <= since_s]
    samples = samples[len(before) - 1 :] if before else []
    times = [*(time_s for time_s, _ in samples), at_s]
    unbroken = all(later - earlier <= FRESH_S for earlier, later in pairwise(times))
    return bool(samples) and unbroken and all(counts_as_zero(rate, burner) for _, rate in samples)


def live_agreement(camera: Camera, seconds: int = 86_400) -> dict[str, Any] | None:
    """Score the camera's recent states against those that the coal rate implies.

    It uses the lag of the camera's model, and returns None if there is nothing to compare.
    """
    start_s = int(time.time()) - seconds
    if (labels := states_implied(camera, start_s, seconds)) is None:
        return None
    values = blocks.read([camera.series], start_s, start_s + seconds)[camera.series]
    scores = agreement(
        np.where(values["origin"] == Origin.UPLOAD, NO_SIGNAL, values["state"]), labels
    )
    return scores | {"lag_s": _lag_s(camera)} if scores["accuracy"]["total"] else None


def states_implied(camera: Camera, start_s: int, seconds: int) -> NDArray[np.int8] | None:
    """The state that the coal rate implies for each second, or None with no rates."""
    if not (burner := camera.burner):
        return None
    lag_s = _lag_s(camera)
    samples = CoalSample.objects.filter(burner=burner, time_s__gte=start_s - lag_s - FRESH_S)
    table = np.array(samples.order_by("time_s").values_list("time_s", "rate"), dtype=float)
    if not len(table):
        return None
    log = Series(tag="", times_s=table[:, 0], values=table[:, 1], hold_s=FRESH_S)
    return GroundTruth(start_s=start_s, logs=[log], bands=burner.bands).from_log(seconds, lag_s)


def _lag_s(camera: Camera) -> int:
    return (camera.version.details.get("lag_s") if camera.version else None) or 0


def delete_old_samples() -> None:
    for burner in Burner.objects.all():
        delete_in_batches(CoalSample.objects.filter(burner=burner, time_s__lt=time.time() - KEPT_S))


def _fresh(at_s: float) -> QuerySet[CoalSample, float | None]:
    samples = CoalSample.objects.filter(time_s__range=(at_s - FRESH_S, at_s + 1))
    return samples.order_by("-time_s").values_list("rate", flat=True)


def counts_as_zero(rate: float | None, burner: Burner) -> bool:
    return rate is not None and rate < burner.bands.zero_below
