"""Deleting a row, or saying what still uses it."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.contrib.auth.base_user import AbstractBaseUser
from django.db import models, transaction

from apps.core import audit
from apps.core.models import Topic
from ml.errors import InputError

MAX_NAMED = 5


@transaction.atomic
def delete(
    row: models.Model, *, user: AbstractBaseUser | None, also_used_by: Iterable[object] = ()
) -> None:
    record_deletion(row, user=user, also_used_by=also_used_by)
    try:
        row.delete()
    except models.ProtectedError:
        raise InputError(
            f"{row} is in use by results that are being saved or deleted. Try again in a minute."
        ) from None


def record_deletion(
    row: models.Model, *, user: AbstractBaseUser | None, also_used_by: Iterable[object] = ()
) -> None:
    """Audit a deletion, or raise if the row is in use. Call this in the deleting transaction."""
    if users := [*map(str, also_used_by), *protecting_names(row)]:
        more = "; and more" * (len(users) > MAX_NAMED)
        raise InputError(f"{row} is in use by: {'; '.join(users[:MAX_NAMED])}{more}.")
    audit.record(user, Topic.DELETION, f"Deleted the {row._meta.verbose_name} {row}.")


def protecting_names(row: models.Model) -> list[str]:
    """Names of some rows that prevent this one's deletion.

    If a model sets `part_of` to a foreign key's name, the parent row is named in its place.
    """
    names: dict[str, str] = {}
    for model, path, on_delete in dependents(type(row)):
        if on_delete is models.PROTECT:
            users = model._default_manager.filter(**{path: row.pk})
            if part_of := getattr(model, "part_of", ""):
                parent: Any = model._meta.get_field(part_of).related_model
                users = parent._default_manager.filter(pk__in=users.values(part_of))
            for name in map(str, users.order_by()[: MAX_NAMED + 1]):
                names.setdefault(name, getattr(model, "named_as", "{}").format(name))
    return sorted(names.values())


def dependents(model: type[models.Model], path: str = "pk") -> Iterator[tuple[Any, str, object]]:
    """Each model that a deletion affects, deepest first, with its lookup and its `on_delete`."""
    for relation in model._meta.get_fields(include_hidden=True):
        if isinstance(relation, models.ManyToOneRel):
            lookup = f"{relation.field.name}__{path}"
            if relation.on_delete is models.CASCADE:
                yield from dependents(relation.related_model, lookup)
            yield relation.related_model, lookup, relation.on_delete
