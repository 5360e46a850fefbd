import gc

from django.db.backends.sqlite3 import base


class DatabaseWrapper(base.DatabaseWrapper):
    """Pauses garbage collection during a transaction.

    In a large job one collection takes a second, and the write lock would be held meanwhile.
    """

    _paused_collector = False

    def _start_transaction_under_autocommit(self) -> None:
        super()._start_transaction_under_autocommit()  # type: ignore[misc]
        self._paused_collector = True
        gc.disable()

    def _set_autocommit(self, autocommit: bool) -> None:
        super()._set_autocommit(autocommit)  # type: ignore[misc]
        self._resume_collector()

    def _close(self) -> None:
        super()._close()  # type: ignore[misc]
        self._resume_collector()

    def _resume_collector(self) -> None:
        if self._paused_collector:
            self._paused_collector = False
            gc.enable()
