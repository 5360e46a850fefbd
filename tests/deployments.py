"""FlameWeb's two set-ups, as parts that can each be killed: one machine's, and a plant's."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx2

from tests.installation import Installation, eventually
from tests.peers import free_port, listens, program
from tests.servers import Daemon, postgres, redis

COMPOSE = Path(__file__).parents[1] / "docker" / "compose.yaml"
SECRETS = {"POSTGRES_PASSWORD": "one", "REDIS_PASSWORD": "two"}


def compose_config(profile, **environment):
    command = [
        program("docker-compose"),
        "-f",
        COMPOSE,
        "--env-file",
        os.devnull,
        "--profile",
        profile,
    ]
    environment |= {"PATH": os.environ["PATH"]}
    return subprocess.run(
        [*command, "config", "--format=json"], env=environment, capture_output=True, text=True
    )


def plant_commands():
    """The compose file's own, by service."""
    services = json.loads(compose_config("no-gpu", **SECRETS).stdout)["services"]
    return {name: each["command"] for name, each in services.items() if "build" in each}


@contextmanager
def deployed(folder, log, *, plant, backup=None, apart=False, database_in=None, **environment):
    """With `apart`, each part has a data folder of its own, as on a machine of its own."""
    with ExitStack() as stack:
        parts, port = {}, free_port()
        if plant:
            parts = {"database": stack.enter_context(postgres(database_in))}
            parts["broker"] = stack.enter_context(redis())
            environment["FLAMEWEB_DATABASE_URL"] = parts["database"].new_database()
            environment["FLAMEWEB_BROKER_URL"] = parts["broker"].url
        installation = Installation(folder / "data", **environment)
        if backup:
            installation.run("restore", backup)
        token = installation.new_token()
        output = stack.enter_context(log.open("a"))

        def part(name, command):
            own = {"FLAMEWEB_DATA_DIR": str(folder / name)} if apart and name != "web" else {}
            if command[0] == "serve":
                command = [*command, "--host", "127.0.0.1", "--port", port]
            daemon = Daemon(
                [sys.executable, "-P", "-m", "flameweb", *command],
                env=installation.environment | own,
                stdout=output,
                stderr=output,
            )
            parts[name] = stack.enter_context(daemon)

        for name, command in (plant_commands() if plant else {"web": ["serve"]}).items():
            part(name, command)
        eventually(lambda: listens(port))
        headers = {"Authorization": f"Bearer {token}"}
        client = httpx2.Client(
            base_url=f"http://127.0.0.1:{port}/api/v1/", headers=headers, timeout=90
        )
        yield SimpleNamespace(
            installation=installation, parts=parts, add_part=part, api=stack.enter_context(client)
        )


def finished(api, job, timeout_s=300):
    """The job's row, once it has succeeded."""
    eventually(lambda: api.get(f"jobs/{job['id']}/").json()["finished_at"], timeout_s)
    row = api.get(f"jobs/{job['id']}/").json()
    assert row["status"] == "succeeded", row["error"]
    return row
