"""Setting up cameras, delays and destinations."""

import time

from django.db import transaction

from apps.accounts import audit, deleting
from apps.accounts.models import Topic, User
from apps.datasets.models import Dataset, DatasetKind
from apps.jobs.duties import repeat
from apps.jobs.kinds import register
from apps.jobs.models import Job, Queue
from apps.jobs.services import enqueue
from apps.monitoring.models import Camera, Delay, Destination, Reading
from apps.monitoring.readings import switch_off
from apps.plant.models import Burner

TRIAL = register("monitoring.trial", queue=Queue.INFER, runner="apps.monitoring.trial.run_trial")
repeat("apps.monitoring.outbox.dispatch", every_s=0.2)
repeat("apps.monitoring.readings.cover_for_dead_monitors", every_s=1)
repeat("apps.monitoring.alarms.end_expired_shelving", every_s=1)
repeat("apps.monitoring.evidence.forget_old_pictures", every_s=3600)
repeat("apps.monitoring.coal.forget_old", every_s=3600)

SETTINGS = ("name", "address", "replay", "alias", "pinned", "enabled", "keep_days", "finds_freezes")


@transaction.atomic
def save_camera(camera: Camera, *, user: User | None) -> Camera:
    if camera.pk:
        if not camera.enabled:
            switch_off(camera)
        camera.tested, camera.test_picture = "", None
        camera.save(update_fields=[*SETTINGS, "tested", "test_picture"])
    else:
        camera.dataset = Dataset.objects.create(
            kind=DatasetKind.CAMPAIGN if camera.burner else DatasetKind.IMAGES,
            name=f"Kept from {camera.name}",
            burner=camera.burner,
            simulated=bool(camera.replay and camera.replay.dataset.simulated),
            kept_live=True,
            created_by=user,
        )
        camera.save()
        Reading.objects.create(camera=camera, second=int(time.time()) - 1)
    source = f"a replay of {camera.replay}" if camera.replay else camera.shown_address
    model, state = camera.alias or camera.pinned, "on" if camera.enabled else "off"
    audit.record(
        user, Topic.SETTING, f"Set the camera {camera} to {source}, with {model}: {state}."
    )
    return camera


@transaction.atomic
def delete_camera(camera: Camera, *, user: User) -> None:
    """Its tags' history and its kept pictures stay. Only a replay's alarms can go with it."""
    switch_off(camera)
    kept = camera.alarms.filter(replay=False).count()
    deleting.delete(camera, user=user, also_used_by=[f"a history of {kept:,} alarms"] * bool(kept))


def start_trial(camera: Camera, *, user: User) -> Job:
    return enqueue(TRIAL, title=f"Test {camera}", user=user, camera=camera.pk)


@transaction.atomic
def set_service(burner: Burner, *, out: bool, user: User) -> None:
    Burner.objects.filter(pk=burner.pk).update(out_of_service=out)
    audit.record(user, Topic.ALARM, f"Put {burner} {'out of' if out else 'in'} service.")


@transaction.atomic
def set_delay(delay: Delay, *, user: User) -> None:
    delay.save()
    audit.record(user, Topic.SETTING, f"{delay}.")


@transaction.atomic
def add_destination(destination: Destination, *, user: User) -> Destination:
    destination.save()
    audit.record(user, Topic.SETTING, f"Sent alarms to {destination}, {destination.shown_address}.")
    return destination
