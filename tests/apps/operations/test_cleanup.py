import io
import os
import time
from datetime import timedelta

import pytest
from django.conf import settings as configured
from django.utils import timezone

from apps.accounts.models import User
from apps.datasets.models import Picture, StoredFile, Upload
from apps.datasets.storage.files import store
from apps.datasets.uploads import receiving
from apps.operations import cleanup
from tests.apps.fire_runs import image_set


def aged(path, days, size=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(size))
    os.utime(path, (time.time() - days * 86_400,) * 2)
    return path


@pytest.fixture
def begin():
    dataset, user = image_set(4), User.objects.create(username="pat")
    return lambda size: receiving.begin(dataset, name="a.jpg", size=size, user=user)


def test_cleanup_deletes_what_is_abandoned_unused_or_over_the_cache_size(begin, settings):
    settings.CACHE_DIR, settings.CACHE_BYTES = configured.CACHE_DIR / "cleaned", 25
    abandoned, paused, complete = begin(5), begin(5), begin(0)
    for upload, days in ((abandoned, 8), (paused, 6), (complete, 90)):
        aged(upload.incoming, days)
    cached = [aged(settings.CACHE_DIR / "seconds" / str(days), days, 10) for days in (1, 2, 3)]
    outsized = aged(settings.CACHE_DIR / "training" / "feature_cache", 0, 26)
    unused = store(io.BytesIO(b"unused"))
    StoredFile.objects.update(stored_at=timezone.now() - timedelta(days=2))
    recent = store(io.BytesIO(b"recent"))

    cleanup.clean_up_local_files()
    cleanup.clean_up_database()

    assert set(Upload.objects.all()) == {paused, complete}
    assert [path.exists() for path in cached] == [True, True, False]
    assert not outsized.exists()
    assert set(StoredFile.objects.all()) == {
        recent,
        *(each.stored for each in Picture.objects.all()),
    }
    assert not unused.path.exists()
