"""Pagination without a row count, for tables that grow until counting them is slow."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet


class UncountedPage:
    """Stands in for Django's Page in parts/pages.html, without counting the rows."""

    def __init__(self, rows: QuerySet[Any], size: int, number: str | None) -> None:
        is_number = number and number.isdecimal() and len(number) < 10
        self.number = max(int(str(number)), 1) if is_number else 1
        found = list(rows[(self.number - 1) * size :][: size + 1])
        self._rows, self.has_next = found[:size], len(found) > size
        self.has_previous = self.number > 1
        self.has_other_pages = self.has_previous or self.has_next
        self.previous_page_number, self.next_page_number = self.number - 1, self.number + 1

    def __iter__(self) -> Iterator[Any]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)
