"""How the fire versions in production score, for the home page."""

from collections.abc import Sequence
from typing import Any

from apps.fire import accuracy
from apps.fire.models import Run
from apps.fire.spot_checks import spot_check_errors
from apps.registry.models import ModelVersion


def production_scores(versions: Sequence[ModelVersion]) -> dict[int, dict[str, Any]]:
    """For each version's id, what templates/fire/_production.html and the spot-check cell show."""
    tested, latest = accuracy.on_test_images(versions), accuracy.on_latest_set(versions)
    audited = spot_check_errors(Run.objects.filter(version__in=versions, test_only=False))
    rows = ModelVersion.objects.filter(pk__in=[version.pk for version in versions])
    training_data = dict(rows.values_list("pk", "data"))
    return {
        version.pk: {
            "tested": tested.get(version.pk),
            "latest": latest.get(version.pk),
            "training_data": training_data[version.pk],
            "audit": audited.get(version.pk),
        }
        for version in versions
    }
