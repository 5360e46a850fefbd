"""Reading one tag out of a historian's export."""

from functools import cached_property
from pathlib import Path

from ml.errors import InputError
from ml.readers.log.collecting import SeriesCollector
from ml.readers.log.layout import find_layout, open_log
from ml.readers.log.options import LogOptions
from ml.readers.log.quality_columns import QualityColumns
from ml.readers.log.roles import guess_roles
from ml.readers.log.rows import rows_of, tag_combinations
from ml.readers.log.series import Series
from ml.readers.log.signals import Signal, by_tag, find_signals
from ml.readers.log.timestamps import CLOCK
from ml.readers.log.units import split_unit
from ml.readers.mapping import PreviewColumn, QuestionError, Reading, Role, TableMapping

MAX_SHOWN_CODES = 50


class Log:
    """A log file: wide, long, or in blocks side by side."""

    def __init__(self, path: Path, mapping: TableMapping = TableMapping()) -> None:
        self.table, self._mapping = open_log(path, mapping), mapping
        self._layout = find_layout(self.table.head, mapping)
        self._roles = guess_roles(self._layout, mapping.roles)
        self._collector: SeriesCollector | None = None

    @property
    def tags(self) -> list[str]:
        return list(self._signals)

    def series(self, tag: str, options: LogOptions) -> Series:
        """The tag's values in time order. An empty `tag` means the only one."""
        self._expect_values_under(tag)
        signal, layout = self._find(tag), self._layout
        given = self._mapping.roles
        guessed = {c: role for c, role in enumerate(self._roles) if layout.names[c] not in given}
        collector = self._collector = SeriesCollector(
            layout, signal, self._mapping, options, guessed
        )
        for batch in rows_of(self.table, layout, signal, [c.column for c in collector.unused]):
            collector.add(batch)
        notices = []
        if (sheet := self.table.sheet) and sheet.names[1:] and not self._mapping.sheet:
            left_out = ", ".join(sheet.names[1:])
            notices.append(f"Only the longest sheet was read. Left out: {left_out}.")
        return collector.series(notices)

    @property
    def stated_unit(self) -> str:
        """The unit that the file gives to the last tag that was read."""
        return self._collector.stated_unit if self._collector else ""

    @property
    def reading(self) -> Reading:
        """The columns' roles, and the quality codes in the first rows and the last tag read."""
        layout, collector = self._layout, self._collector
        collected = collector.qualities.meanings() if collector else {}
        columns = []
        for column, (name, role) in enumerate(zip(layout.names, self._roles, strict=True)):
            meanings = collected.get(column, {})
            if role is Role.QUALITY and column not in collected:
                meanings = QualityColumns(layout, [column], self._mapping.meanings).known(column)
            shown = sorted(meanings.keys() - {""}, key=lambda code: (bool(meanings[code]), code))
            meanings = {code: meanings[code] for code in shown[:MAX_SHOWN_CODES]}
            asked = bool(collector and column in collector.doubtful_columns)
            columns.append(
                PreviewColumn(name=name, role=role, meanings=meanings, in_question=asked)
            )
        questions = collector.questions if collector else []
        return Reading(heading_row=layout.heading_row, columns=columns, questions=questions)

    def _expect_values_under(self, heading: str) -> None:
        """A tag may open on more rows of text, such as "Comm Lost", than were looked at."""
        for column in self._having(Role.IGNORED) if Role.TAG not in self._roles else ():
            name = self._layout.names[column]
            if heading in (name, split_unit(name)[0]) and name not in self._mapping.roles:
                self._roles[column] = Role.VALUE
                vars(self).pop("_signals", None)

    def _having(self, role: Role) -> list[int]:
        return [column for column, own in enumerate(self._roles) if own is role]

    @cached_property
    def _signals(self) -> dict[str, Signal]:
        layout = self._layout
        if not layout.stamps:
            raise InputError(self._why_no_times())
        signals = find_signals(layout, self._roles)
        if signals and (tags := self._having(Role.TAG)):
            tags.sort(key=lambda column: layout.header[column] != "_field")
            found = tag_combinations(self.table, layout, tags, self._having(Role.VALUE))
            signals = by_tag(signals, tags, found)
        if not signals:
            advice = ' Give one column the role "value".' * (Role.VALUE not in self._roles)
            raise InputError(f"It holds no good values.{advice}")
        return {signal.name: signal for signal in signals}

    def _why_no_times(self) -> str:
        data = self._layout.data
        if not any(character.isdigit() for row in data for cell in row for character in cell):
            if len(data) < 2 and len(self._layout.header) > 1:
                return "It has headings, but no rows of data. Check the period that was exported."
            return "It holds no times and no numbers, so it is no coal-rate log."
        if chosen := self._having(Role.TIME):
            example = next(iter(self._layout.cells(chosen[0])), "")[:60]
            cause = f'"{example}" is not a date and time.'
        else:
            clocks = any(map(CLOCK.fullmatch, data[-1]))
            cause = "No column holds dates and times" + (", only times of day." if clocks else ".")
        return (
            f"{cause} A log needs a time stamp, such as 2025-03-17 14:00:00, beside each value, "
            "with commas, semicolons or tabs between them."
        )

    def _find(self, tag: str) -> Signal:
        signals, wanted = self._signals, tag.strip().casefold()
        if tag in signals:
            return signals[tag]
        alike = [signal for name, signal in signals.items() if wanted in ("", name.casefold())]
        headed = [each for each in signals.values() if self._layout.header[each.value] == tag]
        if len(found := alike or headed) == 1:
            return found[0]
        tags = self.tags
        listed = ", ".join(tags[:12]) + (f" and {len(tags) - 12} more" if len(tags) > 12 else "")
        problem = f'It has no tag "{tag}".' if tag else "It has several tags."
        raise QuestionError(f"{problem} Choose one of: {listed}.")
