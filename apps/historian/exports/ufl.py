"""The INI file with which PI Connector for UFL reads the tags' CSV."""

from collections.abc import Sequence

from django.template.loader import render_to_string

from apps.historian.queries import COLUMNS
from apps.historian.tags import Tag

BAD_INPUT = 255
"""The number of the state Bad Input in PI's system digital set."""


def connector_ini(tags: Sequence[Tag]) -> str:
    context = {
        "heading": ",".join(COLUMNS),
        "masks": {column: "*," * place + "(*),*" for place, column in enumerate(COLUMNS[:-1])},
        "digital": sorted({tag.measure.name for tag in tags if tag.measure.states}),
        "bad_input": BAD_INPUT,
    }
    return render_to_string("historian/ufl.ini", context).replace("\n", "\r\n")
