"""Who is calling the REST API, and whether their role allows it."""

from typing import TYPE_CHECKING, Any

from drf_spectacular.authentication import SessionScheme
from rest_framework.authentication import SessionAuthentication, TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from apps.accounts.access import is_allowed
from apps.accounts.models import User
from apps.accounts.tokens import account_of
from apps.core.body_limits import enforce_body_limit

if TYPE_CHECKING:
    from rest_framework.views import APIView  # at run time, that module imports this one


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Any]:
        if (account := account_of(key)) is None:
            raise AuthenticationFailed("This token is unknown, has expired, or has been revoked.")
        return account, None


class BrowserAuthentication(SessionAuthentication):
    """Session authentication that leaves the CSRF check, which reads the body, to `HasRole`."""

    def enforce_csrf(self, request: Request) -> None:
        pass


class BrowserScheme(SessionScheme):  # type: ignore[no-untyped-call]
    """Describes BrowserAuthentication in the OpenAPI schema."""

    target_class = "apps.accounts.api.BrowserAuthentication"


class HasRole(BasePermission):
    """Checks the role, then the body's size, and last the CSRF token, which reads the body."""

    message = "Your role does not allow this."

    def has_permission(self, request: Request, view: "APIView") -> bool:
        if not (isinstance(request.user, User) and is_allowed(request.user, request.method, view)):
            return False
        enforce_body_limit(request._request, getattr(view, str(request.method).lower(), None))
        if isinstance(request.successful_authenticator, BrowserAuthentication):
            SessionAuthentication().enforce_csrf(request)
        return True


def caller(request: Request) -> User:
    assert isinstance(request.user, User)
    return request.user
