"""The near-duplicates that take a picture's label with it."""

from collections import defaultdict
from collections.abc import Sequence

from apps.datasets.models import Picture
from ml.readers.images import NEAR_BITS

MAX_NEAR_DUPLICATES = 24


def near_duplicates_of(pictures: Sequence[Picture]) -> dict[int, list[int]]:
    """For each picture of one set, the unlabelled ones that are directly like it.

    A group alone will not do, since a chain of small changes can lead from a scene to its fire.
    For the same reason, frames of video and of cameras are never twins.
    """
    stills = [picture for picture in pictures if picture.offset_s is None]
    candidates = Picture.objects.filter(
        dataset__in={picture.dataset_id for picture in stills},
        group__in={picture.group for picture in stills},
        offset_s=None,
        label="",
        disputed=False,
    )
    groups = defaultdict(list)
    for dataset, group, pk, fingerprint in candidates.values_list(
        "dataset", "group", "pk", "fingerprint"
    ):
        groups[dataset, group].append((pk, fingerprint))
    return {picture.pk: [] for picture in pictures} | {
        picture.pk: [
            pk
            for pk, fingerprint in groups[picture.dataset_id, picture.group]
            if pk != picture.pk
            and ((fingerprint ^ picture.fingerprint) % 2**64).bit_count() <= NEAR_BITS
        ][:MAX_NEAR_DUPLICATES]
        for picture in stills
    }
