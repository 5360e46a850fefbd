"""An on-disk cache of values computed from pictures, such as embeddings."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

CACHE_VERSION = 2
"""Raise this when a change alters the computed values, so that older ones are not reused."""


def cache_key(*dependencies: object) -> str:
    """A hash of the arguments' `repr`, for use as a file name."""
    return hashlib.sha256(repr(dependencies).encode()).hexdigest()


@dataclass(frozen=True)
class FeatureCache:
    """One function's results by picture key, in a SQLite file named by its other dependencies.

    A damaged file or a full disk is treated as a cache miss, and raises no error.
    """

    folder: Path | None = None
    """With None, nothing is cached."""
    name: str = str(CACHE_VERSION)
    writable: bool = True
    """Whether new results are added to it."""

    def keyed_by(self, *dependencies: object) -> Self:
        """The cache of a function that also depends on `dependencies`."""
        return replace(self, name=cache_key(self.name, dependencies))

    def get_or_compute(
        self,
        keys: Sequence[str],
        compute: Callable[[list[int]], NDArray[Any]],
        dtype: np.dtype[Any],
    ) -> NDArray[Any]:
        """A row of `dtype` for each key. `compute` receives the indices of the cache misses."""
        rows = self._read(keys)
        if missing := [n for n, key in enumerate(keys) if key not in rows]:
            computed = np.asarray(compute(missing), dtype.base)
            new = {keys[n]: row.tobytes() for n, row in zip(missing, computed, strict=True)}
            if self.writable:
                self._write(new)
            rows |= new
        return np.frombuffer(bytearray().join(rows[key] for key in keys), dtype)

    @property
    def _path(self) -> Path | None:
        return self.folder and self.folder / f"{self.name}.sqlite3"

    def _read(self, keys: Sequence[str]) -> dict[str, bytes]:
        if not (keys and self._path and self._path.exists()):
            return {}
        query = f"SELECT key, row FROM cache WHERE key IN ({','.join('?' * len(keys))})"
        return dict(self._run_ignoring_errors(lambda database: database.execute(query, keys)))

    def _write(self, rows: dict[str, bytes]) -> None:
        statement = "INSERT OR IGNORE INTO cache VALUES (?, ?)"
        self._run_ignoring_errors(lambda database: database.executemany(statement, rows.items()))

    def _run_ignoring_errors(
        self, operation: Callable[[sqlite3.Connection], sqlite3.Cursor]
    ) -> list[Any]:
        if (path := self._path) is None:
            return []
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(path, timeout=60)) as database, database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, row BLOB)"
                )
                return operation(database).fetchall()
        except (OSError, sqlite3.OperationalError):  # full, or locked for too long
            return []
        except sqlite3.DatabaseError:  # damaged
            path.unlink(missing_ok=True)
            return []
