"""Training fire models, and storing them as versions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from django.db.models import QuerySet

from apps.core.batching import ids_in
from apps.datasets.models import Box, Dataset, Picture, PictureLabel
from apps.datasets.storage.staging import staged
from apps.fire.models import Ablation, Decision, ModelDataset, PlannedSamples, Run
from apps.fire.runs import decide, decide_with, stage_run
from apps.fire.training_samples import (
    HELD_OUT,
    Selection,
    own_test_samples,
    select_samples,
    usual_other_sets,
)
from apps.jobs.attempt import Attempt
from apps.registry.checkpoints import checkpoint
from apps.registry.comparisons import Comparison
from apps.registry.models import ModelKind, ModelVersion, TrainingSample
from apps.registry.services import load_bundle, stage_version, store_bundle
from ml.device import Compute
from ml.errors import InputError
from ml.fire.data.examples import Example
from ml.fire.evaluation.ablation import ablate
from ml.fire.evaluation.scoring import Evaluation
from ml.fire.inference.zones import WatchedArea
from ml.fire.methods import FireModel, fit
from ml.fire.model import ResNetModel
from ml.fire.recipe import FireRecipe
from ml.fire.training.outcome import ExampleStats
from ml.labels import Hazard, Split
from ml.metrics import confusion
from ml.progress import split_progress
from ml.readers.boxes import EDGES, Edges


def run_training(
    attempt: Attempt,
    *,
    dataset: int,
    name: str,
    recipe: dict[str, Any],
    parent: int | None,
    datasets: Sequence[int] = (),
) -> None:
    """`datasets` only keeps the other sets from being deleted. The job's samples name them too."""
    settings, source = FireRecipe.from_json(recipe), Dataset.objects.get(pk=dataset)
    earlier = ModelVersion.objects.get(pk=parent) if parent else None
    planned = PlannedSamples.objects.filter(job=attempt.job)
    if plan := planned.first():
        selection = Selection.from_json(plan.selection)
    else:
        others = usual_other_sets(earlier) if earlier else []
        selection = select_samples(source, others, name=name, recipe=settings)
    pictures = _pictures_of(selection)
    training, validation, test = ([p for p in pictures if p.split == split] for split in Split)
    test_sets = defaultdict(list)
    for picture in test:
        test_sets[picture.dataset_id].append(picture)
    rivals = _rivals_to_test(earlier, test_sets) if earlier else []

    fitting, *testing = split_progress(
        attempt.report,
        [
            8 * len(training),
            *(len(test_sets[pk]) for pk in [*test_sets, *(pk for _, pk in rivals)]),
        ],
    )
    examples = _examples_of([*training, *validation])
    fitted = fit(
        [examples[picture.pk] for picture in training],
        [examples[picture.pk] for picture in validation],
        settings,
        checkpoint=checkpoint(),
        progress=fitting,
    )
    records = [picture.record for picture in pictures]
    decisions = {
        pk: decide(fitted.model, of, records, testing.pop(0)) for pk, of in test_sets.items()
    }
    rival_decisions = [decide_with(rival, test_sets[pk], testing.pop(0)) for rival, pk in rivals]
    scores = Evaluation(
        decisions[dataset], [picture.label == PictureLabel.FIRE for picture in test_sets[dataset]]
    ).summary()
    counts = {
        split: Counter(p.label for p in pictures if p.split == split and p.label) for split in Split
    }
    stats = {pk: fitted.example_stats.get(example) for pk, example in examples.items()}
    samples = [_training_sample(picture, stats.get(picture.pk)) for picture in pictures]
    bundle, frozen = store_bundle(fitted.model.to_bundle())
    with staged(attempt) as stage:
        version = stage_version(
            stage,
            kind=ModelKind.FIRE,
            name=name,
            bundle=bundle,
            frozen=frozen,
            dataset=source,
            data={
                "images": counts,
                "near_duplicates_of_training_images": selection.leaks,
                "test_images_split_by_time": selection.count_by_time(dataset),
            },
            settings=asdict(settings),
            metrics={"scored_on": "test", **scores, **_smoke_metrics(decisions[dataset])},
            details={
                "thresholds": asdict(fitted.model.thresholds),
                "certificates": {
                    label: asdict(each) for label, each in fitted.error_bounds.items()
                },
                **_method_details(fitted.model),
                "agreements": {
                    precision: asdict(each) | {"passed": each.passed}
                    for precision, each in fitted.agreements.items()
                },
                "pretrained": list(map(asdict, fitted.model.pretrained)),
                "compute": str(Compute.detect()),
            },
            samples=samples,
            parent=earlier,
            job=attempt.job,
        )
        made = {(version, pk): rows for pk, rows in decisions.items()}
        made |= zip(rivals, rival_decisions, strict=True)
        runs = {
            (by, pk): stage_run(
                stage, Run(version=by, dataset_id=pk, job=attempt.job, test_only=True), rows
            )
            for (by, pk), rows in made.items()
        }
        with stage.reveal():
            _save_test_split(selection)
            planned.delete()
            for pk in {picture.dataset_id for picture in pictures}:
                ModelDataset.objects.get_or_create(model=name, dataset_id=pk)
            run = runs[version, dataset]
            page = Comparison.from_query(version, {}) if earlier else run
            attempt.succeed(page, version=version.pk, run=run.pk)


