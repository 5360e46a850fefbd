"""What the OpenAPI schema says of every operation."""

from typing import Any

ERROR_RESPONSES = {
    "400": "The request is refused: `detail`, or a list of faults for each field.",
    "401": "There is no valid token.",
    "403": "The token's role does not allow this.",
    "404": "There is no such thing.",
    "413": "The request's body is larger than this route takes.",
}


def add_error_responses(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    for operations in result["paths"].values():
        for operation in operations.values():
            for status, description in ERROR_RESPONSES.items():
                operation["responses"].setdefault(status, {"description": description})
    return result
