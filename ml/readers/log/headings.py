"""What a log's headings mean, and which of the rows above its data holds them."""

import re
from collections.abc import Sequence

from ml.readers.log.numbers import is_number
from ml.readers.log.timestamps import written_time
from ml.readers.log.units import is_flow, is_unit, split_unit
from ml.readers.tables import Row


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


TIME = _pattern(r"^(?!.*zone).*(time|date|datum|zeit|epoch|stamp|时间|日期|日時|時刻|時間)|^ts?$")
TIME_ZONE = _pattern(r"time ?zone|zeitzone|时区")
ZONE = _pattern(rf"{TIME_ZONE.pattern}|offset|^tz$")
ANNOTATIONS = ["#group", "#datatype", "#default"]
"""These begin the rows that InfluxDB writes above each of its tables."""
QUERY_RANGE = _pattern(r"_start|_stop")
"""InfluxDB writes the period that was asked for beside each value's own time."""
TAG = _pattern(
    r"(tag|var|point|item|signal|variable|sensor|parameter|channel|attribute|metric|series|node)?"
    r"[ _]?(name|path)?|tags|_field|_measurement|kks|messstelle"
    r"|(测点|标签|变量)(名称?|编码|编号|id)?|点名|位号|タグ名?"
)
TAG_LABEL = _pattern(r"tag( ?name)?:?")
TAG_NUMBER = _pattern(r"(tag|point|sensor|signal|value|var|variable|node|item)[ _]?(id|index|no)")
VALUE = _pattern(
    r"(var|tag|process|float|real|mess|ist|ip_trend|ip_input)?[ _]?(value|val|wert|valor|valeur)"
    r"|reading|avg|average|mean|(数|测点|测量|实时|当前|采样)?值|値"
)
OPC_QUALITY = _pattern(r"opc ?quality|quality ?detail|dataintegrity")
GOOD_FLAG = _pattern(r"(.*[ _.:])?(is ?)?(good|valid|validity)|(is ?)?ok|достоверность")
PERCENT_GOOD = _pattern(r".*confidence|.*(percent|pct|%)[ _]?good")
BAD_FLAG = _pattern(
    r"(.*[ _.:])?(is ?)?(questionable|bad|invalid|uncertain|suspect|stale)([ _]?(flag|quality))?"
)
QUALITY = _pattern(
    r".*(quality|qualität|qualité|calidad|qstatus|质量|品质|品質)([ _]?(code|flag)|码|位|戳)?"
    r"|(status|state|flags?|error|fault|zustand|状态|状態)([ _]?code|码)?|q|qc|qual"
    rf"|{OPC_QUALITY.pattern}|{GOOD_FLAG.pattern}|{BAD_FLAG.pattern}|{PERCENT_GOOD.pattern}"
)
STATUS = _pattern(r".*(status|state|flags?|zustand|状态|状態|[ _.]q|[ _.]qc)([ _]?code|码)?")
"""These may give the quality of a value, or the state of some piece of plant."""
OF_THE_VALUE = _pattern(
    r"(tag|var|point|signal|sample|data|value|parameter|collection|pv|opc( ?(da|ua))?|ip_[a-z]+|is"
    r"|数据|测点|データ)?[ _.:]?(quali|calidad|q|status|state|flag|good|valid|ok|bad|invalid"
    r"|uncertain|suspect|stale|error|fault|zustand|confidence|percent|pct|%|dataintegrity"
    r"|质量|品质|品質|状态|状態|достоверность)"
)
"""How the heading of a value's own quality begins. "Flame Quality" is a signal of the plant."""
UNIT = _pattern(
    r"(.*[ _.:])?(units?([ _]?(abbreviation|name|of measure))?|uom|eng(\.|ineering)? ?units?)|eu"
    r"|einheit|.*(单位|単位)"
)
ROW_NUMBER = _pattern(r"|#|no\.?|nr\.?|id|_?index|row|record|seq|序号|编号|table")
REMARK = _pattern(
    r"shift|schicht|班次|operator|user|comments?|notes?|remarks?|bemerkung|备注|annotat(ed|ions?)"
    r"|substituted|checksum|sec|ms|msec|milli(tm|seconds?)|(week)?day"
)
"""Columns that say nothing about which tag a value belongs to, or whether it is good."""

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
        mostly_units = any(map(is_flow, filled)) or 2 * sum(map(is_unit, filled)) >= len(filled)
        if not filled:
            adjoining = False
        elif mostly_units and (UNIT.fullmatch(label) or (any(names) and len(filled) <= best[0])):
            units = row
        # Titles come before the names, and descriptions straight after them.
        elif score > best or (score == best and not (rank and adjoining)):
            names, best, adjoining = row, score, True
    return names, units


def tag_in(heading: str) -> str:
    """COAL, from "COAL - Value (t/h)". The tag's other columns have that in their headings."""
    return re.sub(r"(?i)(?<=\w)[ _.:-]+(value|val|pv)$", "", split_unit(heading)[0])


def title_value(titles: Sequence[Row], label: re.Pattern[str]) -> str:
    """What a title such as "Engineering Units: kg/s" gives. "Unit: 3" is a boiler."""
    for row in titles:
        name, _, value = ":".join(filter(None, row)).partition(":")
        value = value.strip(": ")
        if label.fullmatch(name.strip()) and (
            label is not UNIT or (is_unit(value) and "/" in value)
        ):
            return value
    return ""


def labelled_row(above: Sequence[Row], label: re.Pattern[str]) -> Row:
    """The cells after a label, in a row such as ",,Unit,kg/s,MW" that paper recorders write."""
    for row in above[-HEADER_ROWS:]:
        first = next((column for column, cell in enumerate(row) if cell), 0)
        if row[first] and label.fullmatch(row[first]):
            return [""] * (first + 1) + row[first + 1 :]
    return [""] * len(above[0])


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
