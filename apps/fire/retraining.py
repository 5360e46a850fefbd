"""Planning what the next version of a fire model will learn."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from django.db.models import Count, Q

from apps.datasets.models import CLASSES, Dataset, Picture
from apps.fire import services, training_samples
from apps.fire.notices import SAME_SCENE, count_of
from apps.fire.training_samples import LEARNT, Sample, Selection
from apps.registry.models import ModelVersion
from apps.registry.retraining import RetrainingPlan, Source, digest_of, require_offered
from apps.registry.services import training_set_of
from ml.errors import InputError
from ml.fire.recipe import FireRecipe
from ml.labels import Split

NOTHING = Selection(samples=[], leaks={}, released=[], automatic_sets=[])


def plan_retraining(version: ModelVersion, chosen: Collection[int] | None) -> RetrainingPlan:
    own, offered = training_set_of(version), list(training_samples.other_sets(version))
    if chosen is None:
        chosen = training_samples.usual_other_sets(version)
    require_offered(chosen, [own.pk, *(dataset.pk for dataset in offered)])
    others, seed = sorted(set(chosen) - {own.pk}), FireRecipe.from_json(version.settings).seed
    try:
        for dataset in (own, *(each for each in offered if each.pk in others and each.test_only)):
            services.require_trainable(dataset)
        selection = training_samples.select_samples(own, others, name=version.name, seed=seed)
        problem = ""
    except InputError as error:
        selection, problem = NOTHING, str(error)

    known = set(version.training_samples.filter(split__in=LEARNT).values_list("picture", "label"))
    sources = []
    for dataset in (own, *offered):
        is_chosen = dataset == own or dataset.pk in others
        samples = [sample for sample in selection.samples if sample.dataset == dataset.pk]
        if samples:
            labels = [(sample.picture, sample.label) for sample in samples if sample.is_learnt]
        else:
            held = dataset.pictures.filter(training_samples.candidates(own, [dataset.pk]))
            labels = list(held.exclude(split=Split.TEST).values_list("pk", "label"))
        counts = Counter(label for _, label in labels)
        notes = [*_on_samples(samples, selection), *_on_other_labels(dataset, own)]
        sources.append(
            Source(
                dataset=dataset,
                chosen=is_chosen,
                required=dataset == own,
                labels={label.value: counts[label] for label in CLASSES},
                new=len(set(labels) - known),
                notes=notes,
            )
        )
    return RetrainingPlan(
        sources=sources,
        notes=list(_on_the_whole(selection)),
        problem=problem,
        digest=digest_of([version.pk, selection.samples]),
        enqueue=lambda user: services.start_retraining(version, selection, user=user),
    )


def _on_samples(samples: Sequence[Sample], selection: Selection) -> Iterator[str]:
    """Sentences on one set's labels that are held out or left out."""
    if not samples:
        return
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


def _on_the_whole(selection: Selection) -> Iterator[str]:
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
