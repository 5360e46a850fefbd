"""Image sets with decisions written straight to the database, for tests that need no network."""

import io

import numpy as np

from apps.datasets.models import Dataset, Picture
from apps.datasets.storage.files import store
from apps.fire.models import Decision, Run
from apps.fire.spot_checks import choose_spot_checks
from apps.jobs.models import Job, Status
from apps.registry.services import add_version
from ml.fire.evaluation.scoring import Evaluation
from ml.fire.inference import decisions
from ml.fire.inference.three_way import Domain, Thresholds, partition
from tests.samples import encoded, scene


def image_set(count, *, labels=(), size=(160, 120), **fields):
    rng = np.random.default_rng(Dataset.objects.count())
    dataset = Dataset.objects.create(kind="images", name=f"Set of {count}", **fields)
    files = [store(io.BytesIO(encoded(scene(n, fire=n % 2, size=size)))) for n in range(4)]
    Picture.objects.bulk_create(
        (
            Picture(
                dataset=dataset,
                path=f"folder {n % 7}/{n}.jpg",
                source=f"folder {n % 7}",
                stored=files[n % 4],
                fingerprint=rng.integers(2**63),
                group=n,
                label=labels[n] if n < len(labels) else "",
            )
            for n in range(count)
        ),
        batch_size=2000,
    )
    return dataset


def add_fire_run(dataset, chances, *, name="Fire"):
    """A run by a new version. Its second stage only softens the first one's answer."""
    rng, rows = np.random.default_rng(0), []
    for picture, p, domain in zip(
        dataset.pictures.all(), chances, partition(chances, Thresholds.at(0.9)), strict=True
    ):
        decision = decisions.Decision(
            p_fire=float(p),
            p_first=float(p),
            p_second=0.25 + float(p) / 2,
            domain=Domain(domain),
            reason=decisions.Reason.UNSURE if domain == "boundary" else decisions.Reason.NONE,
            needs_review=domain == "boundary" and decisions.DecisionRule().is_doubtful(float(p)),
            embedding_hash=rng.bytes(64),
            heat=rng.bytes(49),
        )
        rows.append(Decision.of(picture, decision, trained_on=False))
    version = add_version(
        kind="fire",
        name=name,
        bundle=rows[0].picture.stored,
        dataset=dataset,
        data={"images": {}, "near_duplicates_of_training_images": {}},
        settings={"method": "paper", "preset": "quick", "seed": 0},
        metrics=Evaluation(rows[:1], [True]).summary(),
        details={"certificates": {}},
        job=Job.objects.create(title="Made up", status=Status.SUCCEEDED),
    )
    run = Run.objects.create(version=version, dataset=dataset, test_only=False)
    choose_spot_checks(run, rows)
    for row in rows:
        row.run = run
    Decision.objects.bulk_create(rows, batch_size=2000)
    return run
