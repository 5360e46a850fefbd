"""Who may do what. Unless a view says otherwise, a viewer reads and an engineer changes."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from rest_framework.permissions import SAFE_METHODS

from apps.accounts.models import Role, User
from apps.core.body_limits import TooLargeError, View, defer_form_parsing, enforce_body_limit


class SignedInRequest(HttpRequest):
    """A request whose user AccessMiddleware has found to be signed in."""

    user: User


def min_role_to_write(role: Role) -> Callable[[View], View]:
    """Set the lowest role that may make changes through a view."""

    def mark(view: View) -> View:
        view.min_role_to_write = role  # type: ignore[attr-defined]
        return view

    return mark


def min_role_to_read(role: Role) -> Callable[[View], View]:
    """Set the lowest role that may use a view, whether to read or to change."""

    def mark(view: View) -> View:
        view.min_role_to_read = role  # type: ignore[attr-defined]
        return min_role_to_write(role)(view)

    return mark


def is_allowed(user: User, method: str | None, view: object) -> bool:
    if method in SAFE_METHODS:
        return user.has_role(getattr(view, "min_role_to_read", Role.VIEWER))
    return user.has_role(getattr(view, "min_role_to_write", Role.ENGINEER))


class AccessMiddleware(LoginRequiredMiddleware):
    """Checks sign-in and role for pages and media. REST views are checked by `api.HasRole`."""

    def process_request(self, request: HttpRequest) -> None:
        defer_form_parsing(request)

    def process_view(
        self,
        request: HttpRequest,
        view_func: Callable[..., HttpResponseBase],
        view_args: tuple[Any, ...],
        view_kwargs: dict[str, Any],
    ) -> HttpResponseBase | None:
        if hasattr(view_func, "cls"):  # only REST views have this attribute
            return None
        if getattr(view_func, "login_required", True):
            if not isinstance(request.user, User):
                if "HX-Request" in request.headers:
                    # Otherwise htmx would insert the sign-in page into a part of the current page.
                    return HttpResponse(status=401, headers={"HX-Refresh": "true"})
                return self.handle_no_permission(request, view_func)
            if not is_allowed(request.user, request.method, view_func):
                raise PermissionDenied
        try:
            enforce_body_limit(request, view_func)
        except TooLargeError as error:
            return HttpResponse(str(error), status=error.status_code, content_type="text/plain")
        return None