def _pictures_of(selection: Selection) -> list[Picture]:
    """The selected pictures, each with the label and the split that it was selected with."""
    samples = [sample for sample in selection.samples if sample.split]
    selected = Picture.objects.filter(ids_in(sample.picture for sample in samples))
    pictures = {picture.pk: picture for picture in selected.select_related("stored")}
    held_out = set(selected.filter(HELD_OUT).values_list("pk", flat=True)) - {*selection.released}
    if len(pictures) < len(samples) or any(s.is_learnt and s.picture in held_out for s in samples):
        raise InputError(
            "Some of the images that this training was to learn from have since been deleted, or "
            "held out for testing. Open the version, and press Retrain again."
        )
    for sample in samples:
        picture = pictures[sample.picture]
        picture.label, picture.smoke, picture.split = sample.label, sample.smoke, sample.split
    return [pictures[sample.picture] for sample in samples]


def _examples_of(pictures: Sequence[Picture]) -> dict[int, Example]:
    """By picture id, each with its boxes."""
    boxes = defaultdict(list)
    rows = Box.objects.filter(picture__dataset__in={picture.dataset_id for picture in pictures})
    for pk, label, *edges in rows.values_list("picture", "label", *EDGES):
        boxes[pk].append((Hazard(label), Edges(*edges)))
    return {picture.pk: _example_of(picture, boxes[picture.pk]) for picture in pictures}


def _example_of(picture: Picture, boxes: list[tuple[Hazard, Edges]]) -> Example:
    area = WatchedArea.from_json(picture.watched_area) if picture.watched_area else WatchedArea()
    return replace(
        picture.example,
        boxes=tuple(boxes),
        reviewed=bool(picture.labelled_by_id) or not picture.label,
        smoke_only=not picture.label,
        zones=area.zones,
        masks=area.masks,
    )


def _smoke_metrics(decisions: Sequence[Decision]) -> dict[str, Any]:
    pairs = [(each.picture.smoke, each.smoke) for each in decisions]
    if not (known := [pair for pair in pairs if None not in pair]):
        return {}
    given, said = np.array(known).T
    return {"smoke": confusion(~given, ~said, classes=2)}


def _method_details(model: FireModel) -> dict[str, Any]:
    if isinstance(model, ResNetModel):
        return {"precision": model.precision}
    return {"boxes_learnt": list(model.probes)}


def _rivals_to_test(
    earlier: ModelVersion, test_sets: dict[int, list[Picture]]
) -> list[tuple[ModelVersion, int]]:
    """The version that the new one will be compared with, and each set where it lacks results."""
    rival = Comparison.from_query(earlier, {}).production or earlier
    unseen = Decision.objects.filter(trained_on=False)

    def is_tested(dataset: int) -> bool:
        run = Run.objects.filter(version=rival, dataset=dataset).first()
        decided = set(unseen.filter(run=run).values_list("picture", flat=True))
        return all(picture.pk in decided for picture in test_sets[dataset])

    return [(rival, dataset) for dataset in test_sets if not is_tested(dataset)]


def _save_test_split(selection: Selection) -> None:
    """From now on no version learns from the test images, and later ones are tested on them."""
    tested = {sample.picture for sample in selection.samples if sample.split == Split.TEST}
    Picture.objects.filter(ids_in(selection.released)).update(split="")
    Picture.objects.filter(ids_in(tested)).exclude(split=Split.TEST).update(split=Split.TEST)
    Dataset.objects.filter(pk__in=selection.automatic_sets).update(automatic_split=True)


def _training_sample(picture: Picture, stats: ExampleStats | None) -> TrainingSample:
    return TrainingSample(
        picture=picture,
        sha256=picture.stored_id,
        fingerprint=picture.fingerprint,
        split=picture.split,
        label=picture.label,
        smoke=picture.smoke,
        **stats._asdict() if stats else {},
    )


def run_ablation(attempt: Attempt, *, version: int) -> None:
    row = ModelVersion.objects.get(pk=version)

    def examples(samples: QuerySet[TrainingSample]) -> list[Example]:
        return [
            replace(each.picture.example, is_fire=each.label == PictureLabel.FIRE)
            for each in samples.select_related("picture__stored")
            if each.picture
        ]

    training = examples(row.training_samples.filter(split=Split.TRAIN))
    test = examples(own_test_samples(row))
    model = ResNetModel.from_bundle(load_bundle(row))
    results = ablate(model, training, test, checkpoint(), attempt.report)
    with attempt.writing():
        ablation = Ablation.objects.create(version=row, job=attempt.job, results=results)
        attempt.succeed(ablation, ablation=ablation.pk)
