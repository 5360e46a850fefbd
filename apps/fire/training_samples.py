"""Which pictures a training may learn from, and which are held out for testing."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from apps.core.batching import ids_in
from apps.datasets.models import CLASSES, AnnotationChange, AnnotationKind, Dataset, Picture
from apps.datasets.selectors import image_records
from apps.fire.models import ModelDataset
from apps.registry.models import ModelVersion, TrainingSample
from ml.errors import InputError
from ml.fire.data.examples import ImageRecord
from ml.fire.data.fixed_cameras import MIN_PICTURES
from ml.fire.data.splitting import SplitContext, split_examples
from ml.fire.recipe import FireRecipe
from ml.labels import Label, Split

KEPT_FOR_TESTING = Q(dataset__test_only=True)
HELD_OUT = Q(split=Split.TEST) | KEPT_FOR_TESTING
UNDISPUTED = Q(label__in=CLASSES, disputed=False)
SMOKE_ONLY = Q(label="", smoke__isnull=False, disputed=False)
BY_A_PERSON = Q(labelled_by__isnull=False)
LEARNT = (Split.TRAIN, Split.VALIDATION)


class Sample(NamedTuple):
    picture: int
    dataset: int
    label: str
    """Empty if it has only a smoke label."""
    split: str
    """Empty if it is left out, because it duplicates an image that is held out."""
    by_time: bool
    """Whether it is from a fixed camera or a long video, and was placed by its time."""
    smoke: bool | None = None

    @property
    def is_learnt(self) -> bool:
        return self.split in LEARNT


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What a training does with each label of its sets."""

    samples: list[Sample]
    leaks: dict[str, int]
    """By split: how many of its images are near-duplicates of training images."""
    released: list[int]
    """The ids of the pictures that leave the test split, because it held their whole camera."""
    automatic_sets: list[int]
    """The ids of the sets whose test split is not the user's."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return replace(cls(**data), samples=[Sample(*row) for row in data["samples"]])

    def count_by_time(self, dataset: int) -> int:
        """How many of a set's test images are the latest pictures of a fixed camera."""
        return sum(s.by_time for s in self.samples if (s.dataset, s.split) == (dataset, Split.TEST))


def other_sets(version: ModelVersion) -> QuerySet[Dataset]:
    """The sets besides its own that any version of this model has classified, and have labels."""
    classified = ModelDataset.objects.filter(model__in=_related_names(version)).values("dataset")
    labelled = Picture.objects.filter(Q(label__in=CLASSES) | SMOKE_ONLY, dataset=OuterRef("pk"))
    sets = Dataset.objects.filter(Exists(labelled), pk__in=classified)
    return sets.exclude(pk=version.dataset_id or 0).order_by("pk")


def _related_names(version: ModelVersion) -> set[str]:
    """The ready model and its refits have different names, but count as one model."""
    retrained = ModelVersion.objects.filter(kind=version.kind, parent__isnull=False)
    pairs = retrained.order_by().values_list("name", "parent__name").distinct()
    return {version.name}.union(*(pair for pair in pairs if version.name in pair))


def usual_other_sets(version: ModelVersion) -> list[int]:
    """The ids of those that a retraining learns from, unless the user chooses otherwise."""
    by_people = (UNDISPUTED & BY_A_PERSON) | (SMOKE_ONLY & _smoke_by_a_person())
    reviewed = Picture.objects.filter(by_people, dataset=OuterRef("pk"))
    usual = other_sets(version).filter(Exists(reviewed), test_only=False)
    return list(usual.values_list("pk", flat=True))


def candidates(own: Dataset, others: Collection[int]) -> Q:
    """The labels that a training considers: all in its own set, and people's in the others."""
    return UNDISPUTED & (Q(dataset=own) | (Q(dataset__in=others) & BY_A_PERSON))


def select_samples(
    own: Dataset, others: Collection[int], *, name: str, recipe: FireRecipe
) -> Selection:
    """Divide today's labels for the next version of the model `name`. It changes nothing."""
    considered, sets = candidates(own, others), [own.pk, *others]
    found = image_records(Picture.objects.filter(considered))
    records = dict(sorted(found.items(), key=lambda item: item[1].image_set != own.pk))
    rest = Picture.objects.exclude(considered)
    automatic = Dataset.objects.filter(pk__in=sets, automatic_split=True)
    context = SplitContext(
        own_set=own.pk,
        automatic_sets=set(automatic.values_list("pk", flat=True)),
        learnt=_learnt_pictures(own, name),
        kept_for_testing=_records(Picture.objects.filter(KEPT_FOR_TESTING)),
        tested_elsewhere=_records(rest.filter(split=Split.TEST)) if others else [],
        unlabelled=[each for pk in sets for each in _records(rest & _in_large_groups(pk))],
        both_classes=recipe.method.uses_resnet,
    )
    division = split_examples(list(records.values()), seed=recipe.seed, context=context)
    knows_smoke = not recipe.method.uses_resnet
    samples = [
        Sample(
            pk,
            record.image_set,
            Label.of(record.is_fire),
            split or "",
            by_time,
            record.smoke if knows_smoke else None,
        )
        for (pk, record), split, by_time in zip(
            records.items(), division.splits, division.by_time.tolist(), strict=True
        )
    ]
    tested = {sample.dataset for sample in samples if sample.split == Split.TEST}
    if own.pk not in tested:
        raise InputError(f"{own} has no labelled image to test the model on. Label some first.")
    was_tested = {pk for pk, record in records.items() if record.split == Split.TEST}
    given = {records[pk].image_set for pk in was_tested} - set(context.automatic_sets)
    return Selection(
        samples=samples + (_smoke_only(own, others, samples) if knows_smoke else []),
        leaks=Counter(
            s.split for s, leaked in zip(samples, division.leaked, strict=True) if leaked
        ),
        released=[s.picture for s in samples if s.picture in was_tested and s.split != Split.TEST],
        automatic_sets=sorted(tested - given),
    )


