"""Finding the unused columns of a table of labels that could change what its rows mean."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ml.readers.class_names import table_class_named
from ml.readers.label_roles import LabelRoles
from ml.readers.label_values import LabelColumn, TableKind, state_named, yes_or_no
from ml.readers.mapping import Role
from ml.readers.tables import Row

_PRESENCE = re.compile(r"confidence|present|verified", re.IGNORECASE)
_OFFSET = re.compile(r"[0-9]{1,9}([.,][0-9]+)?|[0-9]{1,3}(:[0-9]{2}){1,2}([.,][0-9]+)?")


class Doubt(NamedTuple):
    columns: list[str]
    question: str
    lines: Collection[int]
    """The rows that must wait for the answer."""
    reason: str


def doubts_about_unused_columns(
    roles: LabelRoles, labels: Sequence[LabelColumn], rows: Mapping[int, Row]
) -> Iterator[Doubt]:
    yield from _other_labels(roles, labels, rows)
    yield from _spans(roles, rows) if roles.kind is TableKind.STATES else _absences(roles, rows)


def _other_labels(
    roles: LabelRoles, labels: Sequence[LabelColumn], rows: Mapping[int, Row]
) -> Iterator[Doubt]:
    named = state_named if roles.kind is TableKind.STATES else table_class_named
    used = list(zip(labels, roles.columns(Role.LABEL), strict=True))

    def contradicts(row: Row, at: int) -> bool:
        own = {m.label for column, c in used if (m := column.meanings.get(row[c]))} - {None}
        other = named(row[at])
        return bool(own and other and other.label and other.label not in own)

    for at in roles.unused_names(named):
        if lines := {line for line, row in rows.items() if contradicts(row, at)}:
            name = roles.names[at]
            question = (
                f'The column "{name}" holds labels too, and some of them differ. Choose which '
                "column holds the labels, and ignore the other."
            )
            yield Doubt([name], question, lines, f'the column "{name}" gives another label.')


def _spans(roles: LabelRoles, rows: Mapping[int, Row]) -> Iterator[Doubt]:
    """Without its start and its end, a row would label the whole of its video."""
    if roles.columns(Role.END) or roles.columns(Role.DURATION):
        return
    for end in roles.unused:
        if (start := end - 1) not in (*roles.unused, *roles.columns(Role.START)):
            continue
        spans = {line: (row[start], row[end]) for line, row in rows.items() if row[start]}
        # Two sizes or counts that never change are no span.
        if (
            spans
            and all(map(_rises, spans.values()))
            and len(set(spans.values())) > (len(rows) > 1)
        ):
            first, second = roles.names[start], roles.names[end]
            question = (
                f'The columns "{first}" and "{second}" could be the start and the end of each '
                "label. Give them those roles, or ignore them."
            )
            yield Doubt([first, second], question, spans.keys(), "its start and end are in doubt.")


def _rises(cells: tuple[str, str]) -> bool:
    if not all(map(_OFFSET.fullmatch, cells)):
        return False
    start, end = ([float(part) for part in cell.replace(",", ".").split(":")] for cell in cells)
    return (len(start), start) < (len(end), end)


def _absences(roles: LabelRoles, rows: Mapping[int, Row]) -> Iterator[Doubt]:
    """Open Images lists a class with a confidence of 0 to say that it is absent."""
    for at in roles.unused:
        if _PRESENCE.fullmatch(name := roles.names[at]) and (
            lines := {line for line, row in rows.items() if yes_or_no(row[at]) is False}
        ):
            question = (
                f'The column "{name}" could mean that some classes are absent. Make it the only '
                "column of labels, or ignore it."
            )
            yield Doubt([name], question, lines, f'its "{name}" could mean that it is absent.')
