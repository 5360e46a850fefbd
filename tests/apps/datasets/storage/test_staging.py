"""Large writes are many short transactions, of which nothing shows until the last."""

import gc
from contextlib import suppress

import pytest
from django.db import connection, transaction

from apps.accounts.models import User
from apps.datasets.labels import editing
from apps.datasets.labels.voting import answer
from apps.datasets.models import Dataset, LabelChange, Picture, Staging, StoredFile
from apps.datasets.services import start_import
from apps.datasets.storage import staging
from apps.fire.models import Decision, Run
from apps.jobs import recovery
from apps.jobs import services as jobs
from apps.jobs.attempt import Attempt, SupersededError
from apps.jobs.models import Job, Status
from apps.registry.models import ModelVersion
from apps.registry.services import add_version, stage_version
from tests.apps.fire_runs import add_fire_run, image_set
from tests.samples import encoded, scene, write_zip


class Killed(BaseException):
    pass


@pytest.fixture
def before_revealing(monkeypatch):
    def arrange(step):
        reveal = staging.StagedWrite.reveal
        monkeypatch.setattr(staging.StagedWrite, "reveal", lambda stage: (step(), reveal(stage))[1])

    return arrange


def test_an_import_shows_nothing_until_it_is_whole_and_a_killed_one_leaves_nothing(
    imported, before_revealing, monkeypatch, api, engineer, work, tmp_path
):
    def scenes(name, numbers, **more):
        members = {f"set/{n}.jpg": encoded(scene(n, fire=True)) for n in numbers}
        return write_zip(tmp_path / name, members | more)

    def shown():
        rows = api.get("/api/v1/pictures/").json()["results"]
        skipped = api.get(f"/api/v1/datasets/{dataset.pk}/skipped/").json()["count"]
        return [(row["label"], row["split"]) for row in rows], skipped, LabelChange.objects.count()

    def die():
        assert Picture._base_manager.count() == 50
        assert shown() == ([("", "")] * 2, 0, 0)
        assert engineer.get("/fire/").context["page"][0].size == 2
        raise Killed

    dataset = imported(scenes("first.zip", range(2)), kind="images")
    table = "file,label,split\n" + "".join(f"set/{n}.jpg,fire,test\n" for n in range(50))
    more = scenes("more.zip", range(2, 50), **{"labels.csv": table, "empty.jpg": b""})
    job = start_import(dataset, user=None, paths=[str(more)])
    before_revealing(die)
    monkeypatch.setattr(staging.StagedWrite, "give_up", lambda _: None)
    with pytest.raises(Killed):
        Attempt(jobs.claim(job.pk)).run()
    monkeypatch.undo()
    staging.purge()
    assert Picture._base_manager.count() == 50  # for all that is known, it is still running

    recovery.requeue_interrupted(Job.objects.filter(pk=job.pk))
    work()
    staging.purge()

    assert shown() == ([("fire", "test")] * 50, 1, 50)
    assert (Picture._base_manager.count(), LabelChange._base_manager.count()) == (50, 50)


def test_a_folder_is_labelled_at_once_and_a_label_given_meanwhile_is_kept(before_revealing):
    dataset, pat = image_set(700), User.objects.create(username="pat")
    first, *others = dataset.pictures.filter(source="folder 0")

    def meanwhile():
        assert not dataset.pictures.exclude(label="").exists()
        assert not others[0].label_history.exists()
        answer([first.pk], "non_fire", user=pat)

    before_revealing(meanwhile)
    editing.label_folder(dataset, "folder 0", "fire", author=pat)

    assert list(dataset.pictures.filter(label="fire")) == others
    assert [each.label for each in first.label_history.all()] == ["non_fire"]
    change = others[0].label_history.get()
    assert (change.label, change.replaced, change.source, change.author) == (
        "fire",
        "",
        "folder",
        pat,
    )


def test_what_is_deleted_is_gone_from_view_at_once_and_from_the_disk_later(
    engineer, api, monkeypatch
):
    monkeypatch.setattr(staging, "INLINE_PURGE_S", 0)
    run = add_fire_run(dataset := image_set(300), [0.5] * 300)
    paths = [file.path for file in StoredFile.objects.all()]

    engineer.post(f"/models/{run.version_id}/delete/")
    assert api.delete(f"/api/v1/datasets/{dataset.pk}/").status_code == 204

    for route in ("datasets", "pictures", "fire/runs", "model-versions"):
        assert api.get(f"/api/v1/{route}/").json()["count"] == 0
    assert Decision.objects.count() == 300
    staging.purge()
    for model in (Dataset, Picture, Run, Decision, ModelVersion, Staging):
        assert not model._base_manager.exists()
    assert not any(path.exists() for path in paths)


def test_a_cancelled_job_can_add_no_more_rows_and_uses_up_no_number():
    model = add_fire_run(image_set(4), [0.5] * 4).version
    job = Job.objects.create(status=Status.RUNNING)
    fields = {"kind": "fire", "name": "Fire", "bundle": model.bundle, "job": job}
    fields |= {name: {} for name in ("data", "settings", "metrics", "details")}

    with staging.staged(Attempt(job)) as stage:
        stage_version(stage, **fields)
        jobs.cancel(job)
        staging.purge()
        with pytest.raises(SupersededError):
            stage_version(stage, **fields)

    assert add_version(**fields).number == 2
    assert ModelVersion._base_manager.count() == 2


def test_many_rows_are_never_inserted_in_one_transaction():
    dataset, sizes = image_set(1), []
    stored = StoredFile.objects.first()
    rows = [Picture(dataset=dataset, stored=stored, fingerprint=n) for n in range(3000)]

    def note(execute, sql, *arguments):
        if sql.startswith("INSERT") and not connection.run_on_commit:
            connection.on_commit(lambda: sizes.append(sum(bool(row.pk) for row in rows)))
        return execute(sql, *arguments)

    with staging.staged() as stage, connection.execute_wrapper(note):
        stage.insert(rows)

    assert len(sizes) > 5
    assert sizes[-1] == 3000


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite has one write lock")
@pytest.mark.parametrize("ending", [lambda: None, lambda: 1 / 0, lambda: connection.close()])
def test_garbage_is_collected_between_transactions_and_not_in_them(ending):
    with suppress(ZeroDivisionError), transaction.atomic():
        assert not gc.isenabled()
        ending()

    assert gc.isenabled()
