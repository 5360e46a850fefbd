"""FlameWeb and the baselines run in separate processes, so that they share no tuning."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import django
from django.utils.module_loading import import_string

from flameweb.cli import THREAD_WAIT_SETTINGS


class BenchmarkProcess(ProcessPoolExecutor):
    def __init__(self, *, plain: bool = False, installation: Path | None = None) -> None:
        """Given `installation`, the process is set up as a monitor with its data in that folder."""
        context = multiprocessing.get_context("spawn")
        super().__init__(1, context, _prepare, (plain, installation))

    def call(self, function: str, *arguments: object) -> Any:
        """Call MODULE.FUNCTION of this package in the child process."""
        return self.submit(_call, function, *arguments).result()

    def __exit__(self, *_: object) -> None:
        """Kill the child without waiting, since an interrupted trial may have minutes left."""
        processes = list(self._processes.values())
        self.shutdown(wait=False, cancel_futures=True)
        for process in processes:
            process.kill()
            process.join()


def _prepare(plain: bool, installation: Path | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if plain:
        for name in THREAD_WAIT_SETTINGS:
            os.environ.pop(name, None)
    if installation:
        for name in [name for name in os.environ if name.startswith("FLAMEWEB_")]:
            del os.environ[name]
        os.environ["FLAMEWEB_DATA_DIR"] = str(installation)
        django.setup()
        os.environ.setdefault("OMP_NUM_THREADS", "1")


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(function: str, *arguments: object) -> Any:
    return import_string(f"{__package__}.{function}")(*arguments)
