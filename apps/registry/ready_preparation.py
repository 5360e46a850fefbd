"""Downloading SigLIP, embedding the phrases, and saving the result as the ready model."""

from dataclasses import asdict

from apps.datasets.storage.staging import staged
from apps.jobs.attempt import Attempt
from apps.registry.checkpoints import checkpoint
from apps.registry.models import ModelKind, ModelVersion
from apps.registry.ready_model import READY, name_is_free, ready_saved, ready_version
from apps.registry.services import stage_version, store_bundle
from ml.fire.siglip.model import SiglipModel
from ml.progress import Report


def run(attempt: Attempt) -> None:
    version = get_or_prepare(attempt, attempt.report)
    with attempt.writing():
        ready_saved.send(ModelVersion, version=version)  # for a camera that was added meanwhile
        attempt.succeed(version, version=version.pk)


def get_or_prepare(attempt: Attempt, progress: Report) -> ModelVersion:
    if version := ready_version():
        return version
    model = SiglipModel.ready(checkpoint().feature_cache, progress)
    bundle, frozen = store_bundle(model.to_bundle())
    if version := ready_version():  # another job was quicker
        return version
    with staged(attempt) as stage:
        version = stage_version(
            stage,
            kind=ModelKind.FIRE,
            name=READY if name_is_free() else f"{READY} (built in)",
            bundle=bundle,
            frozen=frozen,
            data={"images": {}, "near_duplicates_of_training_images": {}},
            settings=asdict(model.recipe),
            metrics={},
            details={
                "thresholds": asdict(model.thresholds),
                "certificates": {},
                "pretrained": list(map(asdict, model.pretrained)),
            },
            job=attempt.job,
        )
        with stage.reveal():
            ready_saved.send(ModelVersion, version=version)
            return version
