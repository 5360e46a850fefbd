"""Planning what the next version of a fire model will learn."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NoReturn

from django.db.models import Count, Q

from apps.datasets.models import CLASSES, AnnotationChange, AnnotationKind, Dataset, Picture
from apps.fire import services, training_samples
from apps.fire.notices import SAME_SCENE, count_of
from apps.fire.training_samples import LEARNT, Sample, Selection
from apps.registry.models import ModelVersion
from apps.registry.retraining import RetrainingPlan, Source, digest_of, require_offered
from apps.registry.services import training_set_of
from ml.errors import InputError
from ml.fire.data.examples import MIN_IMAGES
from ml.fire.recipe import FireRecipe
from ml.labels import Split

NOTHING = Selection(samples=[], leaks={}, released=[], automatic_sets=[])
REFIT_NAME = "refitted"
"""The name of the model that retraining the ready model makes."""
NO_LABELS_YET = (
    "There is nothing to learn from yet. Classify some images with the ready model, and label at "
    f"least {MIN_IMAGES} of them."
)


def plan_retraining(version: ModelVersion, chosen: Collection[int] | None) -> RetrainingPlan:
    offered = list(training_samples.other_sets(version))
    recipe = FireRecipe.from_json(version.settings)
    if chosen is None:
        chosen = training_samples.usual_other_sets(version)
    own = _most_labelled(offered, chosen) if version.is_ready else training_set_of(version)
    if own is None:
        return RetrainingPlan(sources=[], problem=NO_LABELS_YET, digest="", enqueue=_refuse)
    name = REFIT_NAME if version.is_ready else version.name
    offered = [dataset for dataset in offered if dataset != own]
    require_offered(chosen, [own.pk, *(dataset.pk for dataset in offered)])
    others = sorted(set(chosen) - {own.pk})
    try:
        for dataset in (own, *(each for each in offered if each.pk in others and each.test_only)):
            services.require_trainable(dataset)
        selection = training_samples.select_samples(own, others, name=name, recipe=recipe)
        problem = ""
    except InputError as error:
        selection, problem = NOTHING, str(error)

    learnt = version.training_samples.filter(split__in=LEARNT)
    known = set(learnt.values_list("picture", "label", "smoke"))
    redrawn = set() if recipe.method.uses_resnet else _redrawn_since(version)
    sources = []
    for dataset in (own, *offered):
        is_chosen = dataset == own or dataset.pk in others
        samples = [sample for sample in selection.samples if sample.dataset == dataset.pk]
        if samples:
            labels = [(s.picture, s.label, s.smoke) for s in samples if s.is_learnt]
        else:
            held = dataset.pictures.filter(training_samples.candidates(own, [dataset.pk]))
            rows = held.exclude(split=Split.TEST).values_list("pk", "label", "smoke")
            labels = [
                (pk, label, None if recipe.method.uses_resnet else smoke)
                for pk, label, smoke in rows
            ]
        counts = Counter(label for _, label, _ in labels)
        notes = [*_on_samples(samples, selection), *_on_other_labels(dataset, own)]
        sources.append(
            Source(
                dataset=dataset,
                chosen=is_chosen,
                required=dataset == own,
                labels={label.value: counts[label] for label in CLASSES},
                new=sum(each not in known or each[0] in redrawn for each in labels),
                notes=notes,
            )
        )
    return RetrainingPlan(
        sources=sources,
        notes=list(_on_the_whole(selection, version)),
        problem=problem,
        digest=digest_of([version.pk, selection.samples]),
        enqueue=lambda user: services.start_retraining(
            version, selection, dataset=own, name=name, user=user
        ),
    )


def _redrawn_since(version: ModelVersion) -> set[int]:
    """The ids of the pictures whose boxes a person has changed since the version was made."""
    changes = AnnotationChange.objects.filter(created_at__gt=version.created_at)
    return set(changes.pictures(AnnotationKind.BOXES))


def _most_labelled(offered: Sequence[Dataset], chosen: Collection[int]) -> Dataset | None:
    """The set that a refit of the ready model takes as its own. A chosen one is preferred."""
    return max(
        (dataset for dataset in offered if not dataset.test_only),
        key=lambda each: (each.pk in chosen, each.pictures.filter(label__in=CLASSES).count()),
        default=None,
    )


def _refuse(_: object) -> NoReturn:
    raise InputError(NO_LABELS_YET)


def _on_samples(samples: Sequence[Sample], selection: Selection) -> Iterator[str]:
    """Sentences on one set's labels that are held out or left out."""
    if not samples:
        return
    if smoke_only := sum(not sample.label for sample in samples):
        yield f"Learnt only for smoke, as they have no fire label: {count_of(smoke_only, 'image')}."
    smoke = Counter(sample.smoke for sample in samples if sample.is_learnt)
    if smoke[True] or smoke[False]:
        yield f"Smoke labels to learn: {smoke[True]:,} with smoke, and {smoke[False]:,} without."
    splits = Counter(sample.split for sample in samples)
    if tested := splits[Split.TEST]:
        yield f"Held out for testing: {count_of(tested, 'image')}."
        if samples[0].dataset not in selection.automatic_sets:
            yield (
                "The set came with its own test split, which does not grow. To enlarge it, add "
                "images in a folder named test."
            )
    if released := len({sample.picture for sample in samples} & set(selection.released)):
        yield (
            "The test split held a whole fixed camera, so that camera is split again by time, and "
            f"the test split loses {count_of(released, 'image')}."
        )
    if left_out := splits[""]:
        yield f"Left out as duplicates of test images: {count_of(left_out, 'image')}."


def _on_other_labels(dataset: Dataset, own: Dataset) -> Iterator[str]:
    """Sentences on one set's labels that no training considers."""
    if dataset.test_only:
        yield "It is kept for testing, so no model learns from it."
        return
    counts = Picture.objects.filter(dataset=dataset, label__in=CLASSES).aggregate(
        in_dispute=Count("pk", filter=Q(disputed=True)),
        imported=Count("pk", filter=Q(disputed=False, labelled_by=None)),
    )
    if count := counts["in_dispute"]:
        yield f"Left out until an engineer settles a conflict: {count_of(count, 'image')}."
    if dataset == own:
        yield "The model always learns from this set, which is its own."
    elif count := counts["imported"]:
        yield (
            f"Left out because their labels came from a folder or a table: "
            f"{count_of(count, 'image')}. To learn those, add the files to {own}."
        )


def _on_the_whole(selection: Selection, version: ModelVersion) -> Iterator[str]:
    refits = ModelVersion.objects.filter(kind=version.kind, name=REFIT_NAME)
    if version.is_ready and (latest := refits.order_by("number").last()):
        yield f"This starts afresh. To add to what {latest} has learnt, retrain that one instead."
    smoke = {sample.smoke for sample in selection.samples if sample.is_learnt}
    if True in smoke and False not in smoke:
        yield (
            "No image is labelled as having no smoke. The model learns smoke better if you also "
            "label ten or more clear pictures of the same scenes, with the K key."
        )
    if validation := sum(sample.split == Split.VALIDATION for sample in selection.samples):
        yield (
            f"The table includes the validation split of {count_of(validation, 'image')}, from "
            "which the model learns its thresholds."
        )
    if by_time := sum(s.by_time and s.split == Split.TEST for s in selection.samples):
        yield (
            "A fixed camera or a long video is split by time: its latest pictures of each class "
            f"are held out for testing ({by_time:,} in all). {SAME_SCENE}"
        )
