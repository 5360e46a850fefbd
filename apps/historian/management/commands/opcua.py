import asyncio
from typing import Any

from django.conf import settings

from apps.core import command
from apps.historian.opcua import serve
from ml.errors import InputError


class Command(command.ServiceCommand):
    help = "Offer the tags over OPC UA. `serve` starts this if FLAMEWEB_OPCUA_URL is set."

    def handle(self, **_: Any) -> None:
        if not settings.OPCUA_URL:
            raise InputError(
                "OPC UA is off. Set FLAMEWEB_OPCUA_URL to an address such as "
                "opc.tcp://0.0.0.0:4840."
            )
        asyncio.run(serve(settings.OPCUA_URL))
