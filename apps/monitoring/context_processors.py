from django.http import HttpRequest

from apps.monitoring.alarms.summary import Summary


def alarm_summary(request: HttpRequest) -> dict[str, Summary]:
    """For the masthead and the banner, which every page has."""
    return {"alarm_summary": Summary()}
