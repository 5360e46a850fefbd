from dataclasses import asdict

from django.db import transaction

from apps.accounts.models import User
from apps.core import audit
from apps.core.models import Topic
from apps.plant.models import Burner, Site
from ml.burner.view import View
from ml.errors import InputError
from ml.readers.log.options import zone_named

MAX_NAME_LENGTH = 100


def get_or_create_burner(name: str) -> Burner:
    """The burner of this name, made with the default bands if it is new."""
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InputError(f"A burner's name must have 1 to {MAX_NAME_LENGTH} characters.")
    return Burner.objects.get_or_create(name=name)[0]


def find_burner(name: str) -> Burner:
    if found := Burner.objects.filter(name=name.strip()).first():
        return found
    known = ", ".join(map(str, Burner.objects.all()[:40])) or "none yet"
    raise InputError(f'There is no burner "{name}". The burners are: {known}.')


@transaction.atomic
def save_burner(burner: Burner, *, user: User) -> None:
    before = Burner.objects.filter(pk=burner.pk).values_list("stability_threshold", flat=True)
    threshold_changed = before.first() != burner.stability_threshold
    burner.save()
    bands = f"{burner.semi_stable_from:g} and {burner.stable_from:g} {burner.unit}"
    plausible = "{:g} to {:g}".format(*burner.plausible_range)
    text = (
        f"Saved the burner {burner}, with bands from {bands}, and rates plausible from {plausible}."
    )
    audit.record(user, Topic.SETTING, text)
    if threshold_changed:
        _audit_threshold(burner, user)


@transaction.atomic
def set_stability_threshold(burner: Burner, threshold: int | None, *, user: User) -> None:
    """With None, the burner's low-stability alarm is off."""
    burner.stability_threshold = threshold
    burner.save(update_fields=["stability_threshold"])
    _audit_threshold(burner, user)


def _audit_threshold(burner: Burner, user: User) -> None:
    if burner.stability_threshold is None:
        text = f"Turned off the low-stability alarm of {burner}."
    else:
        text = f"Set the low-stability alarm of {burner} to below {burner.stability_threshold}."
    audit.record(user, Topic.SETTING, text)


@transaction.atomic
def set_time_zone(name: str, *, user: User | None) -> None:
    Site.objects.update_or_create(pk=1, defaults={"time_zone": zone_named(name).key})
    audit.record(user, Topic.SETTING, f"Set the site's time zone to {name}.")


@transaction.atomic
def set_view(burner: Burner, view: View, *, user: User) -> None:
    burner.drawn_view = asdict(view)
    burner.save(update_fields=["drawn_view"])
    audit.record(user, Topic.SETTING, f"Drew the region and the masks of {burner}.")
