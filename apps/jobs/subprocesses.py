"""Child processes that cannot outlive their parent, even one that is killed outright.

The child's standard input is a pipe from the parent, which the system closes when the parent ends.
"""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

logger = logging.getLogger(__name__)

CHILD_VARIABLE = "FLAMEWEB_PARENT_PIPE"


def start_child(*arguments: str) -> "subprocess.Popen[bytes]":
    """Run a `flameweb` command in its own process group, which Ctrl-C does not reach."""
    return subprocess.Popen(
        # -P: a folder named `apps` or `ml` in the working directory must not shadow ours.
        [sys.executable, "-P", "-m", "flameweb", *arguments],
        stdin=subprocess.PIPE,
        env=os.environ | {CHILD_VARIABLE: "1"},
        process_group=0,  # not a session: Linux would then ignore its niceness
    )


def stop_child(child: "subprocess.Popen[bytes]") -> None:
    with child:
        child.kill()


def end_with_parent() -> None:
    """In a process made by `start_child`, exit as soon as the parent ends."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    if os.environ.pop(CHILD_VARIABLE, None):
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def supervising(commands: Sequence[Sequence[str]]) -> Iterator[None]:
    """Run each `flameweb` command in a child process, and start it again if it ends."""
    children: list[subprocess.Popen[bytes]] = [start_child(*command) for command in commands]
    stopping = threading.Event()

    def watch() -> None:
        while not stopping.wait(2):
            for number, command in enumerate(commands):
                if children[number].poll() is not None:
                    logger.warning("`%s` ended, and is being started again.", " ".join(command))
                    stop_child(children[number])
                    children[number] = start_child(*command)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()
        for child in children:
            stop_child(child)
