"""Splitting large writes into short ones, so that live cameras can take SQLite's write lock."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL

T = TypeVar("T")

BATCH_S = 0.04
MAX_BATCH_SIZE = 10_000


def in_batches(items: Sequence[T], *, first_size: int = 20) -> Iterator[Sequence[T]]:
    """Yield batches, each sized so that the caller takes about BATCH_S seconds to write it."""
    start, size = 0, first_size
    while start < len(items):
        began = time.perf_counter()
        yield items[start : start + size]
        took_s = time.perf_counter() - began
        start += size
        size = max(min(int(size * BATCH_S / took_s), 2 * size, MAX_BATCH_SIZE), 1)
        if connection.vendor == "sqlite" and start < len(items):
            # Waiting SQLite writers poll for the lock, so leave it free for a moment.
            time.sleep(min(took_s, 0.2))


def delete_in_batches(rows: QuerySet[Any]) -> None:
    """A row is kept if it no longer matches the query when its batch is reached."""
    for batch in in_batches(list(rows.order_by().values_list("pk", flat=True))):
        with transaction.atomic():
            rows.filter(pk__in=batch).delete()


def ids_in(ids: Iterable[int]) -> Q:
    """Like `pk__in`, for more ids than a query may have parameters."""
    return Q(pk__in=RawSQL(",".join(str(int(pk)) for pk in ids) or "NULL", ()))
