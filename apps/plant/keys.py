"""The part of a tag's name that says whose it is."""

import re
from itertools import count
from typing import Any

from django.db.models import QuerySet


def new_key(name: str, others: QuerySet[Any]) -> str:
    """A key is made once, from the first name, so that renaming breaks no historian."""
    stem = re.sub(r"[^\w-]+", "_", name).strip("_")[:60] or "unnamed"
    candidates = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return next(key for key in candidates if not others.filter(key__iexact=key).exists())
