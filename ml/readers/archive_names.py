"""Decoding the names in a zip or tar, which are often in a code page that it does not name."""

import re
from collections.abc import Sequence

from ml.errors import InputError

ENCODINGS = ("utf-8", "gb18030", "cp932", "cp850", "cp437", "cp866")


def decode_names(names: Sequence[str | bytes], encoding: str = "") -> list[str]:
    """Decode those that are bytes, all from `encoding` or else from one that is detected."""
    encoding = encoding or _detect([name for name in names if isinstance(name, bytes)])
    try:
        return [
            each if isinstance(each, str) else each.decode(encoding, "replace") for each in names
        ]
    except LookupError as error:
        raise InputError(f'"{encoding}" is not a known encoding. Choose another.') from error


def _detect(names: list[bytes]) -> str:
    import chardet

    # Each word counts once: a folder's name, repeated for every file, looks like no language.
    words = dict.fromkeys(word for name in names for word in re.split(rb"[\x00-\x3f]+", name))
    text = b" ".join(word for word in words if not word.isascii())
    found = chardet.detect(
        text, include_encodings=ENCODINGS, no_match_encoding="cp437", compat_names=False
    )
    return str(found["encoding"])
