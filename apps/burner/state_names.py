"""Which of a version's states a person can name, and how they were named without labels."""

from apps.registry.models import ModelVersion


def imitated_states(version: ModelVersion) -> list[int]:
    """The numbers of the hidden states that its training video did not show."""
    return list(version.details.get("imitated", ()))


def nameable_states(version: ModelVersion) -> list[int]:
    """The numbers of those that can be renamed. An imitated state's name is fixed.

    If that leaves one state, there is no other name to give it.
    """
    imitated = imitated_states(version)
    seen = [number for number in range(len(version.details["names"])) if number not in imitated]
    return [] if imitated and len(seen) == 1 else seen


def naming_advice(version: ModelVersion) -> str:
    """What a person should know of a version that was trained with no labels."""
    if nameable_states(version):
        return "The training video had no labels, so the states were named by how the flame looks."
    return "The training video had no labels and showed one state, which was taken to be stable."
