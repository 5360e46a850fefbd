"""An evaluation as one HTML file that needs no server."""

import base64
from pathlib import Path
from typing import Any

from django.conf import settings
from django.http import HttpResponseBase
from django.template.loader import render_to_string
from django.utils import timezone
from PIL import Image

from apps.core.downloads import download
from ml.readers.images import as_jpeg


def report(name: str, template: str, context: dict[str, Any]) -> HttpResponseBase:
    sheets = (Path(settings.ASSETS_DIR, "static", "css", f"{n}.css") for n in ("base", "parts"))
    style = "\n".join(sheet.read_text() for sheet in sheets)
    html = render_to_string(template, context | {"style": style, "now": timezone.now()})
    return download(f"{name}.html", [html], "text/html; charset=utf-8")


def embedded(image: Image.Image) -> str:
    image.thumbnail((280, 280))
    return f"data:image/jpeg;base64,{base64.b64encode(as_jpeg(image, quality=75)).decode()}"
