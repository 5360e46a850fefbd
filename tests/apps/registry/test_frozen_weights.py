import io
import zipfile

import numpy as np
from django.core.files.storage import default_storage

from apps.datasets.models import StoredFile
from apps.datasets.storage.staging import purge
from apps.jobs.models import Job, Status
from apps.operations.verification import faults
from apps.registry.services import add_version, delete_version, load_bundle, store_bundle
from ml.bundle import Bundle

BACKBONE = {"w": np.arange(1000.0)}


def stored_with_head(value):
    parts = {"backbone": BACKBONE, "head": {"w": np.array(value)}}
    return store_bundle(Bundle("fire", {}, parts, frozen=["backbone"]))


def version_of(bundle, frozen):
    empty = {name: {} for name in ("data", "settings", "metrics", "details")}
    job = Job.objects.create(status=Status.SUCCEEDED)
    return add_version(kind="fire", name="Fire", bundle=bundle, frozen=frozen, job=job, **empty)


def version_with_head(value):
    return version_of(*stored_with_head(value))


def test_versions_share_one_file_of_frozen_weights_until_the_last_is_deleted():
    first, second = version_with_head(1), version_with_head(2)
    (shared,) = StoredFile.objects.filter(size__gt=8000)

    delete_version(first, user=None)
    purge()

    assert StoredFile.objects.count() == 2
    np.testing.assert_equal(load_bundle(second).parts["backbone"], BACKBONE)

    delete_version(second, user=None)
    purge()

    assert not StoredFile.objects.exists()
    assert not default_storage.exists(shared.file.name)


def test_an_export_holds_the_frozen_weights(api, tmp_path):
    export = api.get(f"/api/v1/model-versions/{version_with_head(1).pk}/export/").getvalue()

    zipfile.ZipFile(io.BytesIO(export)).extractall(tmp_path)

    parts = Bundle.load(tmp_path / "model.safetensors", kind="fire").parts
    np.testing.assert_equal(parts["backbone"], BACKBONE)


def test_deleting_a_version_leaves_the_weights_that_a_running_training_has_stored():
    old = version_with_head(1)
    Job.objects.create(kind="fire.train", status=Status.RUNNING)
    stored = stored_with_head(2)

    delete_version(old, user=None)
    purge()

    np.testing.assert_equal(load_bundle(version_of(*stored)).parts["backbone"], BACKBONE)


def test_damaged_frozen_weights_are_reported_for_each_version_and_repaired_by_the_next():
    first, _ = version_with_head(1), version_with_head(2)
    path = first.frozen_weights.get().file.path
    path.write_bytes(path.read_bytes()[:-1] + b"\1")
    (fault,) = faults()

    version_with_head(3)

    assert "the frozen weights of Fire v1; the frozen weights of Fire v2" in fault
    assert not list(faults())
