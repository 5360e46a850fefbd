"""Keys: the part of a tag's name that identifies its owner, such as F3 in burner.F3.state."""

import re
from itertools import count
from typing import Any

from django.db.models import QuerySet


def new_key(name: str, others: QuerySet[Any]) -> str:
    """Make a unique key from a name. A later renaming keeps the key, so tag names never change."""
    stem = re.sub(r"[^\w-]+", "_", name).strip("_")[:60] or "unnamed"
    candidates = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return next(key for key in candidates if not others.filter(key__iexact=key).exists())
