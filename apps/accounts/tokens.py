"""API tokens: making, finding and revoking them."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.accounts.models import TOKEN_PREFIX, Role, Token, User
from apps.core import audit
from apps.core.models import Topic
from ml.errors import InputError

TOKEN_ROLES = (Role.VIEWER, Role.REVIEWER, Role.ENGINEER)
MAX_TOKEN_NAME_LENGTH = 100
MAX_TOKEN_DAYS = 3650


def unrevoked_tokens() -> QuerySet[Token]:
    return Token.objects.filter(account__is_active=True).select_related("account", "made_by")


def valid_tokens() -> QuerySet[Token]:
    return unrevoked_tokens().exclude(expires_at__lte=timezone.now())


def find_token(name: str) -> Token | None:
    wanted = name.strip().casefold()
    return next((token for token in unrevoked_tokens() if str(token).casefold() == wanted), None)


def account_of(secret: str) -> User | None:
    token = valid_tokens().filter(digest=_digest(secret)).first()
    return token.account if token else None


@transaction.atomic
def create_token(*, name: str, role: str, days: int | None = None, by: User | None = None) -> str:
    """Return the new token. Only its hash is kept, so it cannot be shown again."""
    name = name.strip()
    if not 0 < len(name) <= MAX_TOKEN_NAME_LENGTH or not name.isprintable():
        raise InputError(
            f"A token's name must be one line of 1 to {MAX_TOKEN_NAME_LENGTH} characters."
        )
    if days is not None and not 0 < days <= MAX_TOKEN_DAYS:
        raise InputError(f"A token's lifetime must be 1 to {MAX_TOKEN_DAYS:,} days.")
    if other := find_token(name):
        raise InputError(f'There is already a token "{other}". Revoke it, or choose another name.')
    secret = f"fw_{secrets.token_urlsafe(32)}"
    account = User.objects.create_user(
        TOKEN_PREFIX + secrets.token_hex(8), first_name=name, role=role
    )
    expires_at = timezone.now() + timedelta(days) if days else None
    Token.objects.create(account=account, digest=_digest(secret), made_by=by, expires_at=expires_at)
    audit.record(by, Topic.ACCESS, f"Made the token {name}, as {role}.")
    return secret


@transaction.atomic
def revoke_token(token: Token, *, by: User | None) -> None:
    if User.objects.filter(token=token, is_active=True).update(is_active=False):
        audit.record(by, Topic.ACCESS, f"Revoked the token {token}.")


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
