"""The states of a burner, and how far a verdict on one can be trusted."""

from enum import IntEnum

from ml.errors import InputError

UNLABELLED = -1
"""In an array of state numbers: nobody knows this second's state."""


class State(IntEnum):
    """Numbered as in Table 4 of the paper."""

    STABLE = 0
    SEMI_STABLE = 1
    UNSTABLE = 2
    NO_SIGNAL = 3

    @property
    def slug(self) -> str:
        return self.name.lower()

    @property
    def label(self) -> str:
        return ("Stable", "Semi-stable", "Unstable", "No signal")[self]

    @classmethod
    def parse(cls, text: str) -> "State":
        """Read a flame state's name. Numbers are refused: raters count from either end."""
        letters = "".join(filter(str.isalnum, text.lower()))
        for state in FLAME_STATES:
            if letters == state.slug.replace("_", ""):
                return state
        raise InputError(f'"{text}" is not a state. Use stable, semi_stable or unstable.')


FLAME_STATES = (State.STABLE, State.SEMI_STABLE, State.UNSTABLE)


class Reason(IntEnum):
    """Why a second's state is less than sure."""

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
