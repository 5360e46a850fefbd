"""The first administrator, and API tokens."""

import hashlib
import secrets

from django.db import transaction
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from apps.accounts.models import Role, Token, User
from ml.errors import InputError

TOKEN_ROLES = (Role.VIEWER, Role.REVIEWER, Role.ENGINEER)
LONGEST_TOKEN_NAME = 100


def needs_administrator() -> bool:
    return not User.objects.filter(role=Role.ADMINISTRATOR).exists()


def setup_path() -> str:
    """Where the first administrator is created. It leads nowhere once there is one."""
    return reverse("dashboard:setup", args=[_setup_key()])


def opens_setup(key: str) -> bool:
    return constant_time_compare(key, _setup_key()) and needs_administrator()


def _setup_key() -> str:
    return salted_hmac("first administrator", "", algorithm="sha256").hexdigest()[:40]


@transaction.atomic
def create_administrator(*, username: str, password: str) -> User:
    if not needs_administrator():
        raise InputError("The administrator has already been created. Sign in.")
    return User.objects.create_user(username, password=password, role=Role.ADMINISTRATOR)


@transaction.atomic
def create_token(*, name: str, role: str) -> str:
    """Return the new token. Only its hash is kept, so it cannot be shown again."""
    if not 0 < len(name.strip()) <= LONGEST_TOKEN_NAME:
        raise InputError(f"A token's name must have 1 to {LONGEST_TOKEN_NAME} characters.")
    secret = f"fw_{secrets.token_urlsafe(32)}"
    account = User.objects.create_user(
        f"token:{secrets.token_hex(8)}", first_name=name.strip(), role=role
    )
    Token.objects.create(account=account, digest=_digest(secret))
    return secret


def revoke_token(token: Token) -> None:
    User.objects.filter(token=token).update(is_active=False)


def account_of(secret: str) -> User | None:
    return User.objects.filter(token__digest=_digest(secret), is_active=True).first()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
