"""A recording's states as rows: those of the CSV, of the REST API and of `flameweb.load`."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml.burner.evaluation.ground_truth import combined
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
    "given_state",
    "label",
    "label_without_lag",
    "trained_on",
)
OPTIONAL_TEXT = ("time", "log_state", "given_state", "label", "label_without_lag")
"""The columns of text that may hold None."""
STATE_SLUGS = np.array([*(state.slug for state in State), None])
"""Indexed by a state's number. UNLABELLED, which is -1, gives None."""


def rows(
    predictions: Predictions,
    reference: NDArray[np.void],
    *,
    people: NDArray[np.int8],
    trained_on: NDArray[np.bool_],
    repeated: NDArray[np.bool_] | None = None,
    source: str,
    start: datetime | None,
    first_offset_s: int = 0,
    zone: tzinfo,
    decoding: str,
) -> Iterator[dict[str, Any]]:
    """A row per second. `reference` is from `GroundTruth.reference`; `start` is the recording's."""
    start = start and start.astimezone(UTC)  # local times would not add up across a clock change
    from_log, without_lag = reference["from_log"], reference["without_lag"]
    labels = np.column_stack(
        [from_log, people, combined(people, from_log), combined(people, without_lag)]
    )
    if repeated is not None:
        labels[repeated, 2:] = UNLABELLED  # the scores count these seconds in another recording
    slugs = STATE_SLUGS[labels].tolist()
    seconds = zip(predictions, reference["coal_rate"], slugs, trained_on.tolist(), strict=True)
    for offset_s, (prediction, rate, (logged, *others), seen) in enumerate(seconds, first_offset_s):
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
            _number(rate, 3),
            logged,
            decoding,
            *others,
            seen,
        )
        yield dict(zip(COLUMNS, values, strict=True))


def _number(value: Any, places: int) -> float | None:
    return None if math.isnan(value) else round(float(value), places)