def _smoke_only(own: Dataset, others: Collection[int], samples: list[Sample]) -> list[Sample]:
    """Images with no fire label are in no class's split. They are learnt unless like a test one."""
    tested = Picture.objects.filter(
        HELD_OUT | ids_in(sample.picture for sample in samples if sample.split == Split.TEST)
    )
    wanted = Q(dataset=own) | (Q(dataset__in=others) & _smoke_by_a_person())
    rows = (
        Picture.objects.filter(SMOKE_ONLY, wanted)
        .exclude(stored__in=tested.values("stored"))
        .exclude(Exists(tested.filter(dataset=OuterRef("dataset"), group=OuterRef("group"))))
        .values_list("pk", "dataset", "smoke")
    )
    return [Sample(pk, dataset, "", Split.TRAIN, False, smoke) for pk, dataset, smoke in rows]


def _smoke_by_a_person() -> Q:
    return Q(pk__in=AnnotationChange.objects.pictures(AnnotationKind.SMOKE))


def _records(pictures: QuerySet[Picture]) -> list[ImageRecord]:
    return list(image_records(pictures).values())


def _in_large_groups(dataset: int) -> QuerySet[Picture]:
    pictures = Picture.objects.filter(dataset=dataset)
    groups = pictures.values("group").annotate(size=Count("pk")).filter(size__gte=MIN_PICTURES)
    return pictures.filter(group__in=groups.values("group"))


def _learnt_pictures(own: Dataset, name: str) -> dict[str, int]:
    """Fingerprints by content. A set's first split does not depend on what other models learnt."""
    versions = ModelVersion.objects.all()
    if not own.pictures.filter(split=Split.TEST).exists():
        versions = versions.filter(name=name)
    samples = TrainingSample.objects.filter(version__in=versions, split__in=LEARNT)
    return dict(samples.order_by().values_list("sha256", "fingerprint").distinct())


def sample_records(version: ModelVersion) -> list[ImageRecord]:
    """A version's samples, each with its split in that training."""
    rows = version.training_samples.values_list(
        "sha256",
        "fingerprint",
        "split",
        "picture__recording",
        "picture__dataset",
        "picture__taken_at",
    )
    return [
        ImageRecord(
            key=key,
            fingerprint=fingerprint,
            split=Split(split),
            video=str(recording or ""),
            camera=str(dataset) if taken_at else "",
        )
        for key, fingerprint, split, recording, dataset, taken_at in rows.iterator()
    ]


def learnt_from(version: int, dataset: int) -> bool:
    samples = TrainingSample.objects.filter(version=version, split=Split.TRAIN)
    return samples.filter(picture__dataset=dataset).exists()


def own_test_samples(version: ModelVersion) -> QuerySet[TrainingSample]:
    """The samples that the version's scores at training were counted over."""
    return version.training_samples.filter(split=Split.TEST, picture__dataset=version.dataset)


def samples_by_source(version: ModelVersion) -> list[dict[str, Any]]:
    """For each set, its own first: the labels that the version learnt, and was tested on."""
    counts = {label: Count("pk", filter=Q(label=label, split__in=LEARNT)) for label in Label}
    rows = (
        version.training_samples.filter(picture__isnull=False)
        .values(dataset=F("picture__dataset"), name=F("picture__dataset__name"))
        .annotate(**counts, tested=Count("pk", filter=Q(split=Split.TEST)))
        .order_by("dataset")
    )
    return sorted(map(dict, rows), key=lambda row: row["dataset"] != version.dataset_id)


def likely_wrong(version: ModelVersion) -> QuerySet[TrainingSample]:
    """Samples whose label is probably wrong and is still uncorrected, the likeliest first."""
    doubted = version.training_samples.filter(p_wrong_label__gt=0.5, picture__label=F("label"))
    return doubted.select_related("picture").order_by("-p_wrong_label")
