"""FlameWeb as its users meet it: a command in a process of its own, and a running server."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
import time
import urllib.request
import uuid
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import pytest

PASSWORD = "kiln-door-91"


def lacking(what):
    """A developer's machine may lack a browser or the network. CI must not."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def eventually(condition, timeout_s=90):
    deadline = time.monotonic() + timeout_s
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.1)
    return outcome


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


class Installation:
    def __init__(self, folder, program=(sys.executable, "-P", "-m", "flameweb"), **environment):
        self.folder, self._program = folder, program
        folder.parent.mkdir(parents=True, exist_ok=True)
        own = {"FLAMEWEB_DATA_DIR": str(folder), "TZ": "UTC"}
        embedded = {"FLAMEWEB_DATABASE_URL": "", "FLAMEWEB_BROKER_URL": ""}
        self.environment = os.environ | own | embedded | environment

    def start(self, *arguments, **pipes):
        command = [*self._program, *map(str, arguments)]
        return subprocess.Popen(
            command, env=self.environment, cwd=self.folder.parent, text=True, **pipes
        )

    def attempt(self, *arguments):
        with self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            out, err = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def run(self, *arguments):
        result = self.attempt(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def new_token(self):
        return self.run("token", "create", f"tests {uuid.uuid4()}", "--role", "engineer").strip()

    def cut_off(self):
        """From now on it has no weights, and a process that asks for any address exits with 9."""
        (folder := self.folder.with_name("cut-off")).mkdir()
        (folder / "sitecustomize.py").write_text(
            "import os, sys\n"
            "def refuse(event, details):\n"
            "    if event in ('socket.connect', 'socket.getaddrinfo', 'socket.sendto'):\n"
            "        print(event, details, file=sys.stderr)\n"
            "        os._exit(9)\n"
            "sys.addaudithook(refuse)\n"
        )
        paths = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
        self.environment |= {"PYTHONPATH": paths, "HF_HOME": str(folder / "empty")}

    def python(self, code):
        """Run Python with the installation's models at hand."""
        return self.run("shell", "--no-imports", "-v0", "-c", code)

    @contextmanager
    def serving(self, *options, port=0):
        with self.start("serve", *options, "--port", port, stdout=subprocess.PIPE) as process:
            try:
                yield Server(self, process)
            finally:
                process.send_signal(signal.SIGINT)


class Server:
    def __init__(self, installation, process):
        self.installation, self.process = installation, process
        self.address = re.search(r"http://[^/]+", process.stdout.readline())[0]

    def setup_link(self):
        self.process.stdout.readline()
        return self.process.stdout.readline().strip()

    @cached_property
    def token(self):
        return self.installation.new_token()

    def process_of(self, words):
        return next((pid for pid, line in self.descendants().items() if words in line), None)

    def api(self, path, data=None):
        request = urllib.request.Request(
            f"{self.address}/api/v1/{path}",
            data=None if data is None else json.dumps(data).encode(),
            headers={
                "Authorization": f"Bearer {self.token}",
                "Content-Type": "application/json",
            },
        )
        with urllib.request.urlopen(request) as response:
            return json.load(response)

    def descendants(self):
        return descendants(self.process.pid)


def descendants(pid):
    """The process id and command line of each process that this one started."""
    listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,ppid=,args="], text=True)
    rows = [line.split(None, 2) for line in listing.splitlines()]
    found, parents = {}, {pid}
    while children := {int(row[0]): row[-1] for row in rows if int(row[1]) in parents}:
        found |= children
        parents = set(children)
    return found


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def peak(pid):
    """The most memory that a process has held, in bytes. Its rusage would count its parent's."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0
