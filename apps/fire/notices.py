"""Sentences about a fire model's reliability, for its page and for the command."""

from apps.registry.models import ModelVersion

ERRORS = {
    "fire": ("fires", "misses"),
    "non_fire": ("images without fire", "gives a false alarm for"),
}
SAME_SCENE = (
    "Such a test can show how the model does on later pictures of the same scene, but not how it "
    "does on other scenes or on another fire."
)


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def same_scene_notice(count: int) -> str:
    if not count:
        return ""
    return (
        f"The score includes {count_of(count, 'image')} from a fixed camera or a video. The model "
        f"learnt from other pictures of that scene. {SAME_SCENE}"
    )


def error_bounds(version: ModelVersion) -> list[str]:
    """For each class, what its threshold guarantees, or why it guarantees nothing."""
    sentences = []
    for label, bound in version.details["certificates"].items():
        images, mistake = ERRORS[label]
        claim = f"the first stage {mistake} at most {bound['rate'] * 100:g}% of {images}"
        confidence = f"{bound['confidence'] * 100:g}% confidence"
        if bound["certified"]:
            sentences.append(f"On scenes like the validation images, {claim}, with {confidence}.")
        else:
            sentences.append(
                f"The validation split had {bound['examples']:,} {images}. That is too few to "
                f"guarantee, with {confidence}, that {claim}. "
                f"It needs {bound['needed'] - bound['examples']:,} more in that split. "
                f"Until then, the threshold is {bound['threshold']:.2f}."
            )
    return sentences


def time_split_notice(version: ModelVersion) -> str:
    if not (count := version.data.get("test_images_split_by_time")):
        return ""
    return (
        "A fixed camera or a long video was split by time: its latest pictures of each class were "
        f"held out for testing ({count:,} in all). {SAME_SCENE}"
    )


def leakage_warnings(version: ModelVersion) -> list[str]:
    return [
        f"The {split} split holds near-duplicates of training images ({count:,} in all), so its "
        "scores are higher than they would be on new images."
        for split, count in version.data["near_duplicates_of_training_images"].items()
    ]


def precision_checks(version: ModelVersion) -> list[str]:
    """For each faster precision that was tried, how it agreed with float32."""
    sentences = []
    for precision, found in version.details.get("agreements", {}).items():
        lost = f"Fires that it missed as a result: {found['fires_lost']}."
        outcome = (
            f"It runs in {precision} wherever that is faster."
            if found["passed"]
            else f"It therefore never runs in {precision}."
        )
        sentences.append(
            f"In the faster {precision} number format, the model gave the same answer as in "
            f"float32 for {found['same']:,} of "
            f"{found['images']:,} validation images. {lost} {outcome}"
        )
    if sentences:
        sentences.append(
            f"The thresholds and scores here were measured in {version.details['precision']}."
        )
    return sentences
