"""The write lock at 100,000 images, and a year of 35 burners.

It measures the tables in docs/measurements/scale.md.
"""

import subprocess
import sys
import time
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest
from django.db import connection
from PIL import Image

from apps.accounts.models import Role, User
from apps.datasets import services
from apps.datasets.command_line import import_paths
from apps.datasets.labels import editing
from apps.datasets.models import Picture, StoredFile
from apps.datasets.storage import staging
from apps.fire.models import Decision, Run
from apps.fire.runs import stage_run
from apps.jobs.foreground import run_in_foreground
from apps.monitoring.models import Destination
from apps.registry.services import delete_version
from tests.apps.fire_runs import add_fire_run, image_set
from tests.apps.plant_history import add_alarms, add_recordings, add_tags, everyday_work
from tests.apps.scripted_cameras import ScriptedCamera
from tests.samples import encoded

pytestmark = [pytest.mark.acceptance, pytest.mark.django_db(transaction=True)]

IMAGES, BURNERS, ALARMS_A_DAY = 100_000, 35, 10
PROBE = """
import select, sqlite3, sys, time
database, free_at, longest = sqlite3.connect(sys.argv[1], 0, isolation_level=None), time.monotonic(), 0
print(flush=True)
while not select.select([sys.stdin], [], [], 0.002)[0]:
    try:
        database.execute("BEGIN IMMEDIATE").execute("ROLLBACK")
        free_at = time.monotonic()
    except sqlite3.OperationalError:
        longest = max(longest, time.monotonic() - free_at)
print(longest)
"""  # noqa: E501


def write_images(path, numbers):
    with zipfile.ZipFile(path, "w") as archive:
        for number in numbers:
            pixels = np.random.default_rng(number).integers(256, size=(8, 8, 3), dtype=np.uint8)
            archive.writestr(f"set/{number}.jpg", encoded(Image.fromarray(pixels).resize((64, 64))))
    return path


def test_no_write_holds_the_lock_for_half_a_second(tmp_path, record):
    held = {}

    @contextmanager
    def probed(name):
        """Another process tries for the lock every 2 ms, and times its longest run of refusals."""
        command = [sys.executable, "-c", PROBE, connection.settings_dict["NAME"]]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as probe:
            probe.stdout.readline()
            began = time.monotonic()
            yield
            held[name] = float(probe.communicate()[0])
        record(f"{name}: held for {held[name]:.2f} s, done in {time.monotonic() - began:.1f} s")

    def add(path):
        run_in_foreground(lambda: services.start_import(dataset, user=None, paths=[str(path)]))

    images, pat = write_images(tmp_path / "set.zip", range(IMAGES)), User.objects.create()
    with probed("importing"):
        dataset = import_paths([images], "images", note=print)
    with probed("adding one image"):
        add(write_images(tmp_path / "one.zip", [IMAGES]))
    with probed("labelling a folder"):
        editing.label_folder(dataset, "set", "fire", author=pat)
    rows = (f"set/{n}.jpg,non_fire,{'train' if n % 5 else 'test'}\n" for n in range(IMAGES))
    (table := tmp_path / "labels.csv").write_text("file,label,split\n" + "".join(rows))
    with probed("a table that changes every label and split"):
        add(table)
    assert dataset.pictures.filter(label="non_fire").exclude(split="").count() == IMAGES

    sample = add_fire_run(image_set(4), [0.5] * 4)
    fields = sample.decisions.values().first()
    decisions = [
        Decision(**fields | {"id": None, "picture_id": pk, "review_priority": np.sin(pk)})
        for pk in dataset.pictures.values_list("pk", flat=True)
    ]
    with probed("storing a run"), staging.staged() as stage:
        stage_run(stage, Run(version=sample.version, dataset=dataset, test_only=False), decisions)
        with stage.reveal():
            pass
    with probed("deleting a version with its run"):
        delete_version(sample.version, user=None)
        staging.purge()
    with probed("deleting the dataset"):
        services.delete_dataset(dataset, user=None)
        staging.purge()

    assert (Picture._base_manager.count(), StoredFile.objects.count()) == (4, 4)
    assert max(held.values()) < 0.5


def test_a_year_of_35_burners_costs_no_more_than_two_days(client, settings, record):
    """It needs 32 GB of disk."""
    connection.cursor().execute("PRAGMA secure_delete = OFF")  # or emptying it needs as much again
    settings.EMAIL_HOST = "kept in memory"
    client.force_login(User.objects.create(role=Role.ENGINEER))
    Destination.objects.create(name="Mail", address="mailto:a@example.com")
    scripted = [ScriptedCamera(f"Camera {n}", f"B{n}") for n in range(BURNERS)]
    cameras, medians = [each.camera for each in scripted], []

    def median_ms(work):
        times = []
        for _ in range(15):
            began = time.perf_counter()
            work()
            times.append(1000 * (time.perf_counter() - began))
        return np.median(times)

    for first, last in ((367, 365), (365, 2)):
        add_tags(cameras, from_days_ago=first, to_days_ago=last)
        add_alarms(cameras, (first - last) * BURNERS * ALARMS_A_DAY)
        add_recordings((first - last) * 137)
        work = everyday_work(scripted[0], client)
        medians.append({name: median_ms(each) for name, each in work.items()})

    early, late = medians
    record(f"{connection.settings_dict['NAME'].stat().st_size / 1e9:.1f} GB")
    for name in early:
        record(f"{name}: {early[name]:.1f} ms, then {late[name]:.1f} ms")
    assert [name for name in early if late[name] > 1.5 * early[name] + 2] == []
