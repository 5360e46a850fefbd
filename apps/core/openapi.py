"""The error responses that the OpenAPI schema lists for every operation."""

from typing import Any

ERROR_RESPONSES = {
    "400": "The request is not valid. The body has a `detail` message, or a list of errors for "
    "each field.",
    "401": "The token is missing, unknown, expired or revoked.",
    "403": "The token's role does not allow this.",
    "404": "Nothing exists at this address.",
    "413": "The request's body is larger than this route accepts.",
}


def add_error_responses(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    for operations in result["paths"].values():
        for operation in operations.values():
            for status, description in ERROR_RESPONSES.items():
                operation["responses"].setdefault(status, {"description": description})
    return result
