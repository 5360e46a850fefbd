"""The columns of a fire model's CSV, which the REST API and `flameweb.load` share."""

import json
from collections.abc import Mapping
from typing import Any

from ml.fire.inference.decisions import Decision
from ml.fire.inference.detections import detections_to_json

DECISION_COLUMNS = (
    "label",
    "p_fire",
    "domain",
    "decided_by",
    "needs_review",
    "reason",
    "p_first",
    "p_second",
    "p_opinion",
)
SCORING_COLUMNS = ("trained_on", "same_scene", "spot_check", "tested_as")
"""With `given_label`, they let every figure on a run be calculated again from its table."""
SMOKE_AND_BOX_COLUMNS = ("p_smoke", "smoke", "boxes")
COLUMNS = (
    "path",
    "offset_s",
    *DECISION_COLUMNS,
    "given_label",
    *SCORING_COLUMNS,
    *SMOKE_AND_BOX_COLUMNS,
    "given_smoke",
)


def decision_fields(decision: Decision) -> dict[str, Any]:
    """The columns that a decision fills, in types that JSON can hold."""
    fields = {name: getattr(decision, name) for name in (*DECISION_COLUMNS, *SMOKE_AND_BOX_COLUMNS)}
    return fields | {"boxes": detections_to_json(decision.boxes)}


def as_cells(row: Mapping[str, Any]) -> dict[str, Any]:
    """A row as the CSV has it, with its boxes as JSON text."""
    return rounded({**row, "boxes": json.dumps(row["boxes"])})


def rounded(row: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: round(value, 6) if isinstance(value, float) else value for name, value in row.items()
    }
