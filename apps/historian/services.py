"""Reprocessing, the decision on a single image, and the historian's chores."""

import threading
import time
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import Topic, User
from apps.burner.publishable import footage_between
from apps.historian.models import Question
from apps.jobs.duties import repeat
from apps.jobs.kinds import register
from apps.jobs.models import Job, Queue
from apps.jobs.services import enqueue, send_message
from apps.monitoring.models import moment
from apps.plant.models import Burner, Site
from apps.registry.models import ModelVersion
from apps.registry.promotion import alias_of
from ml.errors import InputError

repeat("apps.historian.publishing.publish_uploads", every_s=1)
repeat("apps.historian.services.forget_unanswered", every_s=60)

REPROCESS = register(
    "historian.reprocess",
    queue=Queue.CPU,
    runner="apps.historian.reprocessing.run_reprocessing",
    audited_as=Topic.RECORD,
)

MOST_REPROCESSED_DAYS = 40
LARGEST_IMAGE = 32 * 2**20
_seats = threading.BoundedSemaphore(settings.WEB_THREADS // 2)
"""Waiting requests must leave the web server threads for everything else."""


def start_reprocessing(
    *,
    burner: Burner,
    start_s: int,
    end_s: int,
    replace_live: bool = False,
    withdraw: bool = False,
    user: User | None,
) -> Job:
    """Have the burner's production version decide a range again, from the uploaded video."""
    if not 0 < end_s - start_s <= MOST_REPROCESSED_DAYS * 86_400:
        raise InputError(
            f"The range must end after it starts, and cover at most {MOST_REPROCESSED_DAYS} days."
        )
    alias = alias_of(burner)
    if alias is None and not withdraw:
        raise InputError(f"Nothing is in production for {burner}. Promote a version first.")
    if not withdraw and not footage_between(burner, moment(start_s), moment(end_s)):
        raise InputError(
            f"No uploaded video is known to show {burner} in that range. Upload some first, or "
            "ask for the states there to be withdrawn."
        )
    zone = Site.current().zone
    start, end = (moment(each).astimezone(zone) for each in (start_s, end_s))
    title = f"Reprocess {burner} from {start.isoformat(' ')} to {end.isoformat(' ')}"
    how = [f"with {alias.version}" if alias else "with no model"]
    how += ["replacing live states"] * replace_live + ["withdrawing what has no video"] * withdraw
    with transaction.atomic():
        audit.record(user, Topic.RECORD, f"{title}: asked for, {', '.join(how)}.")
        return enqueue(
            REPROCESS,
            title=title,
            user=user,
            burner=burner.pk,
            version=alias.version_id if alias else None,
            start_s=start_s,
            end_s=end_s,
            replace_live=replace_live,
            withdraw=withdraw,
        )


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
