from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

TOKEN_PREFIX = "token:"
"""Begins the user name of a token's account. No person's name can hold a colon."""


class Role(models.TextChoices):
    """Each role may do all that those before it may."""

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
        """Or an administrator. It is for templates, which cannot call `has_role`."""
        return self.has_role(Role.ENGINEER)


class Token(models.Model):
    """A key to the API. It has an account of its own, so that what it does bears its name."""

    account = models.OneToOneField(User, models.CASCADE, related_name="token")
    digest = models.CharField(max_length=64, unique=True)
    made_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="tokens_made")
    """None for one that was made on the command line."""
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
    """One that has not succeeded."""

    account = models.CharField(max_length=64)
    address = models.TextField()
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"From {self.address}"
