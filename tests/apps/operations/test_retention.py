import io
import time
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from apps.accounts.models import Role, User
from apps.core.models import AuditEntry
from apps.datasets.labels.editing import label_span
from apps.datasets.models import Dataset, Recording
from apps.datasets.storage.files import store
from apps.jobs.models import Job, Status
from apps.monitoring.history import blocks
from apps.monitoring.models import Alarm, Block, Delivery, Destination
from apps.operations.disk_forecast import Forecast, Growth, forecast
from apps.operations.models import Retention
from apps.operations.retention import delete_expired
from tests.apps.scripted_cameras import ScriptedCamera, live_values

MODELS = (Block, Recording, Delivery, Job)


@pytest.fixture
def clips():
    """Clips of three alarms 100 days old: acknowledged, also labelled, and unacknowledged."""
    Destination.objects.create(name="Mail", address="mailto:a@example.com")
    camera, then = ScriptedCamera(ago_s=100 * 86_400), timezone.now() - timedelta(100)
    camera.shows(("uu" + "." * 10) * 3)
    blocks.write("burner.F3", int(time.time()) - 89 * 86_400, live_values([0]))
    for number, alarm in enumerate(Alarm.objects.order_by("pk")):
        size = {"duration_s": 9, "frames": 9, "width": 9, "height": 9}
        stored = store(io.BytesIO(bytes([number]) * 10**5))
        alarm.clip = Recording.objects.create(dataset=camera.camera.dataset, stored=stored, **size)
        alarm.acknowledged = number < 2
        alarm.save()
    clips = list(camera.camera.dataset.recordings.all())
    label_span(clips[1], start_s=0, end_s=2, state=0, author=User.objects.create(username="ada"))
    Delivery.objects.update(created_at=then, due_at=None)
    Delivery.objects.filter(pk=Delivery.objects.last().pk).update(due_at=then)
    Job.objects.create(title="Old", status=Status.FAILED)
    Job.objects.create(title="Waiting")
    Job.objects.update(finished_at=then, heard_at=then)
    return clips


def test_nothing_is_deleted_by_default(clips):
    before = [model.objects.count() for model in MODELS]

    delete_expired()

    assert [model.objects.count() for model in MODELS] == before


def test_only_what_is_old_and_no_longer_needed_is_deleted(clips, signed_in, engineer):
    periods = dict.fromkeys(("tags", "clips", "deliveries", "jobs"), 90)
    administrator, path = signed_in(Role.ADMINISTRATOR), clips[0].stored.path
    administrator.post("/retention/", periods | {"preview": ""})
    assert not Retention.objects.exists()

    administrator.post("/retention/", periods)
    delete_expired()

    assert Block.objects.get().start_s > time.time() - 90 * 86_400
    assert [alarm.clip for alarm in Alarm.objects.order_by("pk")] == [None, *clips[1:]]
    assert not path.exists()
    assert Delivery.objects.get().due_at
    assert [job.title for job in Job.objects.all()] == ["Waiting", "Made up"]
    assert AuditEntry.objects.first().text.startswith("Chose to keep tags for 90 days")
    assert engineer.get(Alarm.objects.last().get_absolute_url()).status_code == 200


def test_the_forecast_counts_cameras_and_the_last_weeks_clips(clips, capsys):
    Alarm.objects.filter(clip__in=clips[1:]).update(raised_at=timezone.now())
    Dataset.objects.update(created_at=timezone.now() - timedelta(100))

    call_command("retention", "--tags=130")

    tags, kept, *_ = forecast(Retention.current()).kinds
    assert tags.bytes_a_day == pytest.approx(86_400 * 29, rel=0.15)
    assert tags.added_in_a_year == pytest.approx(30 * tags.bytes_a_day, rel=0.01)
    assert kept.added_in_a_year == pytest.approx(2e5 / 7 * 365, rel=0.01)
    assert "130 days" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="Days to keep finished jobs"):
        call_command("retention", "--jobs=0")


def test_the_disk_fills_only_while_something_still_grows():
    for_ever, bounded = Growth("a", 10, 0, None), Growth("b", 90, 5, 10)

    assert Forecast([for_ever, bounded], 1000).full_in_days == 55
    assert Forecast([bounded], 1000).full_in_days is None
