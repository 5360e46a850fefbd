from django.http import HttpRequest, HttpResponseBase
from django.urls import Resolver404, resolve
from django.utils import timezone

from apps.core.content_security import Handler
from apps.plant.models import Site


def site_time_zone(get_response: Handler) -> Handler:
    """Pages show and take the site's time. The API stays in UTC."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        with timezone.override(Site.current().zone if _is_a_page(request) else None):
            return get_response(request)

    return middleware


def _is_a_page(request: HttpRequest) -> bool:
    """Pages are the views that need Django's sign-in, unlike REST views and the health check.

    An unknown address also counts, because it gets the "Not found" page.
    """
    try:
        return getattr(resolve(request.path_info).func, "login_required", True)
    except Resolver404:
        return True
