"""A plant's past, written straight to the database: tags, alarms, deliveries and recordings."""

import io
import time
from datetime import timedelta

import numpy as np
from django.db import connection, transaction
from django.utils import timezone

from apps.datasets.models import Recording
from apps.datasets.storage.files import store
from apps.historian.publishing import publish_uploads
from apps.monitoring.history import blocks
from apps.monitoring.models import Alarm, AlarmEvent, Counter, Delivery, Destination
from apps.monitoring.notifications import dispatch_and_retry
from tests.apps.scripted_cameras import live_values

DAY_S = 86_400


def add_tags(cameras, *, from_days_ago, to_days_ago):
    """Every second of each camera, interleaved as monitors write them."""
    today_s, serial = int(time.time()) // DAY_S * DAY_S, blocks.latest_serial()
    block, count = live_values([0] * blocks.BLOCK_S), len(cameras)
    places = np.arange(blocks.BLOCK_S, dtype=np.uint64) * count
    insert = (
        'INSERT INTO monitoring_block (series, start_s, first_serial, last_serial, "values") '
        "VALUES (%s, %s, %s, %s, %s)"
    )
    for day_s in range(today_s - from_days_ago * DAY_S, today_s - to_days_ago * DAY_S, DAY_S):
        rows = []
        for start_s in range(day_s, day_s + DAY_S, blocks.BLOCK_S):
            for first, camera in enumerate(cameras, serial + 1):
                block["serial"] = first + places
                rows.append(
                    (camera.series, start_s, first, int(block["serial"][-1]), block.tobytes())
                )
            serial += count * blocks.BLOCK_S
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.executemany(insert, rows)
    Counter.objects.update_or_create(pk=1, defaults={"serial": serial})


@transaction.atomic
def add_alarms(cameras, count):
    """Cleared alarms that were sent to each destination. Half of them are unacknowledged."""
    now = timezone.now()
    common = {
        "kind": "unstable",
        "priority": 1,
        "replay": False,
        "raised_at": now,
        "cleared_at": now,
    }
    alarms = Alarm.objects.bulk_create(
        Alarm(camera=cameras[n % len(cameras)], acknowledged=n % 2, **common) for n in range(count)
    )
    events = AlarmEvent.objects.bulk_create(
        AlarmEvent(alarm=alarm, step=step) for alarm in alarms for step in ("raised", "cleared")
    )
    sent = {"message": {"text": "An alarm."}, "due_at": None, "sent_at": now}
    Delivery.objects.bulk_create(
        Delivery(destination=each, event=event, subject=f"{event.alarm.camera_id} unstable", **sent)
        for each in Destination.objects.all()
        for event in events
    )


def add_recordings(count):
    """Other footage than that of any timeline, in the same campaign, from a year before."""
    template = Recording.objects.values().first()
    file, start = store(io.BytesIO(b"older")), template["start"] - timedelta(days=365)
    template |= {"id": None, "stored_id": file.pk, "start": start}
    Recording.objects.bulk_create(Recording(**template) for _ in range(count))


def everyday_work(camera, client):
    """The operations that must not slow down as history grows, by name."""

    def get(address):
        def ask():
            assert client.get(address).status_code == 200

        return ask

    def raise_and_send():
        camera.shows("uu" + "." * 10)
        for destination in dispatch_and_retry.due_destinations():
            dispatch_and_retry.deliver_due(destination)

    def poll():
        cursor = blocks.latest_serial() - 100
        get(f"/api/v1/tags/changes/?tag=burner.*.state&cursor={cursor}")()

    return {
        "recording a second": lambda: camera.shows("."),
        "an alarm, raised, cleared and sent": raise_and_send,
        "looking for uploads to publish": publish_uploads,
        "a poll of changes/": poll,
        "the home page": get("/"),
        "the wall's data": get("/live/wall.json"),
        "the Alarms page": get("/live/alarms/"),
        "the destinations' page": get("/live/alarms/settings/"),
        "a camera's page": get(camera.camera.get_absolute_url()),
        "the metrics": get("/metrics"),
    }
