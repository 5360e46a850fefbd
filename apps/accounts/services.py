"""Creating and changing users, including the first administrator."""

from django.db import models, transaction
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from apps.accounts import throttling, tokens
from apps.accounts.models import Role, User
from apps.core import audit
from apps.core.models import Topic
from ml.errors import InputError


class TokenDecision(models.TextChoices):
    REVOKE = "revoke", "Revoke them"
    KEEP = "keep", "Keep them working"


def needs_administrator() -> bool:
    return not User.objects.filter(role=Role.ADMINISTRATOR).exists()


def setup_path() -> str:
    """The secret link that creates the first administrator. It stops working once one exists."""
    return reverse("dashboard:setup", args=[_setup_key()])


def is_valid_setup_key(key: str) -> bool:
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
def change_user(
    user: User, *, role: str, is_active: bool, password: str, their_tokens: str = "", by: User
) -> None:
    """`their_tokens` is a TokenDecision, needed to lock out or demote a user who made tokens."""
    administrators = User.objects.select_for_update().filter(
        role=Role.ADMINISTRATOR, is_active=True
    )
    if list(administrators) == [user] and not (is_active and role == Role.ADMINISTRATOR):
        raise InputError(
            "This is the only administrator. Make another user an administrator first."
        )
    locked_out, demoted = user.is_active and not is_active, not User(role=role).has_role(user.role)
    if locked_out or demoted or their_tokens:
        _decide_on_tokens(user, their_tokens, by=by)
    user.role, user.is_active = role, is_active
    if password:
        user.set_password(password)
        throttling.reset_attempts(user.username)
    user.save()
    more = ", locked out" * (not is_active) + ", with a new password" * bool(password)
    audit.record(by, Topic.ACCESS, f"Set {user} to {role}{more}.")


def _decide_on_tokens(maker: User, decision: str, *, by: User) -> None:
    if not (made := tokens.valid_tokens().filter(made_by=maker)):
        return
    names = ", ".join(map(str, made))
    if decision == TokenDecision.REVOKE:
        for token in made:
            tokens.revoke_token(token, by=by)
    elif decision == TokenDecision.KEEP:
        audit.record(by, Topic.ACCESS, f"Kept the tokens that {maker} made: {names}.")
    else:
        raise InputError(
            f"Nothing was changed. Choose whether to revoke the tokens that {maker} made: {names}."
        )
