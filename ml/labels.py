"""The labels that people, files and models give: a burner's state, and an image's class."""

from enum import IntEnum, StrEnum

from ml.errors import InputError

UNLABELLED = -1
"""Marks a second with no label, in an array of state numbers."""
UNCLEAR = "unclear"
"""The label of an image that a person could not put in either class."""
NO_LABEL = "unlabelled"
"""In a table of labels, removes an image's label. An empty cell leaves it as it is."""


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
    def named(cls, text: str) -> "State | None":
        """The flame state of this name. Numbers have none, as sources number states differently."""
        return _STATE_NAMES.get("".join(filter(str.isalnum, text.lower())))

    @classmethod
    def parse(cls, text: str) -> "State":
        if (state := cls.named(text)) is None:
            raise InputError(f'"{text}" is not a state. Use stable, semi_stable or unstable.')
        return state


FLAME_STATES = (State.STABLE, State.SEMI_STABLE, State.UNSTABLE)
_STATE_NAMES = {
    **{state.slug.replace("_", ""): state for state in FLAME_STATES},
    "稳定": State.STABLE,
    "半稳定": State.SEMI_STABLE,
    "亚稳定": State.SEMI_STABLE,
    "不稳定": State.UNSTABLE,
}


class Label(StrEnum):
    FIRE = "fire"
    NON_FIRE = "non_fire"

    @classmethod
    def of(cls, is_fire: bool) -> "Label":
        return cls.FIRE if is_fire else cls.NON_FIRE


class Hazard(StrEnum):
    """What a fire model looks for, and what a box is drawn around."""

    FIRE = "fire"
    SMOKE = "smoke"


class Split(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"
