"""What every REST view shares: bearer tokens, roles and paging."""

from typing import TYPE_CHECKING, Any

from drf_spectacular.authentication import SessionScheme
from rest_framework.authentication import SessionAuthentication, TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from apps.accounts.access import may
from apps.accounts.body_limits import admit_body
from apps.accounts.models import User
from apps.accounts.tokens import account_of

if TYPE_CHECKING:
    from rest_framework.views import APIView  # at run time, that module imports this one


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Any]:
        if (account := account_of(key)) is None:
            raise AuthenticationFailed("This token is unknown, has expired, or has been revoked.")
        return account, None


class BrowserAuthentication(SessionAuthentication):
    """Leaves the CSRF check to `HasRole`, because it reads the body."""

    def enforce_csrf(self, request: Request) -> None:
        pass


class BrowserScheme(SessionScheme):  # type: ignore[no-untyped-call]
    """How the OpenAPI schema describes it."""

    target_class = "apps.accounts.api.BrowserAuthentication"


class HasRole(BasePermission):
    """The role first, then the body's size, and only then anything that reads the body."""

    message = "Your role does not allow this."

    def has_permission(self, request: Request, view: "APIView") -> bool:
        if not (isinstance(request.user, User) and may(request.user, request.method, view)):
            return False
        admit_body(request._request, getattr(view, str(request.method).lower(), None))
        if isinstance(request.successful_authenticator, BrowserAuthentication):
            SessionAuthentication().enforce_csrf(request)
        return True


class Pages(LimitOffsetPagination):
    default_limit = 100
    max_limit = 10_000


def caller(request: Request) -> User:
    assert isinstance(request.user, User)
    return request.user


def validated(
    serializer: type[BaseSerializer[Any]], request: Request, *, query: bool = False
) -> dict[str, Any]:
    """From the request's body, or with `query` from the parameters in its address."""
    given = serializer(data=request.query_params if query else request.data)
    given.is_valid(raise_exception=True)
    return dict(given.validated_data)


def paged(
    request: Request, rows: Any, serializer: type[BaseSerializer[Any]] | None = None
) -> Response:
    """One page of a list that hangs off a resource."""
    pages = Pages()
    page: Any = pages.paginate_queryset(rows, request)
    return pages.get_paginated_response(serializer(page, many=True).data if serializer else page)
