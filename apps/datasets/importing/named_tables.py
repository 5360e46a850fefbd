"""The log and the table of labels that a command names with --log and --labels."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ml.errors import InputError
from ml.readers.file_scan import FileScan
from ml.readers.mapping import TableMapping
from ml.readers.sources import Skipped, Source, printable

NO_LABELS = (
    "It needs the columns file and state, or start, end and state. If they have other headings, "
    "give their roles with --label-mapping."
)


@dataclass(frozen=True, kw_only=True)
class NamedTables:
    """An upload uses every table that it finds. A command uses only the ones at these paths."""

    log: str = ""
    labels: str = ""
    tag: str
    options: dict[str, Any]
    """Those fields of LogOptions that were given."""
    mapping: dict[str, Any] | None = None
    """The log's TableMapping, if one was given."""

    def apply_to(
        self, scan: FileScan, mapping_for_labels: Callable[[Source], TableMapping]
    ) -> None:
        log, labels = (printable(Path(path).name) for path in (self.log, self.labels))
        scan.skipped += [
            Skipped(name, "It was not given as --log or --labels.")
            for name in scan.table_names
            if name.rpartition("/")[2] not in (log, labels)
        ]
        scan.logs = [Source(log, scan.keep(Path(self.log)))] if log else []
        scan.label_tables = []
        if labels:
            own = FileScan(scan.zone, keep=scan.keep, mapping_for=mapping_for_labels)
            scan.label_tables = own.read(
                [Source(labels, scan.keep(Path(self.labels)))]
            ).label_tables
            if not scan.label_tables:
                raise InputError(f"{labels}: {own.skipped[0].reason if own.skipped else NO_LABELS}")
