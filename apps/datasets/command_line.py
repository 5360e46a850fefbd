"""Options and file handling shared by the commands that read files."""

import json
import os
import re
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from apps.datasets.models import Dataset, DatasetKind
from apps.datasets.selectors import require_content
from apps.datasets.services import create_dataset, start_import
from apps.jobs.foreground import run_in_foreground
from ml.errors import InputError, naming_file
from ml.readers.log.options import DateOrder, DecimalMark, LogOptions
from ml.readers.mapping import TableMapping, check_encoding
from ml.readers.name_pattern import EXAMPLE, check_pattern
from ml.readers.sources import printable, walk

MAX_NOTES = 10


def add_file_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--label-mapping",
        metavar="JSON",
        help="the roles of a label table's columns and the meanings of its classes: JSON or a file",
    )
    parser.add_argument(
        "--name-pattern",
        default="",
        metavar="PATTERN",
        help=f"how a file's name gives its start time, such as '{EXAMPLE}'",
    )
    parser.add_argument(
        "--name-encoding",
        default="",
        metavar="ENCODING",
        help="the encoding of the names in archives, such as gbk (default: detected)",
    )


def file_settings(options: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `import_paths` that `add_file_arguments` asked for."""
    check_pattern(options["name_pattern"])
    check_encoding(options["name_encoding"])
    names = {name: options[name] for name in ("name_pattern", "name_encoding")}
    return names | {"label_mapping": _mapping(options["label_mapping"], "--label-mapping")}


def log_mapping(options: dict[str, Any]) -> dict[str, Any]:
    """The fields of TableMapping that were given."""
    given = {name: options[name] for name in ("sheet", "encoding", "unit") if options[name]}
    return TableMapping(**_mapping(options["mapping"], "--mapping") | given).as_json()


def _mapping(argument: str | None, option: str) -> dict[str, Any]:
    if not argument:
        return {}
    with naming_file(option):
        text = argument if argument.lstrip().startswith("{") else Path(argument).read_bytes()
        try:
            return TableMapping.from_json(json.loads(text)).as_json()
        except ValueError as error:
            raise InputError(f"This is not valid JSON. {error}.") from error


def add_log_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--mapping",
        metavar="JSON",
        help="the roles of the log's columns and the meanings of its qualities: JSON or a file",
    )
    parser.add_argument("--sheet", help="the workbook's sheet (default: the longest)")
    parser.add_argument("--encoding", help="the log's encoding, such as gbk (default: detected)")
    parser.add_argument("--unit", help="the coal rate's unit, such as kg/s (default: the file's)")
    parser.add_argument("--tag", default="", help="the coal-rate tag, if the log has several")
    dates = parser.add_mutually_exclusive_group()
    for order, example in zip(DateOrder, ("3 April", "4 March"), strict=True):
        flag = f"--{order.replace('_', '-')}"
        text = f"read 03/04/2025 in the log as {example}"
        dates.add_argument(flag, dest="date_order", action="store_const", const=order, help=text)
    marks = parser.add_mutually_exclusive_group()
    for mark in DecimalMark:
        flag, text = f"--decimal-{mark.name.lower()}", f"read 1{mark}234 as a little over 1"
        marks.add_argument(flag, dest="decimal_mark", action="store_const", const=mark, help=text)
    parser.add_argument(
        "--timezone", dest="time_zone", help="the log's time zone (default: the site's)"
    )
    parser.add_argument(
        "--valid-range",
        nargs=2,
        type=float,
        metavar=("LOW", "HIGH"),
        help="the plausible coal rates; values outside this range count as bad",
    )
    parser.add_argument(
        "--bad-quality",
        dest="bad_codes",
        metavar="CODES",
        help="the quality codes that mark a bad value, such as 0,64",
    )
    parser.add_argument(
        "--hold",
        dest="hold_s",
        type=float,
        help="the longest that a logged value lasts, in seconds (default: 600, or more if sparse)",
    )
    # Python before 3.13 takes -1e6 for an option's name.
    parser._negative_number_matcher = re.compile(r"-\.?\d")


def log_settings(options: dict[str, Any]) -> dict[str, Any]:
    """The fields of LogOptions that were given."""
    names = ("date_order", "decimal_mark", "time_zone", "bad_codes", "hold_s")
    given = {name: options[name] for name in names if options[name]}
    if options["valid_range"]:
        given["valid_low"], given["valid_high"] = options["valid_range"]
    LogOptions(**given)  # refused now, and not after an hour of video has been read
    return given


def import_paths(
    paths: Sequence[Path],
    kind: DatasetKind,
    *,
    burner: str = "",
    burner_confirmed: bool = True,
    name_pattern: str = "",
    name_encoding: str = "",
    note: Callable[[str], None],
    **given: Any,
) -> Dataset:
    """Import local files as a new dataset, and report skipped or damaged ones through `note`."""
    walk(paths)
    name = ", ".join(path.resolve().name for path in paths)
    dataset = create_dataset(
        kind=kind,
        name=printable(name),
        burner=burner,
        burner_confirmed=burner_confirmed,
        name_pattern=name_pattern,
        name_encoding=name_encoding,
        user=None,
    )
    absolute = [str(path.absolute()) for path in paths]
    run_in_foreground(lambda: start_import(dataset, user=None, paths=absolute, **given))
    require_content(dataset)
    notes = [f"Left out: {skipped}" for skipped in dataset.skipped.all()]
    notes += [
        f"{r}: damaged or cut off; the part that can be read is used."
        for r in dataset.recordings.filter(damaged=True)
    ]
    notes += [
        f"{r}: its start, {r.start:%Y-%m-%d %H:%M} UTC, puts it in the future, so it stays out of "
        "the tags. Check the recorder's clock and the site's time zone."
        for r in dataset.recordings.all()
        if kind == DatasetKind.CAMPAIGN and r.start_in_future
    ]
    notes += [
        f"{log}: {text}" for log in dataset.logs.all() for text in log.summary.get("notices", ())
    ]
    notes += [
        f"{table}: read with the choices that were made for {table.remembered_from}."
        for table in dataset.tables.exclude(remembered_from="")
    ]
    for text in notes[:MAX_NOTES]:
        note(text)
    if len(notes) > MAX_NOTES:
        note(f"The dataset's page lists {len(notes) - MAX_NOTES:,} more.")
    return dataset


def require_writable(output: Path) -> None:
    if output.is_dir() or not os.access(output if output.exists() else output.parent, os.W_OK):
        raise InputError(
            f"{output}: this file cannot be written. Check that its folder exists and is writable."
        )


def write_lines(output: Path, lines: Iterable[str]) -> None:
    with output.open("w", encoding="utf-8", newline="") as file:
        file.writelines(lines)
