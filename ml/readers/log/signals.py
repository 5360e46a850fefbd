"""Grouping a log's columns into signals: each column of values, with those that describe it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from ml.readers.log import headings
from ml.readers.log.layout import Layout
from ml.readers.log.units import split_unit
from ml.readers.mapping import Role


@dataclass(frozen=True, kw_only=True)
class Signal:
    name: str
    unit: str
    """The unit in its heading, or in a row of units."""
    value: int
    time: tuple[int, ...]
    time_suffixes: tuple[int, ...]
    qualities: tuple[int, ...]
    units: tuple[int, ...]
    sparse: bool
    """Whether it shares its times, so that an empty cell only means that another tag changed."""
    tags: tuple[tuple[int, str], ...] = ()
    """In a long log, the columns that name a row's tag, and what they hold in this one's rows."""


def find_signals(layout: Layout, roles: Sequence[Role]) -> list[Signal]:
    """A signal for each column of values, in all of its rows."""
    values = [column for column, role in enumerate(roles) if role is Role.VALUE]
    stamps = [stamp for stamp in layout.stamps if roles[stamp[0]] is Role.TIME]
    if not values:
        return []
    closing = values[-1] < stamps[-1][0] and values[0] < stamps[0][0]

    def time_of(column: int) -> tuple[int, ...]:
        if closing:
            return min((stamp for stamp in stamps if stamp[0] > column), default=stamps[-1])
        return max((stamp for stamp in stamps if stamp[0] < column), default=stamps[0])

    sharers = values if Role.TAG in roles else [*values, *_named_but_ignored(layout, roles)]
    sharing = Counter(map(time_of, sharers))
    qualities, units = (
        _described(layout, roles, each, values) for each in (Role.QUALITY, Role.UNIT)
    )
    title_unit = headings.title_value(layout.titles, headings.UNIT) if len(values) == 1 else ""
    signals = []
    for value in values:
        name, unit = split_unit(layout.header[value] or layout.names[value])
        signals.append(
            Signal(
                name=name,
                unit=unit or layout.units[value].strip("()[]-") or title_unit,
                value=value,
                time=time_of(value),
                time_suffixes=tuple(c for c in layout.time_suffixes if roles[c] is Role.TIME),
                qualities=tuple(qualities[value]),
                units=tuple(units[value]),
                sparse=sharing[time_of(value)] > 1,
            )
        )
    return _with_unique_names(signals, layout)


def by_tag(
    signals: list[Signal], columns: Sequence[int], combinations: Sequence[tuple[str, ...]]
) -> list[Signal]:
    """Split signals by the combinations that the tag columns hold.

    A tag is named by its first column. Others are added where that is not enough.
    """
    rivals = defaultdict(list)
    for cells in combinations:
        rivals[cells[0]].append(cells)
    tagged = []
    for first, own in rivals.items():
        varied = [n for n in range(len(columns)) if len({cells[n] for cells in own}) > 1]
        for cells, signal in product(own, signals):
            name = " ".join(filter(None, [first, *(cells[n] for n in varied)]))
            if len(signals) > 1:
                name = f"{name} {signal.name}" if len(combinations) > 1 else signal.name
            tagged.append(replace(signal, name=name, tags=tuple(zip(columns, cells, strict=True))))
    return tagged


def _named_but_ignored(layout: Layout, roles: Sequence[Role]) -> list[int]:
    ignored = (column for column, role in enumerate(roles) if role is Role.IGNORED)
    return [c for c in ignored if layout.header[c] and c not in layout.other_times]


def _described(
    layout: Layout, roles: Sequence[Role], role: Role, values: list[int]
) -> dict[int, list[int]]:
    """For each column of values, the columns of this role that describe it."""
    names = {value: headings.tag_in(layout.header[value]) for value in values}
    own = [column for column, each in enumerate(roles) if each is role]
    between = any(values[0] < column < values[-1] for column in own)
    described = defaultdict(list)
    for column in own:
        named = [
            value for value in values if names[value] and names[value] in layout.header[column]
        ]
        before = [value for value in values if value < column][-1:]
        # Of several names that fit, the longest counts, and then the nearest.
        named.sort(key=lambda value: (-len(names[value]), value > column, abs(value - column)))
        if named:
            meant = named[:1]
        elif between and own[0] < values[0]:
            meant = [value for value in values if value > column][:1]
        else:
            meant = before if between or (before and role is Role.UNIT) else values
        for value in meant:
            described[value].append(column)
    return described


def _with_unique_names(signals: list[Signal], layout: Layout) -> list[Signal]:
    """Give each signal a name of its own, where its heading only says "Value" or is repeated."""
    above = [row for number, row in enumerate(layout.above, 1) if number != layout.heading_row]
    plain = {signal.value for signal in signals if headings.VALUE.fullmatch(signal.name)}
    titled: dict[str, Signal] = {}
    for signal in signals:
        name, unit = signal.name, signal.unit
        if signal.value in plain:
            title = headings.block_title(above, signal.time[0], signal.value, alone=len(plain) == 1)
            name, title_unit = split_unit(title or name)
            unit = unit or title_unit
        if name in titled:
            name = f"{name} (column {signal.value + 1})"
        titled[name] = replace(signal, name=name, unit=unit)
    return list(titled.values())
