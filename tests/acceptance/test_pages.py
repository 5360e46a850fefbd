"""The pages on 100,000 images and 30 days of states, all generated.

It measures the table in docs/measurements/scale.md.
"""

import time

import numpy as np
import pytest
from django.conf import global_settings
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.accounts.models import User
from apps.datasets.models import Picture
from apps.registry.promotion import promote
from tests.apps.burner_runs import add_burner_run, campaign_of
from tests.apps.fire_runs import add_fire_run, image_set
from tests.browser.conftest import PASSWORD, new_page, sign_in  # noqa: F401
from tests.installation import Installation, peak

pytestmark = [pytest.mark.acceptance, pytest.mark.django_db(transaction=True)]

DAY = 86_400
KEY_TO_PAINT = """() => new Promise((resolve) => {
  const [began, before] = [performance.now(), document.querySelector("#zoomed img")];
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "f", bubbles: true }));
  const check = () => {
    const image = document.querySelector("#zoomed img");
    if (image === before || !image.naturalWidth) return requestAnimationFrame(check);
    setTimeout(() => resolve(performance.now() - began));
  };
  queueMicrotask(() => requestAnimationFrame(check)); // after the page has asked for its frame
})"""


def pages_of(images, seconds):
    """Half of the images are labelled, and a quarter doubtful. States last 2 minutes."""
    rng = np.random.default_rng(0)
    labels = rng.choice(["fire", "non_fire", "", ""], images)
    dataset = image_set(images, labels=labels, size=(1280, 960))
    labelled = Picture.objects.filter(dataset=dataset).exclude(label="")
    labelled.filter(group__lt=images // 5).update(split="test")
    before, fire = (add_fire_run(dataset, rng.beta(0.15, 0.15, images)) for _ in range(2))
    log = np.repeat(rng.integers(3, size=seconds // 120), 120)
    campaign = campaign_of(seconds)
    old, new = (add_burner_run(campaign, np.roll(log, late), log) for late in (5, 2))
    for run in (before, old):
        promote(run.version, name=f"{run.version.kind} {images}", replaces=None, user=None)
    burner = f"/burner/runs/{new.pk}"
    return {
        "home": "/",
        "queues": "/review/",
        "image sets": "/fire/",
        "image set": dataset.get_absolute_url(),
        "fire run": fire.get_absolute_url(),
        "fire model": fire.version.get_absolute_url(),
        "review": f"/fire/sets/{dataset.pk}/review/",
        "grid": fire.grid_url,
        "grid, filtered": f"{fire.grid_url}&domain=boundary&label=none&source=folder+3&page=9",
        "grid, a cell": fire.matrix_links()[0][1],
        "fire comparison": f"/fire/models/{fire.version_id}/compare/?old={before.version_id}",
        "models": "/models/",
        "campaign": campaign.get_absolute_url(),
        "burner run": f"{burner}/",
        "timeline, whole": f"{burner}/timeline.json",
        "timeline, a minute": f"{burner}/timeline.json?start=40000&end=40060",
        "timeline, a step": f"{burner}/step.json?to=disagreement&at=40000",
        "spans of a cell": new.matrix_links()[0][2],
        "burner comparison": f"/burner/models/{new.version_id}/compare/"
        f"?old={old.version_id}&dataset={campaign.pk}",
    }


def cost(client, url):
    """The median time of five requests in milliseconds, and the number of queries."""
    times = []
    for _ in range(5):
        with CaptureQueriesContext(connection) as queries:
            began = time.perf_counter()
            assert client.get(url).status_code == 200, url
            times.append(1000 * (time.perf_counter() - began))
    return np.median(times), len(queries)


@pytest.fixture
def trained_installation(client, settings):
    """An installation on a copy of the test database, and the addresses of its pages."""
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    client.force_login(User.objects.create_user("pat", password=PASSWORD, role="administrator"))
    small = {name: cost(client, url) for name, url in pages_of(1000, DAY).items()}
    pages = pages_of(100_000, 30 * DAY)
    large = {name: cost(client, url) for name, url in pages.items()}
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(settings.DATA_DIR / "database" / "flameweb.sqlite3")])
    return Installation(settings.DATA_DIR), pages, small, large


def test_pages_and_keys_stay_quick(trained_installation, record, request):
    installation, pages, small, large = trained_installation
    page, presses = request.getfixturevalue("new_page")(), []
    with installation.serving() as server:
        sign_in(page, server, "pat").goto(server.address + pages["review"])
        page.wait_for_timeout(3000)
        for _ in range(200):
            presses.append(page.evaluate(KEY_TO_PAINT))
            page.wait_for_timeout(250)
        for url in pages.values():
            assert page.request.get(server.address + url).ok
        page.goto("about:blank")
        memory = peak(server.process.pid)

    for name, (took_ms, queries) in large.items():
        record(f"{name}: {took_ms:.0f} ms, {queries} queries ({small[name][1]} at the small size)")
    record("key to next image, median and 95th percentile:", np.percentile(presses, [50, 95]))
    record(f"the web process: {memory / 1e6:.0f} MB at most")
    assert np.percentile(presses, 95) < 50
    assert max(took_ms for took_ms, _ in large.values()) < 500
    # Two pages list every campaign or alias, and the second database has twice as many.
    assert all(
        large[name][1] <= small[name][1] * (1 + (name in ("home", "queues"))) for name in pages
    )
    assert memory < 200e6
