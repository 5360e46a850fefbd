"""Deleting a row, or saying what still uses it."""

from collections.abc import Iterable

from django.db import models, transaction
from django.db.models.deletion import Collector

from apps.accounts import audit
from apps.accounts.models import Topic, User
from ml.errors import InputError

MOST_NAMED = 5


@transaction.atomic
def delete(row: models.Model, *, user: User | None, also_used_by: Iterable[object] = ()) -> None:
    if users := [*map(str, also_used_by), *users_of(row)]:
        more = f"; and {len(users) - MOST_NAMED:,} more" if len(users) > MOST_NAMED else ""
        raise InputError(f"{row} is in use by: {'; '.join(users[:MOST_NAMED])}{more}.")
    audit.record(user, Topic.DELETION, f"Deleted the {row._meta.verbose_name} {row}.")
    row.delete()


def users_of(row: models.Model) -> list[str]:
    """The names of the rows that protect this one. A row with `part_of` speaks for its whole."""
    try:
        Collector(using="default").collect([row])
    except models.ProtectedError as error:
        named = {}
        for each in error.protected_objects:
            part_of = getattr(each, "part_of", "")
            key = (part_of, each.serializable_value(part_of)) if part_of else each
            if key not in named:
                named[key] = str(getattr(each, part_of) if part_of else each)
        return sorted(set(named.values()))
    return []
