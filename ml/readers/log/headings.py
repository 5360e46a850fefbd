"""What a log's headings mean, and which of the rows above its data holds them."""

import re
from collections.abc import Sequence

from ml.readers.log.numbers import is_number
from ml.readers.log.timestamps import written_time
from ml.readers.log.units import is_unit
from ml.readers.tables import Row

TIME = re.compile(r"^(?!.*zone).*(time|date|datum|zeit|epoch|stamp|时间|日期)|^ts?$", re.IGNORECASE)
TAG = re.compile(
    r"(tag|var|point|item|signal|variable|sensor|parameter|channel|attribute)?[ _]?(name|path)?"
    r"|kks|messstelle|测点(名称?)?|点名|位号",
    re.IGNORECASE,
)
TAG_NUMBER = re.compile(r"(tag|point|sensor|signal)[ _]?(id|index)", re.IGNORECASE)
VALUE = re.compile(
    r"(var|tag|process|float|mess)?[ _]?(value|val|wert|valor|valeur)|reading|avg|average|数?值",
    re.IGNORECASE,
)
OPC_QUALITY = re.compile(r"opc ?quality|quality ?detail|dataintegrity", re.IGNORECASE)
QUALITY = re.compile(
    r"(.*[ _.:])?(quality|validity)( ?code)?|(is ?)?good|status|confidence|qualität|质量码?"
    rf"|{OPC_QUALITY.pattern}",
    re.IGNORECASE,
)
UNIT = re.compile(
    r"units?( ?abbreviation)?|uom|eu|eng(\.|ineering)? ?units?|einheit|单位", re.IGNORECASE
)
HEADER_ROWS = 16


def is_header(row: Row, time: int) -> bool:
    if not TIME.search(row[time]):
        return False
    cells = [cell for cell in row if cell]
    return len(cells) > 1 and not any(is_number(cell) or written_time(cell) for cell in cells)


def names_and_units(
    above: Sequence[Row], time: int, used: list[int], width: int
) -> tuple[Row, Row]:
    """Pick the row of names and the row of units from the rows above the data.

    `time` is the index of the time column, and `used` lists the other columns that hold data.
    """
    names, units, best = [""] * width, [""] * width, (0, 0)
    adjoining = False
    for row in above[-HEADER_ROWS:]:
        filled = [row[column] for column in used if row[column]]
        label = row[time].rstrip(":")
        rank = 3 if is_header(row, time) else 1 if not label else 2 * bool(TAG.fullmatch(label))
        score = (len(filled), rank)
        mostly_units = filled and 2 * sum(map(is_unit, filled)) >= len(filled)
        if not filled:
            adjoining = False
        elif mostly_units and (UNIT.fullmatch(label) or (any(names) and len(filled) <= best[0])):
            units = row
        # Titles come before the names, and descriptions straight after them.
        elif score > best or (score == best and not (rank and adjoining)):
            names, best, adjoining = row, score, True
    return names, units


def block_title(above: Sequence[Row], time: int, value: int, *, alone: bool) -> str:
    """The tag named above a "Date, Value" block. If `alone`, it must be written Tag: NAME."""
    titles = []
    for row in above[-HEADER_ROWS:]:
        cells = [cell for cell in (row[time], row[value]) if cell]
        label, _, name = ":".join(cells).partition(":")
        if label and name and TAG.fullmatch(label.strip()):
            return name.strip(": ")
        if cells and not (alone or VALUE.match(cells[-1]) or is_unit(cells[-1])):
            titles.append((-sum(map(bool, row)), cells[-1]))
    # A report's own title fills fewer cells than the row that names every block.
    return min(titles, key=lambda title: title[0])[1] if titles else ""
