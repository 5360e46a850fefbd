"""Which version is in production for a view, and how that came to be."""

from collections.abc import Iterable

from django.db import transaction

from apps.accounts import audit
from apps.accounts.models import Topic, User
from apps.plant.models import Burner
from apps.registry.models import Alias, ModelVersion, Posting, Promotion
from apps.registry.services import NAME_MARKS, checked_name
from ml.errors import InputError


def usual_alias(version: ModelVersion) -> str:
    """The name of the alias that a version is most likely meant for."""
    if burner := version.burner:
        posted = Alias.objects.filter(postings__burner=burner).first()
        return posted.name if posted else burner.name.translate(NAME_MARKS)
    family = Alias.objects.filter(kind=version.kind, version__name=version.name).first()
    return family.name if family else version.name


@transaction.atomic
def promote(version: ModelVersion, *, name: str, replaces: int | None, user: User | None) -> Alias:
    """`replaces` is the version that the person saw in production, and compared this one with."""
    alias, new = Alias.objects.select_for_update().get_or_create(
        kind=version.kind, name=checked_name(name), defaults={"version": version}
    )
    if replaces != (None if new else alias.version_id):
        now = "nothing" if new else alias.version
        raise InputError(f"Production for {alias} holds {now} now. Compare with that first.")
    if replaces == version.pk:
        raise InputError(f"{version} is already in production for {alias}.")
    if new and (burner := version.burner):
        Posting.objects.get_or_create(burner=burner, defaults={"alias": alias})
    return _move(alias, version, user, rollback=False)


@transaction.atomic
def roll_back(alias: Alias, *, replaces: int, user: User | None) -> Alias:
    """Take the latest promotion back. Doing so again takes back the one before it."""
    alias = Alias.objects.select_for_update().get(pk=alias.pk)
    if alias.version_id != replaces:
        raise InputError(f"Production for {alias} holds {alias.version} now. Look again first.")
    if (earlier := before(alias)) is None:
        raise InputError(f"No version was in production for {alias} before this one.")
    return _move(alias, earlier, user, rollback=True)


def before(alias: Alias) -> ModelVersion | None:
    """The version that a roll-back would bring back."""
    stack: list[int] = []
    for version, rollback in alias.history.order_by("pk").values_list("version", "rollback"):
        stack = stack[:-1] if rollback else [*stack, version]
    return ModelVersion.objects.get(pk=stack[-2]) if len(stack) > 1 else None


@transaction.atomic
def post_to(alias: Alias, burners: Iterable[Burner], *, user: User) -> None:
    """Make an alias serve just these burners. Each leaves the alias that it had."""
    burners = list(burners)
    alias.postings.all().delete()
    for burner in burners:
        Posting.objects.update_or_create(burner=burner, defaults={"alias": alias})
    names = ", ".join(map(str, burners)) or "no burner"
    audit.record(user, Topic.PROMOTION, f"Made the alias {alias} serve {names}.")


def _move(alias: Alias, version: ModelVersion, user: User | None, *, rollback: bool) -> Alias:
    alias.version = version
    alias.save()
    step = Promotion.objects.create(alias=alias, version=version, rollback=rollback, by=user)
    audit.record(user, Topic.PROMOTION, f"{step}.")
    return alias
