"""Setting up cameras, delays and destinations."""

import time
from urllib.parse import urlsplit

from django.db import transaction
from django.dispatch import receiver

from apps.accounts.models import User
from apps.core import audit, deletion
from apps.core.batching import delete_in_batches
from apps.core.models import Topic
from apps.datasets.models import Dataset, DatasetKind
from apps.jobs.kinds import register
from apps.jobs.models import Job, Queue
from apps.jobs.periodic import RunsIn, repeat
from apps.jobs.services import enqueue
from apps.monitoring import reference_views, zones
from apps.monitoring.alarms import events, operator_actions, out_of_service, raising
from apps.monitoring.alarms.delays import kinds_of
from apps.monitoring.capture.readings import CAMERAS, switch_off
from apps.monitoring.history import blocks, flags
from apps.monitoring.models import IN_USE, Camera, Delay, Delivery, Destination, Reading, Source
from apps.monitoring.notifications import outbox
from apps.monitoring.notifications.senders import new_secret
from apps.plant.models import Burner
from apps.registry import promotion
from apps.registry.models import Alias, ModelKind, ModelVersion
from apps.registry.ready_model import READY, ready_saved, start_preparation
from ml.errors import InputError
from ml.fire.inference.zones import WatchedArea

CONNECTION_CHECK = register(
    "monitoring.trial",
    queue=Queue.INFER,
    runner="apps.monitoring.capture.connection_check.run_connection_check",
)
repeat("apps.monitoring.notifications.dispatch_and_retry.dispatch", every_s=0.2)
# The web server is a second watchdog, in case the scheduler dies together with the monitors.
for place in (RunsIn.SCHEDULER, RunsIn.WEB_SERVER):
    repeat("apps.monitoring.capture.readings.record_for_stopped_monitors", every_s=1, runs_in=place)
repeat("apps.monitoring.alarms.operator_actions.end_expired_shelving", every_s=1)
repeat("apps.monitoring.alarms.out_of_service.update_service_status", every_s=1)
repeat("apps.monitoring.services.write_missing_tags", every_s=60)
repeat("apps.monitoring.frames_and_clips.delete_old_pictures", every_s=3600)
repeat("apps.monitoring.capture.review_clips.delete_old_clips", every_s=3600)
repeat("apps.monitoring.history.coal_rates.delete_old_samples", every_s=3600)

SETTINGS = (
    "name",
    "shown_address",
    "encrypted_address",
    "replay",
    "alias",
    "pinned",
    "enabled",
    "keep_days",
    "finds_freezes",
)
CLEARED_TEST_AND_LOGINS = {
    "tested": "",
    "test_picture": None,
    "untrusted_fingerprint": "",
    "refusals": 0,
    "next_login_at": None,
}
"""Field values that reset a camera's latest connection test and its count of refused logins."""


def check_model(model: Alias | ModelVersion | None, burner: Burner | None, *, replay: bool) -> None:
    """Raise InputError unless a camera may use this model. None means the burner's own."""
    wanted = ModelKind.BURNER if burner else ModelKind.FIRE
    production = promotion.alias_of(burner) if burner else None
    if model is None and production is None:
        raise InputError(f"Choose a {wanted} model for this camera.")
    if model and model.kind != wanted:
        raise InputError(f"This camera needs a {wanted} model, and {model} is not one.")
    if production and not replay and model not in (None, production, production.version):
        raise InputError(
            f"{production.version} is in production for {burner}, so its camera must use it. "
            "To change the camera's model, promote another version."
        )


@transaction.atomic
def save_camera(camera: Camera, *, user: User | None) -> Camera:
    if camera.pk:
        events.lock(camera)
        require_in_use(camera)
    if camera.burner and camera.writes_burner_tags:
        _assign_model_to_burner(camera, camera.burner, user)
    if camera.pk:
        before = CAMERAS.get(pk=camera.pk)
        if not camera.enabled or before.series != camera.series:
            switch_off(before)
        if before.series != camera.series:
            Reading.objects.filter(camera=camera).update(value=b"")
        if before.origin != camera.origin:
            operator_actions.end_alarms(before, "Its camera was given another source.", user=user)
        if not _shows_same_picture(before, camera):
            if camera.burner:
                reference_views.return_to_training_view(camera, user=user)
            else:  # a mask that was drawn on another scene could hide a fire in this one
                zones.set_watched_area(camera, WatchedArea(), user=user)
        camera.save(update_fields=SETTINGS)
        row = Camera.objects.filter(pk=camera.pk)
        row.update(**CLEARED_TEST_AND_LOGINS)
        if before.shown_address != camera.shown_address:
            row.update(fingerprint="", pins_first_certificate=False)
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
    events.write_tags(camera)
    if camera.burner:
        out_of_service.write_tags(camera.burner)
    elif camera.version is None:
        start_preparation(user=user)
    source = f"a replay of {camera.replay}" if camera.replay else camera.shown_address
    model, state = (
        camera.followed_alias or camera.pinned or READY,
        "on" if camera.enabled else "off",
    )
    text = f"Set the camera {camera} to {source}, with the model {model}. It is switched {state}."
    audit.record(user, Topic.SETTING, text)
    return camera


