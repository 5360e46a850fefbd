"""Queries on tags. Each returns flat rows and, if there are more, where to resume."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.historian.tags import QUALITIES, Tag
from apps.monitoring.history import blocks, flags
from apps.monitoring.history.values import Origin, Values, no_signal
from apps.monitoring.models import Reading
from apps.registry.models import VersionName
from ml.burner.states.reasons import Reason
from ml.errors import InputError

DAY_S = 86_400
MAX_SCANNED_S = 40 * DAY_S
"""The most seconds of history that one page reads, added up over its tags."""
COLUMNS = ("tag", "time", "value", "name", "quality", "model", "origin")
SUMMARY_COLUMNS = ("tag", "time", "end", "value", "name", "seconds", "share")
ORIGINS = [None, *(origin.name.lower() for origin in Origin if origin)]

Row = dict[str, Any]
Seconds = NDArray[np.int64]
ResumePoint = tuple[str, int]
"""A tag's name and a second."""


@dataclass
class Page:
    rows: list[Row] = field(default_factory=list)
    resume: ResumePoint | None = None


def rows(parts: Iterable[tuple[Tag, Seconds, Values]]) -> list[Row]:
    models = _model_names()
    return [row for part in parts for row in _rows_of(*part, models)]


def _model_names() -> dict[int, str]:
    """Each version's name by its id, including versions that have been deleted."""
    versions = VersionName.objects.values_list("pk", "name", "number")
    return {pk: f"{name}:{number}" for pk, name, number in versions}


def _rows_of(tag: Tag, seconds: Seconds, values: Values, models: dict[int, str]) -> list[Row]:
    measure, numbers = tag.measure, tag.measure.read(values)
    known = measure.has_value(values)
    if not measure.states:
        numbers = numbers.astype(float).round(measure.decimals)
        known = known & ~np.isnan(numbers)
    numbers = np.where(known, numbers, None)  # type: ignore[call-overload]
    name = tag.name
    return [
        {
            "tag": name,
            "time": time,
            "value": number,
            "name": measure.states[number] if measure.states and number is not None else None,
            "quality": QUALITIES[quality],
            "model": models.get(version),
            "origin": ORIGINS[origin],
        }
        for time, number, quality, version, origin in zip(
            iso(seconds),
            numbers.tolist(),
            measure.quality(values).tolist(),
            values["version"].tolist(),
            values["origin"].tolist(),
            strict=True,
        )
    ]


def iso(seconds: Seconds | Sequence[int]) -> list[str]:
    return np.datetime_as_string(np.array(seconds, "datetime64[s]"), timezone="UTC").tolist()  # type: ignore[no-any-return]


def latest(tags: Sequence[Tag]) -> Iterator[tuple[Tag, Seconds, Values]]:
    """Each tag's current value. A tag with no fresh camera reading has no signal."""
    readings = {each.pk: each for each in Reading.objects.defer("picture") if each.is_fresh}
    flagged = {tag.series for tag in tags if tag.measure.is_flag}
    in_force = {(flag.series, flag.name): flag for flag in flags.in_force(flagged)}
    now = np.array([int(time.time())])
    for tag in tags:
        if tag.measure.is_flag:
            yield tag, now, flags.as_values([in_force.get((tag.series, tag.measure.name))])
        elif reading := readings.get(tag.camera or 0):
            yield tag, np.array([reading.second]), reading.current
        else:
            yield tag, now, no_signal(1)


def changed(tag: Tag, start_s: int, end_s: int, *, from_start: bool) -> tuple[Seconds, Values]:
    """The seconds whose value, quality, model or origin differs from the second before."""
    values = tag.values(start_s - 1, end_s)
    differs = np.zeros(len(values) - 1, bool)
    numbers = np.nan_to_num(tag.measure.read(values).astype(float).round(3), nan=-1)
    for column in (numbers, tag.measure.quality(values), values["version"], values["origin"]):
        differs |= column[1:] != column[:-1]
    differs[:1] |= from_start
    places = np.flatnonzero(differs)
    return start_s + places, values[1:][places]


