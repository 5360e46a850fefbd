"""System checks that explain a bad setting. The services run them as they start."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core import checks
from django.core.files.storage import default_storage

TAG = "flameweb"


def check_settings(**_: Any) -> list[checks.CheckMessage]:
    return [*_folders(), *_storage(), *_broker()]


def _folders() -> Iterator[checks.CheckMessage]:
    for name in ("FLAMEWEB_IMPORT_DIR", "FLAMEWEB_WEIGHTS_DIR"):
        if (folder := os.environ.get(name)) and not Path(folder).is_dir():
            hint = "Mount or create it, or unset the variable."
            yield checks.Error(
                f"{name} is {folder}, which is not a folder.", hint, id="flameweb.E001"
            )
    if settings.IMPORT_DIR and settings.DATA_DIR.is_relative_to(
        Path(settings.IMPORT_DIR).resolve()
    ):
        text = (
            "FLAMEWEB_IMPORT_DIR contains the data folder, which would expose the database to "
            "imports."
        )
        yield checks.Error(
            text, "Choose a folder that does not contain the data folder.", id="flameweb.E002"
        )


def _storage() -> Iterator[checks.CheckMessage]:
    if not settings.REMOTE_FILES:
        return
    from botocore.exceptions import BotoCoreError, ClientError  # slow to load, and seldom needed

    bucket: Any = default_storage.bucket  # type: ignore[attr-defined]
    try:
        bucket.meta.client.head_bucket(Bucket=bucket.name)
    except (BotoCoreError, ClientError) as error:
        hint = "Create it, and check AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        yield checks.Error(
            f"The bucket in FLAMEWEB_S3_URL cannot be used: {error}.", hint, id="flameweb.E003"
        )


def _broker() -> Iterator[checks.CheckMessage]:
    from apps.operations.status import broker_answers

    if not broker_answers():
        hint = (
            "Start Redis, and check the address, the password and, with rediss://, its "
            "certificate. Jobs wait until it answers."
        )
        yield checks.Warning(
            "The broker in FLAMEWEB_BROKER_URL does not answer.", hint, id="flameweb.W001"
        )
