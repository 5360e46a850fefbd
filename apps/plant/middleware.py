from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone

from apps.accounts.policy import Handler
from apps.plant.models import Site


def site_time_zone(get_response: Handler) -> Handler:
    """Pages show and take the site's time. The API stays in UTC."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        for_a_program = request.path.startswith(("/api/", "/healthz", "/metrics"))
        with timezone.override(None if for_a_program else Site.current().zone):
            return get_response(request)

    return middleware
