"""What a person should know of a fire model, in words that pages and commands share."""

from apps.registry.models import ModelVersion

ERRORS = {
    "fire": ("fires", "negative"),
    "non_fire": ("images without fire", "positive"),
}


def bounds(version: ModelVersion) -> list[str]:
    """For each class, what its threshold guarantees, or why it guarantees nothing."""
    sentences = []
    for label, bound in version.details["certificates"].items():
        images, domain = ERRORS[label]
        claim = f"at most {bound['rate'] * 100:g}% of {images} land in the {domain} domain"
        confidence = f"{bound['confidence'] * 100:g}% confidence"
        if bound["certified"]:
            sentences.append(f"On scenes like the validation images, {claim}, with {confidence}.")
        else:
            sentences.append(
                f"Validation had {bound['examples']:,} {images}: too few to certify, with "
                f"{confidence}, that {claim}. "
                f"It needs {bound['needed'] - bound['examples']:,} more. "
                f"The threshold is alpha, {bound['threshold']:.2f}."
            )
    return sentences


def leaks(version: ModelVersion) -> list[str]:
    return [
        f"Near-duplicates of training images flatter the {split} split: it holds {count:,}."
        for split, count in version.data["near_duplicates_of_training_images"].items()
    ]


def speed(version: ModelVersion) -> list[str]:
    """For each faster precision that was tried, how it agreed with float32."""
    sentences = []
    for precision, found in version.details.get("agreements", {}).items():
        lost = f"Fires lost: {found['fires_lost']}."
        outcome = "It runs so where that is faster." if found["passed"] else "It is not used so."
        sentences.append(
            f"In {precision}, the model gave float32's label to {found['same']:,} of "
            f"{found['images']:,} validation images. {lost} {outcome}"
        )
    if sentences:
        sentences.append(
            f"The thresholds and scores here are those of {version.details['precision']}."
        )
    return sentences
