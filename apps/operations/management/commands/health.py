import socket
from argparse import ArgumentParser
from typing import Any

from apps.core import command
from apps.historian.models import OpcUaServer
from apps.jobs.heartbeat import running_services
from apps.operations.status import ROLES
from ml.errors import InputError


class Command(command.Command):
    help = "Fail unless a worker or a service is running on this machine. Containers use it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("role", choices=(*ROLES, OpcUaServer.ROLE))

    def handle(self, *, role: str, **_: Any) -> str:
        if not running_services().filter(role=role, host=socket.gethostname()).exists():
            raise InputError(f"No {role} service of this machine has been heard from.")
        return "ok"
