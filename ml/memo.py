"""What was worked out from a picture, kept on disk so that it is not worked out again."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

METHOD = 1
"""Raise this when a change alters what is worked out, so that older results are not reused."""


@dataclass(frozen=True)
class Memo:
    """One function's results, in a file named after all that determines them but the picture.

    A file that is damaged, or has no room to grow, costs only time.
    """

    folder: Path | None = None
    """With none, nothing is kept."""
    name: str = str(METHOD)

    def given(self, *causes: object) -> Self:
        """The memo of a function that also depends on `causes`."""
        digest = hashlib.sha256(repr((self.name, causes)).encode())
        return type(self)(self.folder, digest.hexdigest())

    def recall(
        self,
        keys: Sequence[str],
        work_out: Callable[[list[int]], NDArray[Any]],
        dtype: np.dtype[Any],
    ) -> NDArray[Any]:
        """A row of `dtype` for each key. `work_out` is given the positions of those not known."""
        rows = self._read(keys)
        if missing := [n for n, key in enumerate(keys) if key not in rows]:
            made = np.asarray(work_out(missing), dtype.base)
            new = {keys[n]: row.tobytes() for n, row in zip(missing, made, strict=True)}
            self._write(new)
            rows |= new
        return np.frombuffer(bytearray().join(rows[key] for key in keys), dtype)

    def _read(self, keys: Sequence[str]) -> dict[str, bytes]:
        if self.folder and keys:
            query = f"SELECT key, row FROM memo WHERE key IN ({','.join('?' * len(keys))})"
            with suppress(sqlite3.DatabaseError), self._opened(self.folder) as database:
                return dict(database.execute(query, keys))
        return {}

    def _write(self, rows: dict[str, bytes]) -> None:
        if self.folder:
            with suppress(sqlite3.DatabaseError), self._opened(self.folder) as database:
                database.executemany("INSERT OR IGNORE INTO memo VALUES (?, ?)", rows.items())

    @contextmanager
    def _opened(self, folder: Path) -> Iterator[sqlite3.Connection]:
        folder.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(folder / f"{self.name}.sqlite3", timeout=60)
        with closing(database), database:
            database.execute("CREATE TABLE IF NOT EXISTS memo (key TEXT PRIMARY KEY, row BLOB)")
            yield database
