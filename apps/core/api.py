"""What every REST view shares: checking its input, and paging its lists."""

from typing import Any

from rest_framework.pagination import LimitOffsetPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer


class Pagination(LimitOffsetPagination):
    default_limit = 100
    max_limit = 10_000


def validated(
    serializer: type[BaseSerializer[Any]], request: Request, *, query: bool = False
) -> dict[str, Any]:
    """Validate the request's body, or with `query` its query parameters, and return the data."""
    given = serializer(data=request.query_params if query else request.data)
    given.is_valid(raise_exception=True)
    return dict(given.validated_data)


def paged(
    request: Request, rows: Any, serializer: type[BaseSerializer[Any]] | None = None
) -> Response:
    """One page of a list, for a view that does not paginate by itself."""
    pagination = Pagination()
    page: Any = pagination.paginate_queryset(rows, request)
    return pagination.get_paginated_response(
        serializer(page, many=True).data if serializer else page
    )
