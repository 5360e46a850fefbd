"""Aliases: promoting versions, rolling them back, and assigning burners to them."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from apps.accounts.models import User
from apps.core import audit, deletion
from apps.core.models import Topic
from apps.plant.models import Burner
from apps.registry.models import Alias, BurnerAssignment, ModelKind, ModelVersion, Promotion
from apps.registry.services import RESERVED_TO_SPACES, checked_name
from ml.errors import InputError


def alias_of(burner: Burner) -> Alias | None:
    """The alias that decides which version is in production for a burner."""
    return Alias.objects.listed().filter(assignments__burner=burner).first()


def alias_name_for(burner: Burner) -> str:
    return (
        alias.name
        if (alias := alias_of(burner))
        else burner.name.translate(RESERVED_TO_SPACES).strip()
    )


def find_alias(kind: str, name: str) -> Alias:
    """Find an alias by its name, or by the name of the only burner that uses it."""
    name, aliases = name.strip().removesuffix("@production"), Alias.objects.filter(kind=kind)
    if assignment := BurnerAssignment.objects.filter(alias__in=aliases, burner__name=name).first():
        if assignment.alias.name != name:
            _require_serves_only(assignment.alias, assignment.burner)
        return assignment.alias
    if found := aliases.filter(name=name).first():
        return found
    known = ", ".join(alias.name for alias in aliases[:10]) or "none yet"
    raise InputError(f'There is no {kind} alias "{name}". There are: {known}.')


def default_alias_name(version: ModelVersion) -> str:
    """The name of the alias that a version is most likely meant for."""
    if burner := version.burner:
        return alias_name_for(burner)
    aliases = Alias.objects.filter(kind=version.kind)
    family = aliases.filter(version__name=version.name).first()
    if family is None and version.parent_id:  # a refit of the ready model has a name of its own
        family = aliases.filter(version=version.parent_id).first()
    return family.name if family else version.name


@transaction.atomic
def promote(version: ModelVersion, *, name: str, replaces: int | None, user: User | None) -> Alias:
    """`replaces` is the version that the person saw in production, and compared this one with."""
    alias, new = Alias.objects.select_for_update().get_or_create(
        kind=version.kind, name=checked_name(name), defaults={"version": version}
    )
    if replaces != (None if new else alias.version_id):
        now = "nothing" if new else alias.version
        raise InputError(
            f"{alias} has changed since your comparison: {now} is in production now. Reload the "
            "comparison before you promote."
        )
    if replaces == version.pk:
        raise InputError(f"{version} is already in production for {alias}.")
    if version.kind == ModelKind.BURNER:
        namesake = Burner.objects.filter(name=alias.name).first()
        if burner := namesake or (version.burner if new else None):
            BurnerAssignment.objects.get_or_create(burner=burner, defaults={"alias": alias})
    return _set_version(alias, version, user, rollback=False)


@transaction.atomic
def put_in_production(
    version: ModelVersion, *, burner: Burner | None = None, alias: str = "", user: User | None
) -> Alias:
    """Promote without comparing. Given both a burner and an alias, assign one to the other."""
    if burner and version.kind != ModelKind.BURNER:
        raise InputError(f"{version} is not a burner model.")
    burner = burner or (None if alias else version.burner)
    name = checked_name(
        alias or (alias_name_for(burner) if burner else default_alias_name(version))
    )
    found = Alias.objects.filter(kind=version.kind, name=name).first()
    if found and burner:
        _require_serves_only(found, burner)
    if found is None and burner:
        found = _set_version(Alias(kind=version.kind, name=name), version, user, rollback=False)
    elif found is None or found.version_id != version.pk:
        found = promote(version, name=name, replaces=found.version_id if found else None, user=user)
    if burner and alias_of(burner) != found:
        assign_burners(found, [burner], user=user)
    return found


def _require_serves_only(alias: Alias, burner: Burner) -> None:
    """Refuse a change for one burner that would also affect others."""
    if others := Burner.objects.filter(assignment__alias=alias).exclude(pk=burner.pk):
        raise InputError(
            f"{alias} also serves {', '.join(map(str, others))}. To change them all, name only "
            f"that alias. To change just {burner}, promote for that burner with a new alias."
        )


@transaction.atomic
def roll_back(alias: Alias, *, replaces: int, user: User | None) -> Alias:
    """Undo the latest promotion. Calling this again undoes the one before it."""
    alias = Alias.objects.select_for_update().get(pk=alias.pk)
    if alias.version_id != replaces:
        raise InputError(
            f"{alias} has changed: {alias.version} is in production now. Check that you still "
            "want to roll back."
        )
    if (earlier := previous_version(alias)) is None:
        raise InputError(
            f"No version was in production for {alias} before this one, so there is nothing to "
            "roll back to."
        )
    return _set_version(alias, earlier, user, rollback=True)


def previous_version(alias: Alias) -> ModelVersion | None:
    """The version that a roll-back would bring back."""
    stack: list[int] = []
    for version, rollback in alias.history.order_by("pk").values_list("version", "rollback"):
        stack = stack[:-1] if rollback else [*stack, version]
    return ModelVersion.objects.get(pk=stack[-2]) if len(stack) > 1 else None


@transaction.atomic
def assign_burners(alias: Alias, burners: Iterable[Burner], *, user: User | None) -> None:
    """Make an alias serve just these burners. Each leaves the alias that it had."""
    burners = list(burners)
    _require_no_camera_follows(alias.assignments.exclude(burner__in=burners))
    alias.assignments.all().delete()
    for burner in burners:
        BurnerAssignment.objects.update_or_create(burner=burner, defaults={"alias": alias})
    names = ", ".join(map(str, burners)) or "no burner"
    audit.record(user, Topic.PROMOTION, f"Made the alias {alias} serve {names}.")


@transaction.atomic
def delete_alias(alias: Alias, *, user: User) -> None:
    _require_no_camera_follows(alias.assignments.all())
    deletion.delete(alias, user=user)


def _require_no_camera_follows(assignments: QuerySet[BurnerAssignment]) -> None:
    follows = {f"burner__cameras__{field}": None for field in ("alias", "pinned", "retired_at")}
    if watched := assignments.filter(burner__cameras__isnull=False, **follows).first():
        raise InputError(
            f"The camera of {watched.burner} would be left with no model. Give that burner "
            "another alias first."
        )


def _set_version(
    alias: Alias, version: ModelVersion, user: User | None, *, rollback: bool
) -> Alias:
    alias.version = version
    alias.save()
    step = Promotion.objects.create(alias=alias, version=version, rollback=rollback, by=user)
    audit.record(user, Topic.PROMOTION, f"{step}.")
    return alias
