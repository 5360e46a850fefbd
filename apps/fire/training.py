"""Training fire models, and storing them as versions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import compress
from typing import Any

from django.db.models import Q

from apps.core.batching import ids_in
from apps.datasets.models import Dataset, Picture, PictureLabel
from apps.datasets.storage.staging import staged
from apps.fire.models import Ablation, Run
from apps.fire.runs import decide, stage_run
from apps.fire.training_samples import (
    HELD_OUT,
    KEPT_FOR_TESTING,
    UNDISPUTED,
    reviewed_in_other_sets,
)
from apps.jobs.attempt import Attempt
from apps.registry.checkpoints import checkpoint
from apps.registry.comparisons import Comparison
from apps.registry.models import ModelKind, ModelVersion, TrainingSample
from apps.registry.services import load_bundle, stage_version, store_bundle
from ml.device import Compute
from ml.fire.data.examples import Example
from ml.fire.data.near_duplicates import has_near_duplicate
from ml.fire.data.splitting import split_examples
from ml.fire.evaluation.ablation import ablate
from ml.fire.evaluation.scoring import Evaluation
from ml.fire.model import FireModel
from ml.fire.recipe import FireRecipe
from ml.fire.training.fitting import Fitted, fit
from ml.labels import Split
from ml.progress import split_progress


def run_training(
    attempt: Attempt, *, dataset: int, name: str, recipe: dict[str, Any], parent: int | None
) -> None:
    settings, source = FireRecipe.from_json(recipe), Dataset.objects.get(pk=dataset)
    pictures = _own_pictures(source)
    examples = [picture.example for picture in pictures]
    earlier = ModelVersion.objects.get(pk=parent) if parent else None
    for picture in _reviewed_pictures(earlier) if earlier else []:
        pictures.append(picture)
        examples.append(replace(picture.example, split=Split.TRAIN))
    division = split_examples(examples, seed=settings.seed)
    placed = list(zip(pictures, division.splits, strict=True))
    training, validation, test = ([p for p, at in placed if at is split] for split in Split)

    fitting, testing = split_progress(attempt.report, [8 * len(training), len(test)])
    fitted = fit(
        [picture.example for picture in training],
        [picture.example for picture in validation],
        settings,
        checkpoint=checkpoint(),
        progress=fitting,
    )
    decisions = decide(fitted.model, test, [picture.fingerprint for picture in training], testing)
    scores = Evaluation(
        decisions, [picture.label == PictureLabel.FIRE for picture in test]
    ).summary()
    counts = {split: Counter(p.label for p, at in placed if at is split) for split in Split}
    leaks = Counter(
        at for at, leaked in zip(division.splits, division.leaked, strict=True) if leaked
    )
    samples = [_training_sample(picture, at, fitted) for picture, at in placed]
    bundle, frozen = store_bundle(fitted.model.to_bundle())
    with staged(attempt) as stage:
        version = stage_version(
            stage,
            kind=ModelKind.FIRE,
            name=name,
            bundle=bundle,
            frozen=frozen,
            dataset=source,
            data={"images": counts, "near_duplicates_of_training_images": leaks},
            settings=asdict(settings),
            metrics={"scored_on": "test", **scores},
            details={
                "thresholds": asdict(fitted.model.calibration.thresholds),
                "certificates": {
                    label: asdict(each) for label, each in fitted.error_bounds.items()
                },
                "precision": fitted.model.precision,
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
        run = Run(version=version, dataset=source, job=attempt.job, test_only=True)
        stage_run(stage, run, decisions)
        newly_tested = ids_in(picture.pk for picture in test if picture.split != Split.TEST)
        with stage.reveal():
            # The test split is fixed from now on, so that no later version learns from it.
            Picture.objects.filter(newly_tested).update(split=Split.TEST)
            page = Comparison.from_query(version, {}) if earlier else run
            attempt.succeed(page, version=version.pk, run=run.pk)


def _own_pictures(dataset: Dataset) -> list[Picture]:
    pictures = list(UNDISPUTED.filter(dataset=dataset).select_related("stored", "recording"))
    free = set(_without_near_duplicates_of(KEPT_FOR_TESTING, pictures))
    return [picture for picture in pictures if picture in free or picture.split == Split.TEST]


def _reviewed_pictures(version: ModelVersion) -> list[Picture]:
    pictures = reviewed_in_other_sets(version).select_related("stored", "recording")
    return _without_near_duplicates_of(HELD_OUT, list(pictures))


def _without_near_duplicates_of(held_out: Q, pictures: Sequence[Picture]) -> list[Picture]:
    """Remove near-duplicates of any set's held-out pictures, and frames from the same videos."""
    tested = Picture.objects.filter(held_out)
    videos = set(tested.exclude(recording=None).values_list("recording__stored", flat=True))
    near = has_near_duplicate(
        [p.fingerprint for p in pictures], list(tested.values_list("fingerprint", flat=True))
    )
    return [
        p
        for p in compress(pictures, ~near)
        if not (p.recording and p.recording.stored_id in videos)
    ]


def _training_sample(picture: Picture, split: Split, fitted: Fitted) -> TrainingSample:
    stats = fitted.example_stats.get(picture.example)
    return TrainingSample(
        picture=picture,
        sha256=picture.stored_id,
        fingerprint=picture.fingerprint,
        split=split,
        label=picture.label,
        **stats._asdict() if stats else {},
    )


def run_ablation(attempt: Attempt, *, version: int) -> None:
    row = ModelVersion.objects.get(pk=version)

    def examples(split: Split) -> list[Example]:
        samples = row.training_samples.filter(split=split).select_related("picture__stored")
        return [
            replace(each.picture.example, is_fire=each.label == PictureLabel.FIRE)
            for each in samples
            if each.picture
        ]

    model = FireModel.from_bundle(load_bundle(row))
    results = ablate(
        model, examples(Split.TRAIN), examples(Split.TEST), checkpoint(), attempt.report
    )
    with attempt.writing():
        ablation = Ablation.objects.create(version=row, job=attempt.job, results=results)
        attempt.succeed(ablation, ablation=ablation.pk)
