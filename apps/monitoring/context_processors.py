from django.http import HttpRequest

from apps.monitoring.alarms.summary import Summary


def alarm_summary(request: HttpRequest) -> dict[str, Summary]:
    """For the alarm count in the menu and the alarm banner, which every page has."""
    return {"alarm_summary": Summary()}
