from django.db import transaction

from apps.accounts.models import User
from apps.datasets.models import DatasetKind
from apps.datasets.services import create_dataset
from apps.jobs.kinds import register
from apps.jobs.models import Job, Queue
from apps.jobs.services import enqueue
from apps.plant.models import Burner

DEMO = register("dashboard.demo", queue=Queue.GPU, runner="apps.dashboard.demo.run_demo")

DEMO_BURNER = "Demo burner"


@transaction.atomic
def start_demo(*, user: User | None) -> Job:
    """Simulate two days of one burner, train on the first, and classify the second."""
    Burner.objects.get_or_create(name=DEMO_BURNER, defaults={"demo": True})
    first, second = (
        create_dataset(
            kind=DatasetKind.CAMPAIGN, name=name, burner=DEMO_BURNER, simulated=True, user=user
        )
        for name in ("Demo: training day", "Demo: another day")
    )
    return enqueue(
        DEMO,
        title="Demo on a simulated burner",
        user=user,
        dataset=first.pk,
        test_dataset=second.pk,
    )
