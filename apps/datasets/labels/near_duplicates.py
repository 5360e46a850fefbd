"""Finding the near-duplicates that are labelled together with a picture."""

from collections import defaultdict
from collections.abc import Sequence

from apps.datasets.models import Picture
from ml.readers.images import MAX_HAMMING_DISTANCE

MAX_NEAR_DUPLICATES = 24


def near_duplicates_of(pictures: Sequence[Picture]) -> dict[int, list[int]]:
    """For each picture of one set, the ids of its unlabelled near-duplicates.

    Sharing a group is not enough, since a chain of small changes can link a scene without fire to
    the same scene on fire. For the same reason, frames from videos and cameras are left out.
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
            and ((fingerprint ^ picture.fingerprint) % 2**64).bit_count() <= MAX_HAMMING_DISTANCE
        ][:MAX_NEAR_DUPLICATES]
        for picture in stills
    }
