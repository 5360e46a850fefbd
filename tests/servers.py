"""Throw-away PostgreSQL, Redis and S3 servers, on loopback."""

import json
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import boto3
import psycopg2
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.installation import eventually
from tests.peers import free_port, listens, program, running

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Daemon:
    """A process that can be killed outright, with its children, and started again."""

    def __init__(self, command, *, ready=lambda: True, **options):
        self._command, self._ready, self._options = list(map(str, command)), ready, options
        self.process = None

    def start(self):
        def started():
            if self.process is None or self.process.poll() is not None:
                self.process = subprocess.Popen(
                    self._command, start_new_session=True, **self._options
                )
            return self._ready()

        eventually(started)
        return self

    def kill(self):
        children = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True)
        self.process.kill()
        if self._command[0].endswith("postgres"):  # each leads a session of its own
            for child in children.stdout.split():
                with suppress(ProcessLookupError):
                    os.kill(int(child), signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


class Postgres(Daemon):
    def __init__(self, folder):
        initdb, self.port = Path(program("initdb")).resolve(), free_port()
        user = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}  # it refuses root
        if user:
            shutil.chown(folder, "nobody")
        setting = [
            "-D",
            folder,
            "--username=flameweb",
            "--encoding=UTF8",
            "--no-sync",
            "--no-locale",
        ]
        subprocess.run([initdb, *setting], check=True, **user, **QUIET)
        command = [
            initdb.with_name("postgres"),
            "-D",
            folder,
            "-p",
            self.port,
            "-h",
            "127.0.0.1",
            "-k",
            "",
        ]
        command += ["-c", "fsync=off"]  # a killed process loses nothing by this; a power cut would
        super().__init__(command, ready=self._answers, **user, **QUIET)

    def url(self, name="postgres"):
        return f"postgresql://flameweb@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        with closing(psycopg2.connect(self.url())) as connection:
            connection.autocommit = True
            connection.cursor().execute(f"CREATE DATABASE {(name := f'd{secrets.token_hex(4)}')}")
        return self.url(name)

    def _answers(self):
        with suppress(psycopg2.OperationalError), closing(psycopg2.connect(self.url())):
            return True
        return False


@contextmanager
def postgres(parent=None):
    with tempfile.TemporaryDirectory(dir=parent) as folder, Postgres(folder) as server:
        yield server


def redis():
    port = free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    server = Daemon(command, ready=lambda: listens(port), **QUIET)
    server.url = f"redis://127.0.0.1:{port}/0"
    return server


@contextmanager
def s3():
    """SeaweedFS, with one bucket. It gives the environment that leads there."""
    keys = {"AWS_ACCESS_KEY_ID": "flameweb", "AWS_SECRET_ACCESS_KEY": secrets.token_hex(8)}
    credentials = dict(zip(("accessKey", "secretKey"), keys.values(), strict=True))
    identity = {"name": "flameweb", "credentials": [credentials], "actions": ["Admin"]}
    ports = {
        f"{part}.port{grpc}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for grpc in ("", ".grpc")
    }
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    client = boto3.client(
        "s3",
        endpoint_url=endpoint,
        region_name="us-east-1",
        config=Config(retries={"max_attempts": 0}),
        **{name.lower(): value for name, value in keys.items()},
    )

    def takes_a_file():
        with suppress(BotoCoreError, ClientError):
            client.create_bucket(Bucket="flames")
        with suppress(BotoCoreError, ClientError):
            return client.put_object(Bucket="flames", Key="probe", Body=b"probe")

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = ports | {
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "dir": folder,
            "s3.config": folder / "s3.json",
        }
        options |= {
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 512,
            "s3.port.iceberg": 0,
        }
        arguments = [f"-{name}={value}" for name, value in options.items()]
        stack.enter_context(
            running("weed", "server", "-s3", *arguments, port=ports["s3.port"], cwd=folder)
        )
        eventually(takes_a_file)
        yield keys | {"AWS_ENDPOINT_URL": endpoint, "FLAMEWEB_S3_URL": "s3://flames/files"}
