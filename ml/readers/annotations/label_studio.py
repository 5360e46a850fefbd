"""Label Studio's exports: JSON, and the flat rows of JSON-MIN and CSV."""

import cmath
import csv
import io
import math
from collections.abc import Iterator
from typing import Any

from ml.errors import InputError
from ml.readers.annotations.documents import parse_json
from ml.readers.annotations.records import AnnotatedImage, Shape, Size, name, number, size_of
from ml.readers.boxes import Edges
from ml.readers.file_matching import MEDIA_NAME
from ml.readers.label_values import is_label_name

_OWN_FIELDS = {
    *("id", "annotation_id", "annotator", "agreement"),
    *("created_at", "updated_at", "lead_time"),
}

Answer = tuple[str, dict[str, Any]]
"""The name of a control, and a value that a person gave in it."""
Task = tuple[str, list[Answer]]


def is_label_studio(document: Any) -> bool:
    first = document[0] if isinstance(document, list) and document else document
    return isinstance(first, dict) and (
        {"annotation_id", "annotator"} <= first.keys()
        or ("data" in first and bool(first.keys() & {"annotations", "completions"}))
    )


def is_label_studio_csv(head: str) -> bool:
    headings = head.partition("\n")[0].replace('"', "").strip().split(",")
    return {"annotation_id", "annotator"} <= set(headings)


def csv_tasks(text: str) -> list[dict[str, Any]]:
    """The rows as JSON-MIN has them. A cell with regions or several choices holds JSON."""
    try:
        return [
            {
                key: parse_json(cell) if cell.startswith(("[{", '["', "[]", '{"')) else cell
                for key, cell in row.items()
                if key and cell
            }
            for row in csv.DictReader(io.StringIO(text, newline=""))
        ]
    except csv.Error as error:
        raise InputError("This Label Studio file is damaged. Export it again as JSON.") from error


def read_label_studio(document: Any, origin: str) -> tuple[list[AnnotatedImage], bool]:
    """An image for each annotation, and whether they have regions rather than only choices."""
    listed = document if isinstance(document, list) else [document]
    tasks = [task for each in listed for task in (_full if "data" in each else _flat)(each)]
    answers = [answer for _, own in tasks for answer in own]
    has_regions = any(_region_labels(value) for _, value in answers)
    # A project may ask other questions too, such as the weather.
    controls = {c for c, value in answers if any(map(is_label_name, value.get("choices", [])))}
    images = []
    for file, own in tasks:
        size = next(filter(None, (_size(value) for _, value in own)), None)
        shapes = [
            Shape(name(label), _edges(value, size or (1, 1)))
            for _, value in own
            for label in _region_labels(value)
        ]
        choices = [
            name(choice)
            for control, value in own
            if control in controls or not (controls or has_regions)
            for choice in value.get("choices", [])
        ]
        shapes += map(Shape, choices if has_regions or not choices else [" + ".join(choices)])
        images.append(AnnotatedImage(origin, file, shapes, size))
    return images, has_regions


def _full(task: Any) -> Iterator[Task]:
    for annotation in task.get("annotations") or task.get("completions") or []:
        if not (annotation.get("was_cancelled") or annotation.get("skipped")):
            results = (each for each in annotation["result"] if "value" in each)
            answers = [(each.get("from_name", ""), each | each["value"]) for each in results]
            yield _file(task["data"]), answers


def _flat(task: Any) -> Iterator[Task]:
    if task.get("annotation_id") in (None, ""):
        return
    file_key = _file_key(task)
    answers = [
        (control, value if isinstance(value, dict) else {"choices": [value]})
        for control, cell in task.items()
        if control != file_key and control not in _OWN_FIELDS
        for value in (cell if isinstance(cell, list) else [cell])
        if value and isinstance(value, dict | str)
    ]
    yield _file(task), answers


def _file(data: Any) -> str:
    """Without the long signature of a link to cloud storage."""
    return name(data[_file_key(data)].partition("?X-")[0])


def _file_key(data: Any) -> str:
    named = (key for key, value in data.items() if MEDIA_NAME.search(str(value)))
    return "image" if "image" in data else next(named, "video")


def _region_labels(value: dict[str, Any]) -> list[Any]:
    if value.keys() & {"start", "ranges", "sequence"}:
        raise InputError(
            "Label Studio's stretches of video cannot be read. Put them in a table with the "
            "columns file, start, end and state."
        )
    return [label for key, labels in value.items() if key.endswith("labels") for label in labels]


def _size(value: dict[str, Any]) -> Size | None:
    return size_of(value.get("original_width"), value.get("original_height"))


def _edges(value: dict[str, Any], size: Size) -> Edges | None:
    """Positions are percentages. A rectangle turns clockwise about its top left corner."""
    width, height = size

    def point(x: Any, y: Any) -> complex:
        return complex(number(x) * width / 100, number(y) * height / 100)

    if "points" in value:
        points = [point(x, y) for x, y in value["points"]]
    elif value.keys() >= {"x", "y", "width", "height"}:
        turn = cmath.rect(1, math.radians(number(value.get("rotation") or 0)))
        corners = (point(x, y) for x in (0, value["width"]) for y in (0, value["height"]))
        points = [point(value["x"], value["y"]) + corner * turn for corner in corners]
    else:
        return None
    around = Edges.around([each.real for each in points], [each.imag for each in points])
    return around.as_fractions_of(width, height)
