"""Whether a person can name a version's states, and how they were named without labels."""

from apps.registry.models import ModelVersion
from ml.burner.recipe import BurnerMethod, BurnerRecipe

RETRAIN_INSTEAD = "If a name is wrong, label a span of each state on a timeline, and retrain."


def can_rename(version: ModelVersion) -> bool:
    """The robust method measures its index from the state that it learnt as stable."""
    return BurnerRecipe.from_json(version.settings).method is not BurnerMethod.ROBUST


def imitated_states(version: ModelVersion) -> list[int]:
    """The numbers of the hidden states that its training video did not show."""
    return list(version.details.get("imitated", ()))


def saw_one_state(version: ModelVersion) -> bool:
    return len(version.details["names"]) - len(imitated_states(version)) == 1


def naming_advice(version: ModelVersion) -> str:
    """What a person should know of a version that was trained with no labels."""
    if saw_one_state(version):
        return (
            "The training video had no labels and showed one state, which was taken to be stable."
        )
    return "The training video had no labels, so the states were named by how the flame looks."
