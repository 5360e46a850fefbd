"""Why a second's state may be uncertain or missing, and the quality that follows from that."""

from enum import IntEnum


class Reason(IntEnum):
    """Why a second's quality is not good. NONE means that it is good."""

    NONE = 0
    MISSING = 1
    FROZEN = 2
    DARK = 3
    UNFAMILIAR = 4
    UNSURE = 5
    # Only a live camera has these.
    LOGIN_REFUSED = 6
    UNTRUSTED_CERTIFICATE = 7
    TOO_SLOW = 8
    MODEL_FAILED = 9

    @property
    def quality(self) -> str:
        if self is Reason.NONE:
            return "good"
        return "uncertain" if self in (Reason.DARK, Reason.UNFAMILIAR, Reason.UNSURE) else "bad"

    @property
    def text(self) -> str:
        return (
            "",
            "no video for this second",
            "the picture is frozen",
            "the picture is dark",
            "unlike the training video",
            "between two states",
            "the camera refused the login",
            "the camera's certificate is not trusted",
            "the monitor has fallen behind",
            "the model failed",
        )[self]
