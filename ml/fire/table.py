"""The columns of a fire model's CSV, which the REST API and `flameweb.load` share."""

from collections.abc import Mapping
from typing import Any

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
COLUMNS = ("path", "offset_s", *DECISION_COLUMNS, "given_label", *SCORING_COLUMNS)


def rounded(row: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: round(value, 6) if isinstance(value, float) else value for name, value in row.items()
    }
