"""The audit trail. Call `record` inside the transaction of the change that it describes."""

from django.contrib.auth.base_user import AbstractBaseUser

from apps.core.models import AuditEntry, Topic


def record(user: AbstractBaseUser | None, topic: Topic, text: str) -> None:
    AuditEntry.objects.create(user_id=user.pk if user else None, topic=topic, text=text)
