from dataclasses import asdict

from apps.plant.models import Burner, Site
from ml.burner.view import View
from ml.errors import InputError
from ml.readers.log.options import zone_named

LONGEST_NAME = 100


def burner_named(name: str) -> Burner:
    """The burner of this name, made with the default bands if it is new."""
    name = name.strip()
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"A burner's name must have 1 to {LONGEST_NAME} characters.")
    return Burner.objects.get_or_create(name=name)[0]


def set_time_zone(name: str) -> None:
    Site.objects.update_or_create(pk=1, defaults={"time_zone": zone_named(name).key})


def set_view(burner: Burner, view: View) -> None:
    burner.drawn_view = asdict(view)
    burner.save(update_fields=["drawn_view"])
