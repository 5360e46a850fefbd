from django.apps import AppConfig
from django.core import checks

from apps.dashboard.checks import TAG, check_settings


class DashboardConfig(AppConfig):
    name = "apps.dashboard"

    def ready(self) -> None:
        checks.register(check_settings, TAG)