@receiver(ready_saved)
def _give_ready_model_to_waiting_cameras(version: ModelVersion, **_: object) -> None:
    """A fire camera is saved with no model only when the ready model was chosen for it."""
    Camera.objects.filter(IN_USE, burner=None, alias=None, pinned=None).update(pinned=version)


def _shows_same_picture(before: Camera, after: Camera) -> bool:
    """Whether the source is unchanged, apart from its user name, password and scheme."""
    if before.replay_id != after.replay_id:
        return False
    unreadable = before.address_is_unreadable or after.address_is_unreadable
    old, new = (
        urlsplit(each.shown_address if unreadable else each.address) for each in (before, after)
    )
    return (old.hostname, old.port, old.path, old.query) == (
        new.hostname,
        new.port,
        new.path,
        new.query,
    )


def _assign_model_to_burner(camera: Camera, burner: Burner, user: User | None) -> None:
    """If the burner has no production version yet, give it the model chosen for its camera.

    The camera keeps no model of its own, because it follows the burner's alias.
    """
    check_model(camera.alias or camera.pinned, burner, replay=False)
    if promotion.alias_of(burner) is None:
        if camera.alias:
            served = Burner.objects.filter(assignment__alias=camera.alias)
            promotion.assign_burners(camera.alias, [*served, burner], user=user)
        elif camera.pinned:
            promotion.put_in_production(camera.pinned, burner=burner, user=user)
    camera.alias = camera.pinned = None
    burner.refresh_from_db()


@transaction.atomic
def delete_camera(camera: Camera, *, user: User) -> None:
    """Delete a camera that has raised no live alarm. Its tags' history and pictures are kept."""
    switch_off(camera)
    if camera.alarms.filter(replay=False).exists():
        raise InputError(
            f"{camera} cannot be deleted, because it has raised alarms. "
            "Retire it instead, which keeps their history."
        )
    deletion.delete(camera, user=user)


def require_in_use(camera: Camera) -> None:
    if not Camera.objects.filter(IN_USE, pk=camera.pk).exists():
        raise InputError(f"{camera} is retired. Add a camera in its place.")


def start_connection_check(camera: Camera, *, user: User) -> Job:
    require_in_use(camera)
    return enqueue(CONNECTION_CHECK, title=f"Test {camera}", user=user, camera=camera.pk)


@transaction.atomic
def trust_certificate(camera: Camera, fingerprint: str, *, user: User) -> None:
    """Pin the certificate that the user saw, provided that the latest test met the same one."""
    shown = Camera.objects.filter(pk=camera.pk, untrusted_fingerprint=fingerprint)
    if not (fingerprint and shown.update(fingerprint=fingerprint, **CLEARED_TEST_AND_LOGINS)):
        raise InputError("That is not the certificate from the latest test. Press Test again.")
    audit.record(user, Topic.SETTING, f"Trusted the certificate {fingerprint} for {camera}.")


def write_missing_tags() -> None:
    """Write the alarm tags that cameras and destinations lack, as after an upgrade."""
    sources: list[Source] = [*CAMERAS.filter(IN_USE), *Destination.objects.all()]
    known = set(flags.in_force([each.series for each in sources]).values_list("series", "name"))
    for source in sources:
        names = (flags.of_alarm(kind, flags.ACTIVE) for kind in kinds_of(source))
        if all((source.series, name) in known for name in names):
            continue
        with transaction.atomic():
            events.lock(source)
            events.write_tags(source)


@transaction.atomic
def set_delay(delay: Delay, *, user: User) -> None:
    delay.save()
    audit.record(user, Topic.SETTING, f"{delay}.")


@transaction.atomic
def save_destination(destination: Destination, address: str, *, user: User) -> str:
    """An empty `address` keeps the old one. Return a webhook's signing secret if it is new."""
    secret, before = "", destination.recipients
    if destination.pk:
        events.lock(destination)
        destination.refresh_from_db(fields=["failures"])
        # An alarm locks the counter and then this row. A rename must too, or they deadlock.
        blocks.locked_counter()
    if address:
        needs_secret = destination.address_is_unreadable or not destination.encrypted_secret
        destination.address = address
        if address.startswith("http") and needs_secret:
            destination.secret = secret = new_secret()
        elif needs_secret:
            destination.secret = ""
    destination.save()
    events.write_tags(destination)
    outbox.readdress(destination, before=before)
    outbox.retry_now(outbox.waiting().filter(destination=destination))
    if destination.failures and address:
        outbox.enqueue_test(destination)  # its alarm lasts until something is delivered
    text = f"Set the destination {destination} to {destination.shown_address}."
    audit.record(user, Topic.SETTING, text)
    return secret


def delete_destination(destination: Destination, *, user: User) -> None:
    """Delete a destination and its alarms. The other destinations are told that those cleared."""
    delete_in_batches(destination.deliveries.all())
    with transaction.atomic():
        events.lock(destination)
        destination.failures = {}
        raising.update_delivery_alarm(destination, why_cleared="The destination was deleted.")
        Delivery.objects.filter(event__alarm__destination=destination).update(event=None)
        deletion.delete(destination, user=user)


def with_unreadable_address() -> list[Camera | Destination]:
    """The cameras and destinations whose addresses cannot be decrypted with this key."""
    rows: list[Camera | Destination] = [
        *Camera.objects.defer("test_picture"),
        *Destination.objects.all(),
    ]
    return [row for row in rows if row.address_is_unreadable]
