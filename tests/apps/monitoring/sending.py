from django.utils import timezone

from apps.monitoring.models import Delivery
from apps.monitoring.notifications import dispatch_and_retry


def deliver_now():
    """Try whatever is waiting, and return the latest message."""
    Delivery.objects.exclude(due_at=None).update(due_at=timezone.now())
    for destination in dispatch_and_retry.due_destinations():
        dispatch_and_retry.deliver_due(destination)
    return Delivery.objects.last()
