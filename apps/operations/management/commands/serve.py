from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from apps.accounts.services import needs_administrator, setup_path
from apps.core import command
from apps.jobs import periodic
from apps.jobs.models import Queue
from apps.jobs.subprocesses import supervising
from flameweb.server import WebServer


class Command(command.ServiceCommand):
    help = "Start the web server, the workers, the scheduler and a monitor. Ctrl-C stops them all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--host",
            default="127.0.0.1",
            help="the address to listen on (default: this machine only)",
        )
        parser.add_argument("--port", type=int, default=8000, help="default: 8000")
        parser.add_argument("--web-only", action="store_true", help="start only the web server")

    def handle(self, *, host: str, port: int, web_only: bool, **_: Any) -> None:
        server = WebServer(host, port)
        commands = [*(["worker", queue] for queue in Queue.values), ["scheduler"], ["monitor"]]
        commands += [["opcua"]] * bool(settings.OPCUA_URL)
        periodic.start(periodic.RunsIn.WEB_SERVER, periodic.RunsIn.EVERY_MACHINE)
        with supervising([] if web_only else commands):
            self.stdout.write(f"FlameWeb is running at {server.address}/ (Ctrl-C stops it).")
            if needs_administrator():
                self.stdout.write("Create the administrator with this link, which works once:")
                self.stdout.write(f"  {settings.PUBLIC_URL or server.address}{setup_path()}")
            self.stdout.flush()
            server.run()
