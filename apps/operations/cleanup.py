"""Deleting old caches, abandoned uploads, and stored files that nothing uses."""

import shutil
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.models import Session
from django.utils import timezone

from apps.datasets.models import StoredFile, Upload
from apps.datasets.storage.files import delete_if_unused, unused
from apps.datasets.uploads import receiving
from apps.jobs.models import ACTIVE, Job, Status

DAY_S = 86_400
CACHED_FOR_S, ABANDONED_AFTER_S = 30 * DAY_S, 7 * DAY_S


def clean_up_database() -> None:
    Session.objects.filter(expire_date__lt=timezone.now()).delete()
    if not Job.objects.filter(status__in=ACTIVE).exists():
        old = StoredFile.objects.filter(stored_at__lt=timezone.now() - timedelta(days=1))
        delete_if_unused(unused(old).values_list("pk", flat=True))


def clean_up_local_files() -> None:
    for upload in Upload.objects.filter(complete=False):
        with suppress(FileNotFoundError):
            receiving.mark_if_complete(upload)
            if (
                not upload.complete
                and time.time() - upload.incoming.stat().st_mtime > ABANDONED_AFTER_S
            ):
                receiving.abandon(upload)
    if Job.objects.filter(status=Status.RUNNING).exists():
        return  # a running job may be using temporary or cached files
    scratch = (
        *settings.CACHE_DIR.glob("tmp*"),
        *settings.CACHE_DIR.glob("*/tmp*"),
        *settings.INCOMING_DIR.glob("tmp*"),
    )
    for path in scratch:
        with suppress(FileNotFoundError):
            if _idle_s(path) > DAY_S:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    _trim_caches()


def _trim_caches() -> None:
    """Keep the most recently used files that fit in CACHE_BYTES, and delete the rest."""
    cached = []
    for path in settings.CACHE_DIR.rglob("*"):
        with suppress(FileNotFoundError):
            if path.is_file() and not path.parent.name.startswith("tmp"):
                cached.append((_idle_s(path), path.stat().st_size, path))
    free_bytes = settings.CACHE_BYTES
    for idle_s, size, path in sorted(cached):
        if idle_s > CACHED_FOR_S or size > free_bytes:
            path.unlink(missing_ok=True)
        else:
            free_bytes -= size


def _idle_s(path: Path) -> float:
    status = path.stat()
    return time.time() - max(status.st_mtime, 0 if path.is_dir() else status.st_atime)
