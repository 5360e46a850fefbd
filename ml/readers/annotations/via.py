"""The temporal segments in a CSV or a project file of the VGG Image Annotator (VIA)."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ml.errors import InputError
from ml.labels import State
from ml.readers.annotations.documents import parse_json
from ml.readers.annotations.records import Segment, name, number

_COMMENT = re.compile(r"# *(CSV_HEADER|ATTRIBUTE) *= *(.*)")


def is_via_csv(head: str) -> bool:
    return head.startswith("# Exported using VGG Image Annotator") or "# CSV_HEADER =" in head


def read_via_csv(text: str) -> list[Segment]:
    lines = text.splitlines()
    comments = {found[1]: found[2] for line in lines if (found := _COMMENT.match(line))}
    attributes = parse_json(comments.get("ATTRIBUTE", "{}"))
    headings = [heading.strip() for heading in comments["CSV_HEADER"].split(",")]

    def segments() -> Iterator[Segment]:
        for row in csv.DictReader((line for line in lines if line[:1] != "#"), headings):
            if "temporal_coordinates" in row:
                times = parse_json(row["temporal_coordinates"])
            else:
                times = [row["temporal_segment_start"], row["temporal_segment_end"]]
            files = parse_json(row["file_list"])
            yield from _segments(files, times, parse_json(row["metadata"]), attributes)

    try:
        return _at_least_one(segments())
    except csv.Error as error:
        raise InputError("This VIA file is damaged. Export it again.") from error


def is_via_project(document: Any) -> bool:
    return isinstance(document, dict) and {"file", "view", "metadata"} <= document.keys()


def read_via_project(project: Any) -> list[Segment]:
    def files(view: Any) -> list[str]:
        first = project["view"][str(view)]["fid_list"][0]
        return [project["file"][str(first)]["fname"]]

    return _at_least_one(
        segment
        for each in project["metadata"].values()
        for segment in _segments(files(each["vid"]), each["z"], each["av"], project["attribute"])
    )


def _segments(files: Any, times: Any, metadata: Any, attributes: Any) -> Iterator[Segment]:
    """A single time marks a frame, and not a segment. A value may be the id of an option."""
    values = [
        name(attributes.get(key, {}).get("options", {}).get(value, value))
        for key, value in metadata.items()
        if value not in ("", "_DEFAULT")
    ]
    states = [value for value in values if State.named(value) is not None]
    if len(times) == 2:
        for state in states or [" + ".join(values)]:
            yield Segment(name(files[0]), number(times[0]), number(times[1]), state)


def _at_least_one(segments: Iterable[Segment]) -> list[Segment]:
    if not (found := list(segments)):
        raise InputError("This VIA file has no temporal segments. Mark some, and export it again.")
    return found
