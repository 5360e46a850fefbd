"""The ways in which a flame leaves steady running, which explain a low stability index."""

from enum import IntFlag


class Cause(IntFlag):
    DIMMER = 1
    LIFTED = 2
    SHORTER = 4
    PULSING = 8
    OUT = 16

    @property
    def text(self) -> str:
        """Such as "dimmer, lifted". It is empty for no cause."""
        return ", ".join(str(cause.name).lower() for cause in self)
