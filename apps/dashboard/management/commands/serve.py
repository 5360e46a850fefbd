import signal
from argparse import ArgumentParser
from typing import Any

from apps.accounts import command
from apps.accounts.services import needs_administrator, setup_path
from apps.jobs.models import Queue
from flameweb.server import WebServer, supervising


class Command(command.Command):
    help = (
        "Start the web server, a worker for each queue, and the scheduler. Ctrl-C stops them all."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *, host: str, port: int, **_: Any) -> None:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        server = WebServer(host, port)
        with supervising([*(["worker", queue] for queue in Queue.values), ["scheduler"]]):
            self.stdout.write(f"FlameWeb is running at {server.address}/ (Ctrl-C stops it).")
            if needs_administrator():
                self.stdout.write("Create the administrator with this link, which works once:")
                self.stdout.write(f"  {server.address}{setup_path()}")
            self.stdout.flush()
            server.run()
