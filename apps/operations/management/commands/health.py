import socket
from argparse import ArgumentParser
from typing import Any

from apps.core import command
from apps.historian.models import OpcUaServer
from apps.jobs.heartbeat import running_services
from apps.operations.status import ROLES
from ml.errors import InputError


class Command(command.Command):
    help = (
        "Check that a worker or a service is running on this machine, and exit with an error if "
        "not. Containers use this as their health check."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("role", choices=(*ROLES, OpcUaServer.ROLE))

    def handle(self, *, role: str, **_: Any) -> str:
        if not running_services().filter(role=role, host=socket.gethostname()).exists():
            raise InputError(f"No {role} service is running on this machine.")
        return "ok"
