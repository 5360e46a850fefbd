from typing import Any

from django.http import HttpRequest

from apps.monitoring.alarms import standing

MOST_COUNTED = 99


def alarm_count(request: HttpRequest) -> dict[str, Any]:
    """For the masthead. It is counted only if a template asks."""

    def count() -> int | str:
        found = standing()[: MOST_COUNTED + 1].count()
        return f"{MOST_COUNTED}+" if found > MOST_COUNTED else found

    return {"alarm_count": count}
