"""Users, the first administrator among them, and API tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from apps.accounts import audit, throttling
from apps.accounts.models import Role, Token, Topic, User
from ml.errors import InputError

TOKEN_ROLES = (Role.VIEWER, Role.REVIEWER, Role.ENGINEER)
LONGEST_TOKEN_NAME = 100
LONGEST_TOKEN_DAYS = 3650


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
    user = User.objects.create_user(username, password=password, role=Role.ADMINISTRATOR)
    audit.record(user, Topic.ACCESS, "Became the first administrator.")
    return user


@transaction.atomic
def add_user(user: User, *, by: User) -> None:
    user.save()
    audit.record(by, Topic.ACCESS, f"Added {user} as {user.role}.")


@transaction.atomic
def change_user(user: User, *, role: str, is_active: bool, password: str, by: User) -> None:
    administrators = User.objects.select_for_update().filter(
        role=Role.ADMINISTRATOR, is_active=True
    )
    if list(administrators) == [user] and not (is_active and role == Role.ADMINISTRATOR):
        raise InputError("This is the only administrator. Make another first.")
    user.role, user.is_active = role, is_active
    if password:
        user.set_password(password)
        throttling.forgive(user.username)
    user.save()
    more = ", locked out" * (not is_active) + ", with a new password" * bool(password)
    audit.record(by, Topic.ACCESS, f"Set {user} to {role}{more}.")


@transaction.atomic
def create_token(*, name: str, role: str, days: int | None = None, by: User | None = None) -> str:
    """Return the new token. Only its hash is kept, so it cannot be shown again."""
    if not 0 < len(name.strip()) <= LONGEST_TOKEN_NAME:
        raise InputError(f"A token's name must have 1 to {LONGEST_TOKEN_NAME} characters.")
    if days is not None and not 0 < days <= LONGEST_TOKEN_DAYS:
        raise InputError(f"A token can be made to last 1 to {LONGEST_TOKEN_DAYS:,} days.")
    secret = f"fw_{secrets.token_urlsafe(32)}"
    account = User.objects.create_user(
        f"token:{secrets.token_hex(8)}", first_name=name.strip(), role=role
    )
    expires_at = timezone.now() + timedelta(days) if days else None
    Token.objects.create(account=account, digest=_digest(secret), expires_at=expires_at)
    audit.record(by, Topic.ACCESS, f"Made the token {account}, as {role}.")
    return secret


@transaction.atomic
def revoke_token(token: Token, *, by: User) -> None:
    User.objects.filter(token=token).update(is_active=False)
    audit.record(by, Topic.ACCESS, f"Revoked the token {token}.")


def account_of(secret: str) -> User | None:
    accounts = User.objects.filter(token__digest=_digest(secret), is_active=True)
    return accounts.exclude(token__expires_at__lte=timezone.now()).first()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
