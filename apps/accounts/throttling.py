"""Limits on failed sign-ins, set so that one person guessing cannot lock everybody out."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from apps.accounts.models import SignInAttempt

WINDOW = timedelta(minutes=15)
MAX_PER_ACCOUNT_AND_ADDRESS = 5
MAX_PER_ACCOUNT_OR_ADDRESS = 50


def allow_attempt(username: str, address: str) -> bool:
    """Count the attempt before checking its password, so parallel attempts are limited too."""
    SignInAttempt.objects.filter(at__lt=timezone.now() - WINDOW).delete()
    attempt = SignInAttempt.objects.create(account=_digest(username), address=address)
    same_account, same_address = Q(account=attempt.account), Q(address=address)
    limits = {
        same_account & same_address: MAX_PER_ACCOUNT_AND_ADDRESS,
        same_account: MAX_PER_ACCOUNT_OR_ADDRESS,
        same_address: MAX_PER_ACCOUNT_OR_ADDRESS,
    }
    if all(SignInAttempt.objects.filter(match).count() <= limit for match, limit in limits.items()):
        return True
    attempt.delete()
    return False


def reset_attempts(username: str, address: str | None = None) -> None:
    attempts = SignInAttempt.objects.filter(account=_digest(username))
    (attempts if address is None else attempts.filter(address=address)).delete()


def _digest(username: str) -> str:
    """Only a hash is stored, because people sometimes type their password as their name."""
    return salted_hmac("sign-in", username.casefold(), algorithm="sha256").hexdigest()
