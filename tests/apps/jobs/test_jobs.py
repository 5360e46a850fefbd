import errno
import threading
import time
from datetime import timedelta

import pytest
from django.conf import settings
from django.utils import timezone

from apps.jobs import heartbeat, recovery, services
from apps.jobs.attempt import Attempt
from apps.jobs.kinds import KINDS, JobKind
from apps.jobs.models import Job, Queue, Service, Status
from apps.jobs.progress_tracker import ProgressTracker
from apps.plant.models import Burner
from flameweb.celery import app
from ml.errors import InputError
from ml.progress import Progress


@pytest.fixture
def start(monkeypatch):
    """Queue a job whose work is the given function."""

    def enqueue(runner=None):
        kind = JobKind("tests.work", Queue.CPU, "apps.jobs.kinds.runner")
        monkeypatch.setitem(KINDS, kind.name, kind)
        monkeypatch.setattr(kind.runner, runner or make_a_burner, raising=False)
        return services.enqueue(kind, title="Work", user=None)

    return enqueue


@pytest.fixture(autouse=True)
def short_timeout(settings):
    settings.JOB_TIMEOUT_S = 3


def make_a_burner(attempt):
    with attempt.writing():
        attempt.succeed(Burner.objects.create(name="F3"))


def expire_heartbeats():
    Job.objects.update(heard_at=timezone.now() - timedelta(seconds=settings.JOB_TIMEOUT_S + 1))


def take_messages():
    with app.connection_for_write() as broker:
        return broker.default_channel.queue_purge(Queue.CPU.value)


def test_only_one_worker_can_claim_a_job(start):
    job = start()

    assert [bool(services.claim(job.pk)) for _ in range(2)] == [True, False]


def test_a_lost_message_is_sent_again(start):
    start()
    assert take_messages()

    recovery.recover()
    assert not take_messages()
    expire_heartbeats()
    recovery.recover()

    assert take_messages() == 1


def test_a_job_with_no_heartbeat_is_queued_again_and_its_old_attempt_can_write_nothing(start, work):
    stale = services.claim(start().pk)
    expire_heartbeats()
    recovery.recover()

    Attempt(stale).run()
    assert not Burner.objects.exists()

    assert work().attempt == 2
    assert Burner.objects.count() == 1


def test_a_job_that_keeps_killing_its_worker_fails_in_the_end(start):
    job = start()

    while services.claim(job.pk):
        expire_heartbeats()
        recovery.recover()

    job.refresh_from_db()
    assert (job.status, job.attempt) == (Status.FAILED, 4)
    assert "too little memory" in job.error


def test_a_job_sends_heartbeats_even_while_its_work_reports_nothing(start, work, settings):
    settings.JOB_TIMEOUT_S = 1

    def quiet(attempt):
        time.sleep(1.5)
        recovery.recover()
        make_a_burner(attempt)

    start(quiet)

    assert work().attempt == 1


def test_cancelling_stops_the_work_and_it_can_be_retried(start, work, api):
    def long(attempt):
        if attempt.job.attempt == 1:
            api.post(f"/api/v1/jobs/{attempt.job.pk}/cancel/")
            for _ in range(100):
                attempt.report(Progress("Working", 0.5))
                time.sleep(0.1)
            pytest.fail("the work went on")
        make_a_burner(attempt)

    job = start(long)
    work(expect=Status.CANCELLED)

    assert api.post(f"/api/v1/jobs/{job.pk}/retry/").json()["status"] == "queued"
    work()
    assert api.post(f"/api/v1/jobs/{job.pk}/retry/").status_code == 400


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (InputError("coal.csv: choose a tag."), "coal.csv: choose a tag."),
        (OSError(errno.ENOSPC, "No space left on device"), "The disk is full"),
        (RuntimeError("CUDA out of memory. Tried to allocate"), "GPU ran out of memory"),
        (KeyError("x"), "an internal error"),
    ],
)
def test_a_failure_shows_its_cause_and_leaves_nothing_half_written(
    start, work, engineer, error, words
):
    def failing(attempt):
        with attempt.writing():
            Burner.objects.create(name="F3")
            raise error

    start(failing)
    job = work(expect=Status.FAILED)

    assert words in engineer.get(job.get_absolute_url()).text
    assert not Burner.objects.exists()


def test_the_time_left_follows_the_pace_and_ignores_work_found_in_a_cache():
    times = iter([0, 1, 11, 21])
    tracker = ProgressTracker(clock=lambda: next(times))

    for fraction in (0, 0.5, 0.55, 0.6):
        tracker.record(Progress("Training", fraction))

    assert tracker.seconds_left == pytest.approx(80)


def test_a_long_loss_curve_is_downsampled():
    tracker = ProgressTracker()
    for step in range(1000):
        tracker.record(Progress("Training", step / 1000, loss=1 / (step + 1)))

    curve = tracker.fields()["losses"]["Training"]

    assert len(curve) <= 200
    assert curve[-1] == (1000, pytest.approx(0.001, rel=0.01))


def test_a_waiting_job_says_why(start, api):
    def why():
        return api.get(f"/api/v1/jobs/{job.pk}/").json()["waiting_because"]

    (once := threading.Event()).set()
    running, job = start(), start()
    assert "No worker is taking the cpu queue" in why()
    heartbeat.start_heartbeat(Queue.CPU, stop=once)
    services.claim(running.pk)
    assert why() == 'Waiting for "Work".'
    Service.objects.update(heard_at=timezone.now() - timedelta(minutes=1))
    assert "No worker" in why()
