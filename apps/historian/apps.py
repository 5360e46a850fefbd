from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.core import checks

from ml.errors import InputError


class HistorianConfig(AppConfig):
    name = "apps.historian"

    def ready(self) -> None:
        checks.register(check_opcua_settings, "flameweb")


def check_opcua_settings(**_: Any) -> list[checks.CheckMessage]:
    if not settings.OPCUA_URL:
        return []
    from apps.historian.certificates import files, hosts  # slow to load, and seldom needed

    try:
        hosts.configured_hosts()
        files.site_pair()
    except InputError as error:
        return [checks.Error("OPC UA cannot start.", str(error), id="flameweb.E004")]
    return []
