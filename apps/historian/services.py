"""The decision on a single image, and the historian's chores."""

import threading
import time
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from apps.historian.models import Question
from apps.jobs.duties import repeat
from apps.jobs.models import Queue
from apps.jobs.services import send_message
from apps.registry.models import ModelVersion
from ml.errors import InputError

repeat("apps.historian.publishing.publish_uploads", every_s=3)
repeat("apps.historian.services.forget_unanswered", every_s=60)

LARGEST_IMAGE = 32 * 2**20
_seats = threading.BoundedSemaphore(settings.WEB_THREADS // 2)
"""Waiting requests must leave the web server threads for everything else."""


def decide_now(image: bytes, version: ModelVersion) -> dict[str, Any] | None:
    """None if no answer came by the deadline."""
    if not _seats.acquire(blocking=False):
        return None
    try:
        expires_at = timezone.now() + timedelta(seconds=settings.DECISION_DEADLINE_S)
        question = Question.objects.create(version=version, expires_at=expires_at, image=image)
        row, answer = Question.objects.filter(pk=question.pk), None
        sent = send_message(
            "historian.answer", str(question.pk), queue=Queue.INFER, expires=expires_at
        )
        while sent and answer is None and timezone.now() < expires_at:
            time.sleep(0.02)
            answer = row.values_list("answer", flat=True).first()
        row.delete()
    finally:
        _seats.release()
    if answer and "refusal" in answer:
        raise InputError(answer["refusal"])
    return answer


def forget_unanswered() -> None:
    Question.objects.filter(expires_at__lt=timezone.now() - timedelta(minutes=1)).delete()
