"""The web server's side: it sends the image to an `infer` worker, and waits for the result."""

import threading
import time
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from apps.fire.models import InferenceRequest
from apps.jobs.models import Queue
from apps.jobs.services import send_message
from apps.registry.models import ModelVersion
from ml.errors import InputError

LARGEST_IMAGE = 32 * 2**20
_waiting_requests = threading.BoundedSemaphore(settings.WEB_THREADS // 2)
"""Waiting requests must leave the web server threads for everything else."""


def decide_now(image: bytes, version: ModelVersion) -> dict[str, Any] | None:
    """Classify one image on an `infer` worker. Return None if no result comes in time."""
    if not _waiting_requests.acquire(blocking=False):
        return None
    try:
        expires_at = timezone.now() + timedelta(seconds=settings.DECISION_DEADLINE_S)
        request = InferenceRequest.objects.create(
            version=version, expires_at=expires_at, image=image
        )
        row, result = InferenceRequest.objects.filter(pk=request.pk), None
        sent = send_message("fire.decide", str(request.pk), queue=Queue.INFER, expires=expires_at)
        while sent and result is None and timezone.now() < expires_at:
            time.sleep(0.02)
            result = row.values_list("result", flat=True).first()
        row.delete()
    finally:
        _waiting_requests.release()
    if result and "error" in result:
        raise InputError(result["error"])
    return result


def delete_expired_requests() -> None:
    InferenceRequest.objects.filter(expires_at__lt=timezone.now() - timedelta(minutes=1)).delete()
