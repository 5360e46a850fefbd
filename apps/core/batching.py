"""Large writes as many short ones. SQLite has one write lock, and live cameras need it too."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL

T = TypeVar("T")

BATCH_S = 0.04
LARGEST_SIZE = 10_000


def in_batches(items: Sequence[T], *, first_size: int = 20) -> Iterator[Sequence[T]]:
    """Each is sized so that the loop's body, which writes it, takes about BATCH_S."""
    start, size = 0, first_size
    while start < len(items):
        began = time.perf_counter()
        yield items[start : start + size]
        took_s = time.perf_counter() - began
        start += size
        size = max(min(int(size * BATCH_S / took_s), 2 * size, LARGEST_SIZE), 1)
        if connection.vendor == "sqlite" and start < len(items):
            time.sleep(min(took_s, 0.2))  # its writers do not queue, but try again now and then


def delete_in_batches(rows: QuerySet[Any]) -> None:
    """A row that has stopped matching by its turn is kept."""
    for batch in in_batches(list(rows.order_by().values_list("pk", flat=True))):
        with transaction.atomic():
            rows.filter(pk__in=batch).delete()


def ids_in(ids: Iterable[int]) -> Q:
    """Like `pk__in`, for more ids than a query may have parameters."""
    return Q(pk__in=RawSQL(",".join(str(int(pk)) for pk in ids) or "NULL", ()))