def over_time(
    tags: Sequence[Tag],
    start_s: int,
    end_s: int,
    *,
    every_s: int | None,
    limit: int,
    resume: ResumePoint | None,
) -> Page:
    """One tag after another: each change, or with `every_s` the value at each step."""
    page, scanned_s, step_s, models = Page(), 0, every_s or 1, _model_names()
    for tag, until_s in _known_until(tags, end_s, resume):
        at_s = max(resume[1], start_s) if resume and tag.name == resume[0] else start_s
        while at_s < until_s:
            if len(page.rows) >= limit or scanned_s >= MAX_SCANNED_S:
                return Page(page.rows, (tag.name, at_s))
            next_s = min(at_s + step_s * max(DAY_S // step_s, 1), until_s)
            if every_s:
                seconds = np.arange(at_s, next_s, every_s)
                values = tag.values(at_s, int(seconds[-1]) + 1)[::every_s]
            else:
                seconds, values = changed(tag, at_s, next_s, from_start=at_s == start_s)
            room = limit - len(page.rows)
            page.rows += _rows_of(tag, seconds[:room], values[:room], models)
            scanned_s += min(next_s - at_s, DAY_S)
            at_s = int(seconds[room]) if len(seconds) > room else next_s
    return page


def summary(tags: Sequence[Tag], start_s: int, end_s: int, *, resume: ResumePoint | None) -> Page:
    """The time in each state, for the tags that have states."""
    if end_s - start_s > MAX_SCANNED_S:
        raise InputError(
            f"A summary covers at most {MAX_SCANNED_S // DAY_S} days. Ask for it in parts."
        )
    if not (tags := [tag for tag in tags if tag.measure.states]):
        raise InputError(
            "A summary counts the time in each state, and none of these tags has states. Name a "
            "state or a health tag."
        )
    page, scanned_s = Page(), 0
    for tag, known_s in _known_until(tags, end_s, resume):
        scanned_s += end_s - start_s
        if scanned_s > MAX_SCANNED_S:
            return Page(page.rows, (tag.name, start_s))
        page.rows += _time_in_each_state(tag, start_s, max(known_s, start_s))
    return page


def _time_in_each_state(tag: Tag, start_s: int, end_s: int) -> Iterator[Row]:
    counts = np.zeros(len(tag.measure.states), int)
    for day_s in range(start_s, end_s, DAY_S):
        values = tag.values(day_s, min(day_s + DAY_S, end_s))
        if tag.measure.is_flag:  # the time before its first value is in neither state
            values = values[values["reason"] != Reason.MISSING]
        states = tag.measure.read(values)[tag.measure.has_value(values)]
        counts += np.bincount(states, minlength=len(counts))
    start, end = iso([start_s, end_s])
    for value, seconds in enumerate(counts.tolist()):
        share = round(seconds / max(end_s - start_s, 1), 6)
        row = tag.name, start, end, value, tag.measure.states[value], seconds, share
        yield dict(zip(SUMMARY_COLUMNS, row, strict=True))


def changes_since(tags: Sequence[Tag], cursor: int, limit: int) -> tuple[list[Row], int]:
    """Every value written after the cursor, and the next cursor. A page never splits a second."""
    if cursor > blocks.latest_serial():
        raise InputError(
            "This cursor is ahead of the data. Start again with cursor=0 or cursor=now."
        )
    flag_tags: dict[tuple[str, str], list[Tag]] = {}
    for tag in (tag for tag in tags if tag.measure.is_flag):
        flag_tags.setdefault((tag.series, tag.measure.name), []).append(tag)
    # A flag can give a row for a burner and one for its camera, so flags fill about half a page.
    written, reached = flags.changes(flag_tags, cursor, max(limit // 4, 1))
    flagged = [(tag, flag) for flag in written for tag in flag_tags[flag.series, flag.name]]
    tags = [tag for tag in tags if not tag.measure.is_flag]
    sharing = Counter(tag.series for tag in tags)
    most = max((limit - len(flagged)) // max(sharing.values(), default=1), 1)
    found, reached = blocks.changes(sharing, cursor, most, until=reached)
    parts = [(tag, *found[tag.series]) for tag in tags if tag.series in found]
    parts += [
        (tag, np.array([flag.start_s]), flags.as_values([flag]))
        for tag, flag in flagged
        if flag.serial <= reached
    ]
    return rows(parts), reached


def _known_until(
    tags: Sequence[Tag], end_s: int, resume: ResumePoint | None
) -> list[tuple[Tag, int]]:
    """The tags still to read, each with the time up to which its values are known.

    Later seconds may still be with the monitor, so they must not be reported as having no signal.
    """
    remaining = [tag for tag in tags if not resume or tag.name >= resume[0]]
    return [(tag, min(end_s, int(seconds[0]) + 1)) for tag, seconds, _ in latest(remaining)]
