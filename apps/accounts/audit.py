"""The audit trail. Call `record` inside the transaction of the change that it tells of."""

from apps.accounts.models import AuditEntry, Topic, User


def record(user: User | None, topic: Topic, text: str) -> None:
    AuditEntry.objects.create(user=user, topic=topic, text=text)
