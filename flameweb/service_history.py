"""A burner's recorded service state, for `settings.OUT_OF_SERVICE_PERIODS`."""

import time

from django.db.models import Q

from apps.monitoring.history.flags import OUT_OF_SERVICE
from apps.monitoring.models import Flag
from apps.plant.models import Burner


def out_of_service_periods(
    burner: Burner, start_s: float, end_s: float
) -> list[tuple[float, float]]:
    """(from, until) in Unix time, for each period out of service that overlaps this time."""
    periods = Flag.objects.filter(
        Q(end_s=None) | Q(end_s__gt=start_s),
        series=burner.series,
        name=OUT_OF_SERVICE,
        value=True,
        start_s__lt=end_s,
    )
    return [(first, end or time.time()) for first, end in periods.values_list("start_s", "end_s")]
