"""The fire model `ready`, which has learnt from no label. It is saved when it is first needed."""

from django.db import transaction
from django.dispatch import Signal

from apps.accounts.models import User
from apps.jobs.kinds import register
from apps.jobs.models import ACTIVE, Job, Queue
from apps.jobs.services import enqueue
from apps.registry.models import ModelKind, ModelVersion
from ml.errors import InputError

READY = "ready"
UNPREPARED_LABEL = "ready (needs no training; prepared on first use)"
PREPARE = register(
    "registry.prepare_ready", queue=Queue.CPU, runner="apps.registry.ready_preparation.run"
)

ready_saved = Signal()
"""Sent with the `version`, inside the transaction that shows it."""


class NotPreparedError(InputError):
    """The ready model was asked for, and this installation has not saved it yet."""


def ready_version() -> ModelVersion | None:
    untrained = ModelVersion.objects.listed().filter(kind=ModelKind.FIRE, dataset=None, metrics={})
    return untrained.first()


def name_is_free() -> bool:
    """False if an earlier release let somebody give the name to a model of their own."""
    named = ModelVersion.objects.filter(kind=ModelKind.FIRE, name=READY)
    return not named.exclude(metrics={}).exists()


def enqueue_preparation(*, user: User | None) -> Job:
    return enqueue(PREPARE, title="Prepare the ready model", user=user)


@transaction.atomic
def start_preparation(*, user: User | None) -> Job:
    """Return the job that is already preparing it, if there is one."""
    under_way = Job.objects.filter(kind=PREPARE.name, status__in=ACTIVE).first()
    return under_way or enqueue_preparation(user=user)
