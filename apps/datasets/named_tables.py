"""In the pages, every table that is uploaded is used. A command names the ones to use."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ml.errors import InputError, about
from ml.readers.label_tables import read_label_rows
from ml.readers.sources import Skipped, Source, printable
from ml.readers.survey import Survey


@dataclass(frozen=True, kw_only=True)
class NamedTables:
    """Paths on this machine, and how to read them."""

    log: str = ""
    labels: str = ""
    tag: str
    options: dict[str, Any]
    """Those fields of LogOptions that were given."""

    def replace_those_of(self, survey: Survey) -> None:
        log, labels = (printable(Path(path).name) for path in (self.log, self.labels))
        found = [source.name for source in survey.logs] + [name for name, _ in survey.label_tables]
        survey.skipped += [
            Skipped(name, "It was not given as --log or --labels.")
            for name in found
            if name.rpartition("/")[2] not in (log, labels)
        ]
        survey.logs = [Source(log, survey.keep(Path(self.log)))] if log else []
        survey.label_tables = []
        if labels:
            with about(labels):
                if (rows := read_label_rows(Path(self.labels))) is None:
                    raise InputError(
                        "It needs the columns file and state, or start, end and state."
                    )
            survey.label_tables.append((labels, rows))
