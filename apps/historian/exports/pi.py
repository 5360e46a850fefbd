"""The point list for PI Builder, and the digital state sets for PI System Management Tools."""

import csv
import io
from collections.abc import Iterator, Sequence

from apps.core.csv_export import csv_lines
from apps.historian.tags import Tag

States = tuple[str, ...]

BYTE_ORDER_MARK = "\ufeff"
"""Without it, Excel reads a CSV in the machine's code page, and garbles names."""


def point_list(tags: Sequence[Tag], *, prefix: str) -> Iterator[str]:
    sets = digital_set_names(tags)
    points = [
        {
            "Selected(x)": "x",
            "Name": prefix + tag.name,
            "ObjectType": "PIPoint",
            "Description": f"{tag.owner}: {tag.measure.description}",
            "digitalset": sets.get(tag.measure.states, ""),
            "engunits": tag.measure.unit,
            "pointsource": "FlameWeb",
            "pointtype": "Digital" if tag.measure.states else "Float64",
            "ptclassname": "classic",
            # With compression, PI drops repeated values. A reprocessed second would then appear to
            # last until the next value that PI kept.
            "compressing": 0,
            "step": 1,
        }
        for tag in tags
    ]
    yield BYTE_ORDER_MARK
    yield from csv_lines(list(points[0]), points)


def digital_sets(tags: Sequence[Tag], *, server: str) -> str:
    """The column-based form: on each line the server, the set, and its states from 0."""
    buffer = io.StringIO()
    sets = digital_set_names(tags)
    csv.writer(buffer).writerows((server, name, *states) for states, name in sets.items())
    return buffer.getvalue()


def digital_set_names(tags: Sequence[Tag]) -> dict[States, str]:
    """Name each set after its first two states, so that appending a state does not rename it.

    If two sets begin with the same states, their names use as many states as tell them apart.
    """
    distinct = sorted({tag.measure.states for tag in tags} - {()})

    def name(states: States) -> str:
        count = 2
        while any(other != states and other[:count] == states[:count] for other in distinct):
            count += 1
        return "_".join(["FlameWeb", *states[:count]])

    return {states: name(states) for states in distinct}
