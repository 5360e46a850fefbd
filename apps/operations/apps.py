from django.apps import AppConfig
from django.core import checks

from apps.operations.checks import TAG, check_settings


class OperationsConfig(AppConfig):
    name = "apps.operations"

    def ready(self) -> None:
        checks.register(check_settings, TAG)
