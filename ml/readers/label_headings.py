"""Telling a table of labels from any other table, and finding its headings."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ml.readers.class_names import letters, table_class_named
from ml.readers.file_matching import MEDIA_NAME
from ml.readers.label_values import is_label_name, state_named, yes_or_no
from ml.readers.log.headings import TIME, VALUE
from ml.readers.mapping import Role, TableMapping, column_names
from ml.readers.tables import HEADER_ROWS, Row

_TIME_SUFFIX = (
    r"(at|time|timestamp|datetime|offset)?(in)?"
    r"(s|secs?|seconds|ms|mins?|minutes|frames?|utc|gmt|local|(hh?)?mmss)?"
)
_HEADINGS = {
    Role.FILE: (
        r"(file|image|img|video|clip|recording)(name|path|file)?|path"
        r"|(文件|图片|图像|视频)(名称?|路径)?|路径",
        r"(file|image|img|video|clip)id|source(name|path|id|file)?|name",
    ),
    Role.LABEL: (
        r"(flame|burner)?(state|label|class|category|target)(name)?|(is|has)?fire"
        r"|(标签|类别|分类)(名称?)?|(火焰|燃烧)?状态",
        r"(flame)?stability|flame(status|condition)|labels|classes|choices?"
        r"|(label|class|category)(id|idx|index)",
    ),
    Role.START: (rf"(frame|time)?(start|from|begin){_TIME_SUFFIX}|(开始|起始)(时间)?秒?",),
    Role.END: (rf"(frame|time)?(end|to|until|stop){_TIME_SUFFIX}|(结束|终止)(时间)?秒?",),
    Role.DURATION: (rf"(duration|length){_TIME_SUFFIX}|时长秒?",),
    Role.DATE: (r"date|day|日期",),
    Role.SPLIT: (r"split|set|subset",),
    Role.OFFSET: (r"offset(in)?(s|secs?|seconds)",),
    Role.SHA256: (r"sha",),
    Role.FRAME_RATE: (r"labelledframerate",),
    Role.LABELLED_AT: (r"labelledat",),
}
"""For each role, the patterns that its heading may match, the most specific first."""
_EXTENSION = re.compile(r"\.[a-z][a-z\d]{1,3}$", re.IGNORECASE)


class Heading(NamedTuple):
    line: int
    """Counted from 1. It is 0 if the table has no headings."""
    cells: Row
    first_data_line: int


def headed_columns(headings: Row) -> dict[Role, list[int]]:
    """The columns whose headings suggest each role, the likeliest first."""
    found = [(*match, at) for at, cell in enumerate(headings) if (match := _role_of(letters(cell)))]
    columns: dict[Role, list[int]] = {}
    for _, role, at in sorted(found):
        columns.setdefault(role, []).append(at)
    return columns


@lru_cache(maxsize=1024)
def _role_of(name: str) -> tuple[int, Role] | None:
    for role, forms in _HEADINGS.items():
        for rank, form in enumerate(forms):
            if re.fullmatch(form, name):
                return rank, role
    return None


def is_header(row: Row) -> bool:
    """Whether these headings alone show a table of labels."""
    roles = headed_columns(row).keys()
    placed = Role.FILE in roles or {Role.START, Role.END} <= roles
    return Role.LABEL in roles and placed and not _is_log_header(row)


def media_column(rows: Sequence[Row]) -> int | None:
    """The first column in which most rows name an image or a video."""
    for at in range(max(map(len, rows), default=0)):
        if 2 * sum(bool(MEDIA_NAME.search(row[at])) for row in rows if at < len(row)) > len(rows):
            return at
    return None


def find_heading(head: Sequence[Row], mapping: TableMapping) -> Heading | None:
    """The heading of a table of labels that begins with these rows, or None for another table."""
    labels = {name for name, role in mapping.roles.items() if role == Role.LABEL}
    if not labels and Role.VALUE in mapping.roles.values():
        return None
    if (line := mapping.heading_row) is not None:
        candidates = [Heading(line, head[line - 1] if 0 < line <= len(head) else [], line + 1)]
    else:
        candidates = list(_candidates(head))
    if not labels:
        return next((each for each in candidates if _holds_labels(each, head)), None)
    if mapping.heading_row is None:
        candidates += [Heading(line, row, line + 1) for line, row in enumerate(head, 1)]
    named = (each for each in candidates if labels & set(column_names(each.cells or head[0])))
    unheaded = Heading(0, [], 1)
    return next(named, candidates[0] if mapping.heading_row is not None else unheaded)


def _candidates(head: Sequence[Row]) -> Iterator[Heading]:
    """The rows that may be the heading, the likeliest first."""
    above, weaker = Heading(0, [], 1), []
    for line, row in enumerate(head[:HEADER_ROWS], 1):
        this = Heading(line, row, line + 1)
        if is_header(row):
            yield this
        elif _is_unheaded_label(row) or any(map(MEDIA_NAME.search, row)):
            headed = sum(map(bool, above.cells)) > 1 and not _is_unheaded_label(above.cells)
            # A title may name a video too, so headings further down come first.
            weaker.append(above if headed else Heading(0, [], line))
            if _is_unheaded_label(row):
                break
        elif any(row):
            above = this
            if headed_columns(row).keys() & {Role.FILE, Role.LABEL, Role.START}:
                weaker.append(this)
    yield from sorted(weaker, key=lambda each: -len(headed_columns(each.cells)))[:3]


def _holds_labels(heading: Heading, head: Sequence[Row]) -> bool:
    if is_header(heading.cells):
        return True
    rows = [row for row in head[heading.first_data_line - 1 :] if any(row)]
    if not rows or _is_log_header(heading.cells):
        return False
    if _is_unheaded_label(rows[0]):
        return True
    roles = headed_columns(heading.cells).keys()
    spans, media = {Role.START, Role.END} <= roles, media_column(rows) is not None
    if not (spans or media or roles & {Role.FILE, Role.LABEL}):
        return False
    cells = {cell for row in rows for cell in row}
    if (spans or media) and any(map(state_named, cells)):
        return True
    if any(map(TIME.search, heading.cells)) and not spans:
        return media and any(map(table_class_named, cells))
    if media:
        return max(sum(map(bool, row)) for row in rows) > 1
    if spans:
        return Role.FILE in roles
    # Without extensions, a "Name" may be that of a tag.
    identified = "id" in map(letters, heading.cells) or (
        Role.FILE in roles and "name" not in map(letters, heading.cells)
    )
    return identified and any(map(is_label_name, cells))


def _is_log_header(row: Row) -> bool:
    """A log's "Name" is a tag, and its "State" is a quality."""
    names = list(map(letters, row))
    return any(map(VALUE.fullmatch, names)) and any(map(TIME.search, names))


def _is_unheaded_label(row: Row) -> bool:
    if len(row) < 2 or not _EXTENSION.search(row[0].strip()):
        return False
    answered = yes_or_no(row[1].strip()) is not None and not any(row[2:])
    return bool(answered or table_class_named(row[1]) or "stable" in row[1].lower())
