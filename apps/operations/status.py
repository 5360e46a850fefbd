"""The installation's state, for the Status page, the health check and the metrics."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import Min, Sum
from django.utils import timezone
from kombu.exceptions import OperationalError
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from apps.datasets.models import StoredFile
from apps.jobs.heartbeat import running_services
from apps.jobs.models import ACTIVE, Job, Queue, Status
from apps.monitoring.history.values import NO_SIGNAL
from apps.monitoring.models import Alarm, Priority
from apps.monitoring.notifications import outbox
from apps.monitoring.wall import ON_THE_WALL
from flameweb.celery import app

ROLES = (*Queue.values, "scheduler", "monitor")


def broker_answers() -> bool:
    with suppress(OperationalError, OSError), app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
        return True
    return False


def missing_roles() -> list[str]:
    running = set(running_services().values_list("role", flat=True))
    return [role for role in ROLES if role not in running]


def queues() -> list[dict[str, Any]]:
    jobs = Job.objects.filter(status__in=ACTIVE).order_by()
    counts = Counter(jobs.values_list("queue", "status"))
    oldest = dict(
        jobs.filter(status=Status.QUEUED).values_list("queue").annotate(Min("created_at"))
    )
    now = timezone.now()
    return [
        {
            "name": queue,
            "running": counts[queue, Status.RUNNING],
            "queued": counts[queue, Status.QUEUED],
            "longest_wait_s": (now - oldest.get(queue, now)).total_seconds(),
        }
        for queue in Queue.values
    ]


def space_used() -> dict[str, int]:
    """In bytes. Caches and unfinished uploads are measured on the web server's machine only."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()"
            if connection.vendor == "sqlite"
            else "SELECT pg_database_size(current_database())"
        )
        (database,) = cursor.fetchone()
    return {
        "database": database,
        "files": StoredFile.objects.aggregate(size=Sum("size"))["size"] or 0,
        "caches": _size(settings.CACHE_DIR),
        "unfinished uploads": _size(settings.INCOMING_DIR),
    }


class Metrics(Collector):
    """Read from the database at each scrape, so that one address covers every machine."""

    def collect(self) -> Iterator[Metric]:
        services, waits = list(running_services()), queues()
        roles = Counter(service.role for service in services)
        priorities = Counter(Alarm.all_active().values_list("priority", flat=True))
        cameras = ON_THE_WALL.filter(enabled=True)
        yield _gauge("services", "Running processes", "role", {role: roles[role] for role in ROLES})
        yield _gauge("broker_up", "Whether the broker answers", "", {"": broker_answers()})
        for name, field, text in (
            ("jobs_running", "running", "Jobs being done"),
            ("jobs_queued", "queued", "Jobs waiting"),
            ("job_wait_seconds", "longest_wait_s", "The age of the oldest waiting job"),
        ):
            yield _gauge(name, text, "queue", {row["name"]: row[field] for row in waits})
        yield _gauge(
            "disk_free_bytes",
            "Room in the data folder",
            "host",
            {s.host: s.disk_free for s in services},
        )
        signal = {each.key: each.reading.current["state"][0] != NO_SIGNAL for each in cameras}
        yield _gauge("camera_signal", "Whether a watched camera has a picture", "camera", signal)
        alarms = {priority.name.lower(): priorities[priority] for priority in Priority}
        yield _gauge("alarms_active", "Active alarms", "priority", alarms)
        waiting = outbox.waiting().count()
        yield _gauge("outbox_waiting", "Alarm messages not yet delivered", "", {"": waiting})


def _gauge(name: str, text: str, label: str, values: dict[str, Any]) -> Metric:
    gauge = GaugeMetricFamily(f"flameweb_{name}", text, labels=[label] if label else [])
    for key, value in values.items():
        gauge.add_metric([key], float(value))
    return gauge


def _size(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            total += path.stat().st_size if path.is_file() else 0
    return total
