"""Template filters that format numbers, durations and times."""

import math
from datetime import datetime
from typing import Any

from django import template

register = template.Library()

NOTHING = "\N{EN DASH}"


@register.filter
def percent(share: float | dict[str, Any] | None) -> str:
    """Format a number from 0 to 1, or a `ml.metrics.proportion`, as a percentage."""
    value = share.get("value") if isinstance(share, dict) else share
    return f"{value:.1%}" if isinstance(value, int | float) else NOTHING


@register.filter
def interval(share: dict[str, Any]) -> str:
    return f"({share['low'] * 100:.1f} to {share['high']:.1%})" if share and share["total"] else ""


@register.filter
def duration(seconds: float | None) -> str:
    if not isinstance(seconds, int | float):
        return NOTHING
    minutes, rest = divmod(round(abs(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    parts = [(hours, "h"), (minutes, "min")] if hours else [(minutes, "min"), (rest, "s")]
    return " ".join(f"{count:,}\N{NO-BREAK SPACE}{unit}" for count, unit in parts if count) or "0 s"


@register.filter(expects_localtime=True)
def when(time: datetime) -> str:
    return f"{time:%-d %b %Y, %H:%M}"


@register.filter(expects_localtime=True)
def instant(time: datetime) -> str:
    return f"{time:%-d %b %Y, %H:%M:%S}"


@register.simple_tag
def matrix_rows(
    scores: dict[str, Any], classes: list[str], links: list[list[str]] | None
) -> list[dict[str, Any]]:
    """A confusion matrix's rows, each cell with its link, and a shade from 0 to 4 for its share."""
    return [
        {
            "name": name,
            "recall": recall,
            "cells": [
                (count, math.ceil(4 * count / max(sum(row), 1)), links and links[label][predicted])
                for predicted, count in enumerate(row)
            ],
        }
        for label, (name, row, recall) in enumerate(
            zip(classes, scores["matrix"], scores["recall"], strict=True)
        )
    ]


@register.filter
def inset(box: Any) -> str:
    """The CSS `inset` that lays a box over its picture. Its edges are fractions of the picture."""
    edges = box if isinstance(box, dict) else vars(box)
    shares = (edges["top"], 1 - edges["right"], 1 - edges["bottom"], edges["left"])
    return " ".join(f"{share:.2%}" for share in shares)
