"""All that the review page shows of an image, so that a key press needs no request."""

from collections.abc import Sequence
from typing import Any

from apps.datasets.models import CLASSES, Picture
from apps.fire.models import Decision, Run
from ml.fire.likeness import Album

SIMILAR = 6
NEIGHBOURS = 2
LARGEST_ALBUM = 3000
"""Of the model's own training images, and again of the images labelled in this run."""


def cards(run: Run, dealt: Sequence[tuple[Decision, list[int]]]) -> list[dict[str, Any]]:
    labelled = _labelled(run) if dealt else []
    album = Album([likeness for _, _, likeness in labelled])
    return [
        {
            "picture": decision.picture_id,
            "name": str(decision.picture),
            "page": decision.get_absolute_url(),
            "label": decision.label,
            "reason": decision.reason,
            "audit": decision.audit,
            "chances": {
                "Together": decision.p_fire,
                "ResNet34": decision.p_first,
                "DualArchClassNet": decision.p_second,
                "DINOv2": decision.p_opinion,
            },
            "heat": list(bytes(decision.heat)),
            "twins": twins,
            "similar": [
                {"picture": labelled[place][0], "label": labelled[place][1]}
                for place in album.nearest(bytes(decision.likeness), SIMILAR)
            ],
            "neighbours": _neighbours(decision.picture),
        }
        for decision, twins in dealt
    ]


def _labelled(run: Run) -> list[tuple[int, str, bytes]]:
    fields = ("picture", "picture__label", "likeness")
    lessons = run.version.lessons.filter(picture__label__in=CLASSES, likeness__isnull=False)
    reviewed = run.decisions.filter(picture__label__in=CLASSES).order_by("-usefulness")
    rows: list[Any] = [
        *lessons.values_list(*fields)[:LARGEST_ALBUM],
        *reviewed.values_list(*fields)[:LARGEST_ALBUM],
    ]
    return list({picture: (picture, label, bytes(bits)) for picture, label, bits in rows}.values())


def _neighbours(picture: Picture) -> list[dict[str, Any]]:
    """The frames on either side, which an import stores one after another."""
    if picture.recording_id is None or picture.offset_s is None:
        return []
    near = Picture.objects.filter(
        recording=picture.recording_id, pk__range=(picture.pk - NEIGHBOURS, picture.pk + NEIGHBOURS)
    )
    return [
        {"picture": pk, "after_s": round((offset_s or 0) - picture.offset_s)}
        for pk, offset_s in near.exclude(pk=picture.pk).values_list("pk", "offset_s")
    ]
