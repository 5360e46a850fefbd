"""Rows as CSV, and as InfluxDB's line protocol. An error is plain text in both."""

import json
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from rest_framework.renderers import BaseRenderer

from apps.core.csv_export import csv_lines
from apps.historian.queries import Row


class RowRenderer(BaseRenderer):
    def render(
        self, data: Any, media_type: str | None = None, context: Mapping[str, Any] | None = None
    ) -> str:
        if "results" not in data:
            return str(data.get("detail") or json.dumps(data))
        return "".join(self.lines(data["results"], (context or {})["view"].columns))

    def lines(self, rows: list[Row], columns: tuple[str, ...]) -> Iterator[str]:
        raise NotImplementedError


class CsvRenderer(RowRenderer):
    media_type, format = "text/csv", "csv"

    def lines(self, rows: list[Row], columns: tuple[str, ...]) -> Iterator[str]:
        return csv_lines(columns, rows)


class LineRenderer(RowRenderer):
    """Only the tag's name is in the series key, so that a reprocessed value replaces the old."""

    media_type, format = "text/plain", "line"

    def lines(self, rows: list[Row], columns: tuple[str, ...]) -> Iterator[str]:
        summary = "seconds" in columns
        fields = [
            name
            for name in columns
            if name not in ("tag", "time") and not (summary and name == "name")
        ]
        for row in rows:
            key = f"flameweb_summary,name={row['name']}" if summary else "flameweb"
            values = ",".join(
                f"{name}={_field(row[name])}" for name in fields if row[name] is not None
            )
            nanoseconds = int(datetime.fromisoformat(row["time"]).timestamp()) * 10**9
            yield f"{key},tag={row['tag']} {values} {nanoseconds}\n"


def _field(value: str | float) -> str:
    """A number with no suffix is a float, which keeps one type for `value` across all tags."""
    if not isinstance(value, str):
        return str(value)
    return '"{}"'.format(" ".join(value.splitlines()).replace("\\", "\\\\").replace('"', '\\"'))
