"""What a retraining learns from, beyond its own image set."""

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from apps.datasets.models import CLASSES, Dataset, Picture
from apps.registry.models import Lesson, ModelVersion
from ml.fire.examples import Split

HELD_OUT = Q(split=Split.TEST) | Q(dataset__test_only=True)


def reviewed_elsewhere(version: ModelVersion) -> QuerySet[Picture]:
    """Images that people labelled in the other sets that this model, in any version, has met."""
    labelled = _met(version).filter(label__in=CLASSES, labelled_by__isnull=False, disputed=False)
    return labelled.exclude(HELD_OUT).exclude(dataset=version.dataset_id or 0)


def held_out(version: ModelVersion) -> QuerySet[Picture]:
    """The images that neither they nor their near-duplicates may be learnt."""
    return _met(version).filter(HELD_OUT)


def new_labels(version: ModelVersion) -> list[tuple[str, int]]:
    """For each set, how many labels a retraining would learn that this version did not."""
    own = Picture.objects.filter(dataset=version.dataset_id or 0, label__in=CLASSES)
    known = version.lessons.filter(picture=OuterRef("pk"), label=OuterRef("label"))
    return [
        row
        for pictures in (own.exclude(HELD_OUT), reviewed_elsewhere(version))
        for row in pictures.exclude(Exists(known))
        .values_list("dataset__name")
        .annotate(count=Count("pk"))
        .order_by()
    ]


def likely_wrong(version: ModelVersion) -> QuerySet[Lesson]:
    """The most doubtful first. One that has been corrected since leaves the list."""
    doubted = version.lessons.filter(doubt__gt=0.5, picture__label=F("label"))
    return doubted.select_related("picture").order_by("-doubt")


def _met(version: ModelVersion) -> QuerySet[Picture]:
    sets = Dataset.objects.filter(fire_runs__version__name=version.name).values("pk")
    learnt = version.lessons.exclude(picture__labelled_by=None).values("picture__dataset")
    return Picture.objects.filter(
        dataset__in=Dataset.objects.filter(Q(pk__in=sets) | Q(pk__in=learnt))
    )
