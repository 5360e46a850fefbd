"""Finding the near-duplicates of a picture, which a reviewer may choose to label with it."""

from collections.abc import Sequence

from django.db.models import QuerySet

from apps.datasets.models import Picture
from ml.readers.images import MAX_HAMMING_DISTANCE

MAX_NEAR_DUPLICATES = 24
MAX_COMPARED = 500
"""A fixed camera's stills can all be in one group. Only this many of a group are compared."""


def near_duplicates_of(
    pictures: Sequence[Picture], *, among: QuerySet[Picture]
) -> dict[int, list[int]]:
    """For each picture, the ids of its near-duplicates. All must be of one set.

    Sharing a group is not enough, since a chain of small changes can link two different scenes.
    Frames of video, which are always alike, are left out.
    """
    stills = [picture for picture in pictures if picture.offset_s is None]
    candidates = among.filter(offset_s=None).values_list("pk", "fingerprint")
    groups = {
        group: list(candidates.filter(group=group)[:MAX_COMPARED])
        for group in {picture.group for picture in stills}
    }
    return {picture.pk: [] for picture in pictures} | {
        picture.pk: [
            pk
            for pk, fingerprint in groups[picture.group]
            if pk != picture.pk
            and ((fingerprint ^ picture.fingerprint) % 2**64).bit_count() <= MAX_HAMMING_DISTANCE
        ][:MAX_NEAR_DUPLICATES]
        for picture in stills
    }
