"""The apostrophe that stops a spreadsheet from running a cell as a formula, and its removal."""

import re

# Text that only looks guarded, such as '=1, is guarded too, so that `unguarded` is exact. So is
# text that begins with white space, which programs trim, and which can hide a formula.
_NEEDS_GUARD = re.compile(r"'*[-=+@\s]")


def guarded(text: str) -> str:
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _NEEDS_GUARD.match(cell) else cell
