"""Quality columns. Words speak for themselves; most numeric codes are a vendor's own."""

import re
from collections.abc import Collection

OPC_GOOD = 192
_BAD_WORD = re.compile(
    r"bad|uncertain|question|invalid|false|error|fail|fault|stale|suspect|timeout|no data|not ",
    re.IGNORECASE,
)


def bad_codes(found: Collection[str], *, heading: str, marked: str) -> set[str]:
    """Which of the codes `found` mean a bad value. `marked` are those that the user named."""
    bad = {code for code in found if _BAD_WORD.search(code)} | set(re.split(r"[,\s]+", marked))
    if heading.lower() in ("validity", "good", "isgood", "is good"):
        bad |= {code for code in found if code.isdigit() and code != "1"}
    elif str(OPC_GOOD) in found:
        bad |= {code for code in found if code.isdigit() and int(code) < OPC_GOOD}
    return bad - {""}
