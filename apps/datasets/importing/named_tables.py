"""The log and the table of labels that a command names with --log and --labels."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ml.errors import InputError, naming_file
from ml.readers.file_scan import FileScan
from ml.readers.label_tables import read_label_table
from ml.readers.sources import Skipped, Source, printable


@dataclass(frozen=True, kw_only=True)
class NamedTables:
    """An upload uses every table that it finds. A command uses only the ones at these paths."""

    log: str = ""
    labels: str = ""
    tag: str
    options: dict[str, Any]
    """Those fields of LogOptions that were given."""

    def apply_to(self, scan: FileScan) -> None:
        log, labels = (printable(Path(path).name) for path in (self.log, self.labels))
        scan.skipped += [
            Skipped(name, "It was not given as --log or --labels.")
            for name in scan.table_names
            if name.rpartition("/")[2] not in (log, labels)
        ]
        scan.logs = [Source(log, scan.keep(Path(self.log)))] if log else []
        scan.label_tables = []
        if labels:
            with naming_file(labels):
                if (table := read_label_table(Path(self.labels), labels)) is None:
                    raise InputError(
                        "It needs the columns file and state, or start, end and state."
                    )
            scan.label_tables.append(table)
