"""Parsing JSON, XML and YAML within limits, since each can cost far more memory than its size."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import yaml
from defusedxml import DefusedXmlException, ElementTree

from ml.errors import InputError
from ml.readers.tables import encoding_of

MAX_TEXT_BYTES = 60_000_000
MAX_LIST_BYTES = 20_000_000
MAX_YAML_BYTES = 200_000
MAX_JSON_VALUES = 5_000_000
MAX_ENTRIES = 400_000
"""The boxes of one upload, or the lines of its lists."""
MAX_XML_TAGS = 2_000_000


def check_size(found: int, most: int, what: str) -> None:
    if found > most:
        raise InputError(
            f"{found:,} {what} is over the limit of {most:,} for annotations. Divide them into "
            "smaller parts, and add those one at a time."
        )


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    check_size(path.stat().st_size, max_bytes, "bytes")
    content = path.read_bytes()
    return content.decode(encoding_of(content), "backslashreplace")


@contextmanager
def expecting(form: str) -> Iterator[None]:
    """Turn the errors of a document that is not built as its format requires into one sentence."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(
            f"This {form} file lacks a value, or has one of the wrong kind. Export it again."
        ) from error


def parse_json(text: str) -> Any:
    check_size(sum(map(text.count, ",:[{")), MAX_JSON_VALUES, "values")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError("This JSON is damaged or cut off. Export it again.") from error


def parse_xml(text: str) -> Element:
    check_size(text.count("<") + text.count("="), MAX_XML_TAGS, "tags")
    try:
        root: Element = ElementTree.fromstring(text.lstrip(), forbid_dtd=True)
    except DefusedXmlException as error:
        raise InputError("This XML has a DOCTYPE, which is not read. Remove it.") from error
    except (ParseError, ValueError) as error:
        raise InputError("This XML is damaged or cut off. Export it again.") from error
    return root


def parse_yaml(path: Path) -> Any:
    """Every value stays text, so a class named "no" keeps its name. Merges are not expanded."""
    try:
        return yaml.load(read_text(path, MAX_YAML_BYTES), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError("This YAML is damaged. Correct it, or export it again.") from error
