"""The home page's data: what needs attention, and how the production versions score."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from apps.accounts.models import User
from apps.burner.current_scores import latest_unseen_run
from apps.burner.review import queue as burner_queue
from apps.datasets.models import CoalLog
from apps.datasets.selectors import disputes
from apps.fire.production import production_scores
from apps.fire.review import queue
from apps.jobs.models import Job, Status
from apps.monitoring.services import with_unreadable_address
from apps.operations.status import missing_roles
from apps.registry.models import Alias, ModelKind, ModelVersion

RECENT = 5
FAILURES_SHOWN_FOR = timedelta(days=1)


def waiting_for_review(user: User) -> dict[str, Any]:
    return {
        "disputes": disputes(),
        "queues": queue.queues(user),
        "burner_queues": burner_queue.queues(),
    }


def items_needing_attention(user: User) -> dict[str, Any]:
    failed = Job.objects.filter(
        status=Status.FAILED, finished_at__gt=timezone.now() - FAILURES_SHOWN_FOR
    )
    unnamed = ModelVersion.objects.listed().filter(details__named_by="looks", name_check=None)
    logs = CoalLog.objects.exclude(problem="").select_related("dataset").defer("outline")
    return {
        "with_unreadable_address": with_unreadable_address(),
        "missing": missing_roles(),
        **waiting_for_review(user),
        "failed": list(failed.defer("losses")[:RECENT]),
        "unnamed": list(unnamed[:RECENT]),
        "logs": list(logs[:RECENT]),
    }


def production() -> list[dict[str, Any]]:
    """Each alias, with its version's latest score on data that it was not trained on."""
    aliases = list(Alias.objects.listed())
    fire = production_scores([alias.version for alias in aliases if alias.kind == ModelKind.FIRE])
    return [
        {
            "alias": alias,
            "run": latest_unseen_run(alias.version) if alias.kind == ModelKind.BURNER else None,
            **fire.get(alias.version_id, {}),
        }
        for alias in aliases
    ]
