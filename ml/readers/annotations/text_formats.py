"""YOLO's file of objects for each image, and lists with an image on each line."""

import re

from ml.errors import InputError
from ml.readers.annotations.documents import MAX_ENTRIES, check_size
from ml.readers.annotations.records import AnnotatedImage, Shape, name, number
from ml.readers.boxes import MAX_FRACTION, Edges
from ml.readers.file_matching import IMAGE_EXTENSION, VIDEO_EXTENSION

_PATH = rf"([^,;\t|]{{1,300}}?(?:{IMAGE_EXTENSION}|{VIDEO_EXTENSION}))"
_LIST_LINE = re.compile(rf'"?{_PATH}"?(?: +([^\s,;|][^\t;|]*))?', re.IGNORECASE)
_LIST_HEADING = re.compile(r"[a-z_]+ +[a-z_]+", re.IGNORECASE)
_PIXEL_BOX = re.compile(r"(?:[\d.]+,){4}\d+")


def lines_in(text: str) -> list[str]:
    return [trimmed for line in _lines(text) if (trimmed := line.strip())]


def _lines(text: str) -> list[str]:
    check_size(max(text.count("\n"), text.count("\r")), MAX_ENTRIES, "lines")
    return re.split(r"\r\n?|\n", text)


def is_yolo_line(line: str) -> bool:
    return _yolo_shape(line) is not None


def read_yolo(text: str, origin: str) -> AnnotatedImage:
    """The shapes' labels are the numbers of their classes."""
    shapes = []
    for at, line in enumerate(_lines(text), 1):
        if line.strip():
            if (shape := _yolo_shape(line)) is None:
                raise InputError(
                    f"Line {at} is not in YOLO's format. Write the number of a class, and then a "
                    "box or a polygon in fractions of the image, such as 0 0.5 0.5 0.2 0.1."
                )
            shapes.append(shape)
    return AnnotatedImage(origin, "", shapes)


def _yolo_shape(line: str) -> Shape | None:
    """A centre and a size, perhaps with a confidence after them, or the points of a polygon."""
    try:
        label, *numbers = map(number, line.split())
    except ValueError:
        return None
    if len(numbers) < 4 or not label.is_integer() or not 0 <= label < 100_000:
        return None
    if max(map(abs, numbers)) > MAX_FRACTION:
        return None
    if len(numbers) < 6:
        edges = Edges.from_centre(*numbers[:4])
    else:
        edges = Edges.around(numbers[:-1:2], numbers[1::2])
    return Shape(str(int(label)), edges.as_fractions_of(1, 1))


def is_list(lines: list[str]) -> bool:
    """Whether these lines are paths, with spaces and not a table's separator before any label."""
    rows = _without_heading(lines)
    return bool(rows) and all(map(_list_entry, rows))


def read_list(text: str, origin: str) -> list[AnnotatedImage]:
    """A path may be followed by its label, or by boxes written left,top,right,bottom,class."""
    images = []
    for line in _without_heading(lines_in(text)):
        if (entry := _list_entry(line)) is None:
            raise InputError(
                f'The line "{line[:80]}" is not a file\'s name and a label. Correct or remove it.'
            )
        images.append(AnnotatedImage(origin, *entry))
    return images


def _without_heading(lines: list[str]) -> list[str]:
    rows = [line for line in lines if not line.startswith("# ")]
    return rows[1:] if rows and _LIST_HEADING.fullmatch(rows[0]) else rows


def _list_entry(line: str) -> tuple[str, list[Shape]] | None:
    if not (match := _LIST_LINE.fullmatch(line)):
        return None
    file, label = match.groups("")
    if all(map(_PIXEL_BOX.fullmatch, words := label.split())):
        boxes = (word.split(",") for word in words)
        return file, [Shape(name(box[4]), Edges(*map(number, box[:4]))) for box in boxes]
    return None if "," in label else (file, [Shape(name(label))])
