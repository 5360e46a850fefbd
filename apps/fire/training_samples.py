"""Which pictures a training learns from, and which it must never."""

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from apps.datasets.models import CLASSES, Picture
from apps.fire.models import ModelDataset
from apps.registry.models import ModelVersion, TrainingSample
from ml.labels import Split

KEPT_FOR_TESTING = Q(dataset__test_only=True)
HELD_OUT = Q(split=Split.TEST) | KEPT_FOR_TESTING
SETTLED = Picture.objects.filter(label__in=CLASSES, disputed=False)


def reviewed_elsewhere(version: ModelVersion) -> QuerySet[Picture]:
    """Images that people labelled in the other sets that this model, in any version, has met."""
    met = ModelDataset.objects.filter(model=version.name).exclude(dataset=version.dataset_id or 0)
    return SETTLED.filter(dataset__in=met.values("dataset"), labelled_by__isnull=False).exclude(
        HELD_OUT
    )


def new_labels(version: ModelVersion) -> list[tuple[str, int]]:
    """For each set, how many labels a retraining would learn that this version did not."""
    own = SETTLED.filter(dataset=version.dataset_id or 0).exclude(HELD_OUT)
    known = version.training_samples.filter(picture=OuterRef("pk"), label=OuterRef("label"))
    return [
        row
        for pictures in (own, reviewed_elsewhere(version))
        for row in pictures.exclude(Exists(known))
        .values_list("dataset__name")
        .annotate(count=Count("pk"))
        .order_by()
    ]


def likely_wrong(version: ModelVersion) -> QuerySet[TrainingSample]:
    """The most doubtful first. One that has been corrected since leaves the list."""
    doubted = version.training_samples.filter(p_wrong_label__gt=0.5, picture__label=F("label"))
    return doubted.select_related("picture").order_by("-p_wrong_label")
