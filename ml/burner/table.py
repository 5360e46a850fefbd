"""A recording's states as rows: those of the CSV, of the REST API and of `flameweb.load`."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml.burner.states.predictions import Predictions
from ml.burner.states.reasons import Reason
from ml.labels import UNLABELLED, State

COLUMNS = (
    "time",
    "source",
    "offset_s",
    "state",
    "p_stable",
    "p_semi_stable",
    "p_unstable",
    "quality",
    "reason",
    "flicker",
    "frequency_hz",
    "coal_rate",
    "log_state",
    "decoding",
)
OPTIONAL_TEXT = ("time", "log_state")
"""The columns of text that may hold None."""


def rows(
    predictions: Predictions,
    reference: NDArray[np.void],
    *,
    source: str,
    start: datetime | None,
    first_offset_s: int = 0,
    zone: tzinfo,
    decoding: str,
) -> Iterator[dict[str, Any]]:
    """A row per second. `reference` is from `GroundTruth.reference`; `start` is the recording's."""
    start = start and start.astimezone(UTC)  # local times would not add up across a clock change
    pairs = zip(predictions, reference, strict=True)
    for offset_s, (prediction, logged) in enumerate(pairs, first_offset_s):
        reason = Reason(prediction["reason"])
        values = (
            start and (start + timedelta(seconds=offset_s)).astimezone(zone).isoformat(),
            source,
            offset_s,
            State(prediction["state"]).slug,
            *(_number(p, 4) for p in prediction["probabilities"]),
            reason.quality,
            reason.text,
            *(
                None if reason is Reason.MISSING else _number(prediction[name], 2)
                for name in ("flicker", "frequency_hz")
            ),
            _number(logged["coal_rate"], 3),
            None if logged["from_log"] == UNLABELLED else State(logged["from_log"]).slug,
            decoding,
        )
        yield dict(zip(COLUMNS, values, strict=True))


def _number(value: Any, places: int) -> float | None:
    return None if math.isnan(value) else round(float(value), places)
