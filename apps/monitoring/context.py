from typing import Any

from django.http import HttpRequest

from apps.monitoring.alarms import standing


def alarm_count(request: HttpRequest) -> dict[str, Any]:
    """For the masthead. It is counted only if a template asks."""
    return {"alarm_count": standing().count}
