from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

TOKEN_PREFIX = "token:"
"""The start of a token account's user name. A person's user name cannot contain a colon."""


class Role(models.TextChoices):
    """From lowest to highest. Each role may do everything that the lower ones may."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    ENGINEER = "engineer"
    ADMINISTRATOR = "administrator"


class User(AbstractUser):
    role = models.CharField(max_length=16, choices=Role, default=Role.VIEWER)

    class Meta:
        verbose_name = "user"
        verbose_name_plural = "users"
        constraints = [
            models.UniqueConstraint(
                Lower("first_name"),
                condition=models.Q(username__startswith=TOKEN_PREFIX, is_active=True),
                name="one_token_a_name",
            )
        ]

    def __str__(self) -> str:
        if self.username.startswith(TOKEN_PREFIX):
            return f"{self.first_name} (token)"
        return self.get_full_name() or self.username

    def has_role(self, role: str) -> bool:
        return Role.values.index(self.role) >= Role.values.index(role)

    @property
    def is_engineer(self) -> bool:
        """True for administrators too. It is for templates, which cannot call `has_role`."""
        return self.has_role(Role.ENGINEER)


class Token(models.Model):
    """An API token. It has its own user account, so that its actions are recorded in its name."""

    account = models.OneToOneField(User, models.CASCADE, related_name="token")
    digest = models.CharField(max_length=64, unique=True)
    made_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="tokens_made")
    """None if the token was made on the command line."""
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.account.first_name

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class SignInAttempt(models.Model):
    """A sign-in that failed, or is still being checked. Throttling counts these."""

    account = models.CharField(max_length=64)
    address = models.TextField()
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"From {self.address}"
