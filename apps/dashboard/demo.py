"""The demo's job. It takes the same steps as an upload, a training and a classification."""

import tempfile
from pathlib import Path

from django.conf import settings
from django.db.models import Q

from apps.accounts.models import User
from apps.burner.campaigns import Campaign
from apps.burner.runs import Timeline
from apps.burner.services import training_data
from apps.burner.training import train
from apps.dashboard.services import DEMO_BURNER
from apps.datasets.importing.job import import_uploads
from apps.datasets.models import Dataset, Recording
from apps.datasets.storage.staging import staged
from apps.datasets.uploads.receiving import add_sources
from apps.jobs.attempt import Attempt
from apps.monitoring.models import IN_USE, Camera
from apps.monitoring.services import save_camera
from apps.registry.models import ModelVersion
from apps.registry.promotion import put_in_production
from ml.burner.recipe import BurnerRecipe
from ml.burner.simulation import campaign
from ml.progress import Report, split_progress
from ml.readers.sources import walk
from ml.schedule import Preset

DEMO_CAMERA = "Demo camera"


def run_demo(attempt: Attempt, *, dataset: int, test_dataset: int) -> None:
    first, training, second, classifying = split_progress(attempt.report, [18, 60, 10, 5])
    recipe = BurnerRecipe(preset=Preset.QUICK)
    day = _simulate(attempt, dataset, campaign.TRAINING_DAY, first)
    trained = train(training_data([day.dataset], recipe), recipe, training)
    unseen = _simulate(attempt, test_dataset, campaign.OTHER_DAY, second)
    timeline = Timeline(trained.model, unseen, classifying)
    with staged(attempt) as stage:
        version = trained.stage(stage, DEMO_BURNER, attempt.job).version
        run = timeline.stage(stage, version, attempt.job)
        with stage.reveal():
            _replay(version, unseen.recordings[0], attempt.job.created_by)
            attempt.succeed(run, version=version.pk, run=run.pk)


def _replay(version: ModelVersion, recording: Recording, user: User | None) -> None:
    """Replay the test day as a live camera, unless the demo's burner already has a camera."""
    if Camera.objects.filter(IN_USE, Q(burner=version.burner) | Q(name=DEMO_CAMERA)).exists():
        return
    alias = put_in_production(version, alias=DEMO_BURNER, user=user)
    camera = Camera(name=DEMO_CAMERA, burner=version.burner, replay=recording, alias=alias)
    save_camera(camera, user=user)


def _simulate(attempt: Attempt, pk: int, day: campaign.Campaign, progress: Report) -> Campaign:
    dataset = Dataset.objects.get(pk=pk)
    rendering, copying, importing = split_progress(progress, [10, 0, 1])
    if not dataset.recordings.exists():  # an earlier attempt may have got this far
        with tempfile.TemporaryDirectory(dir=settings.CACHE_DIR) as scratch:
            files = walk(day.render(Path(scratch), rendering))
            add_sources(dataset, files, user=attempt.job.created_by, progress=copying)
        import_uploads(attempt, dataset, importing)
    return Campaign.whole(dataset)
