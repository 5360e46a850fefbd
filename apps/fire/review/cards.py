"""A card holds all that the review page shows of an image, so the next one shows at once."""

from collections.abc import Sequence
from typing import Any

from django.db.models import prefetch_related_objects

from apps.datasets.models import CLASSES, Picture
from apps.fire.models import Decision, Run
from ml.fire.inference.embedding_hash import HammingIndex

SIMILAR = 6
NEIGHBOURS = 2
MAX_INDEXED = 3000
"""Similar images are sought among this many training samples, and as many reviewed images."""


class LabelledImages:
    """The labelled images that one run's version has hashed. Another's hashes would not compare."""

    def __init__(self, run: Run) -> None:
        fields = ("picture", "picture__label", "embedding_hash")
        samples = run.version.training_samples.filter(
            picture__label__in=CLASSES, embedding_hash__isnull=False
        )
        reviewed = run.decisions.filter(picture__label__in=CLASSES).order_by("-review_priority")
        rows: list[Any] = [
            *samples.values_list(*fields)[:MAX_INDEXED],
            *reviewed.values_list(*fields)[:MAX_INDEXED],
        ]
        hashes = {(picture, label): bytes(bits) for picture, label, bits in rows}
        self._images = [{"picture": picture, "label": label} for picture, label in hashes]
        self._index = HammingIndex(list(hashes.values()))

    def similar_to(self, decision: Decision) -> list[dict[str, Any]]:
        places = self._index.nearest(bytes(decision.embedding_hash), SIMILAR)
        return [self._images[place] for place in places]


def cards(claims: Sequence[tuple[Decision, list[int]]]) -> list[dict[str, Any]]:
    runs = Run.objects.listed().filter(pk__in={decision.run_id for decision, _ in claims})
    methods = {run.pk: run.method for run in runs}
    labelled = {run.pk: LabelledImages(run) for run in runs}
    prefetch_related_objects([decision.picture for decision, _ in claims], "boxes")
    return [
        {
            "picture": decision.picture_id,
            "name": str(decision.picture),
            "page": decision.get_absolute_url(),
            "label": decision.label,
            "reason": decision.reason,
            "audit": decision.audit,
            "chances": {"Whole model": decision.p_fire}
            | decision.chances(methods[decision.run_id]),
            "heat": list(bytes(decision.heat)),
            "smoke": decision.smoke,
            "p_smoke": decision.p_smoke,
            "boxes": decision.boxes,
            "given_smoke": decision.picture.smoke,
            "given_boxes": decision.picture.boxes_as_json(),
            "near_duplicates": near_duplicates,
            "similar": labelled[decision.run_id].similar_to(decision),
            "neighbours": _neighbours(decision.picture),
        }
        for decision, near_duplicates in claims
        if decision.run_id in labelled  # unless the run has just been deleted
    ]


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
