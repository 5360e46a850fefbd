"""Which pictures a training may learn from, and which are held out for testing."""

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from apps.datasets.models import CLASSES, Picture
from apps.fire.models import ModelDataset
from apps.registry.models import ModelVersion, TrainingSample
from ml.labels import Split

KEPT_FOR_TESTING = Q(dataset__test_only=True)
HELD_OUT = Q(split=Split.TEST) | KEPT_FOR_TESTING
UNDISPUTED = Picture.objects.filter(label__in=CLASSES, disputed=False)


def reviewed_in_other_sets(version: ModelVersion) -> QuerySet[Picture]:
    """Images that people labelled in other sets that any version of this model has classified."""
    classified = ModelDataset.objects.filter(model=version.name).exclude(
        dataset=version.dataset_id or 0
    )
    return UNDISPUTED.filter(
        dataset__in=classified.values("dataset"), labelled_by__isnull=False
    ).exclude(HELD_OUT)


def new_labels(version: ModelVersion) -> list[tuple[str, int]]:
    """For each set, how many labels a retraining would learn that this version did not."""
    own = UNDISPUTED.filter(dataset=version.dataset_id or 0).exclude(HELD_OUT)
    known = version.training_samples.filter(picture=OuterRef("pk"), label=OuterRef("label"))
    return [
        row
        for pictures in (own, reviewed_in_other_sets(version))
        for row in pictures.exclude(Exists(known))
        .values_list("dataset__name")
        .annotate(count=Count("pk"))
        .order_by()
    ]


def likely_wrong(version: ModelVersion) -> QuerySet[TrainingSample]:
    """Samples whose label is probably wrong and is still uncorrected, the likeliest first."""
    doubted = version.training_samples.filter(p_wrong_label__gt=0.5, picture__label=F("label"))
    return doubted.select_related("picture").order_by("-p_wrong_label")
