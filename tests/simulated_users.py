"""Simulated reviewers and pollers, all at once, while a model trains and a camera is watched."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import numpy as np

from tests.deployments import deployed
from tests.installation import eventually

EACH = 20
SET_UP = f"""
import sys; sys.path.append({str(Path(__file__).parents[1])!r})
from apps.accounts.tokens import create_token
from apps.monitoring.services import Burner, Camera, save_camera
from tests.apps.fire_runs import add_fire_run, image_set
save_camera(Camera(name="North", burner=Burner.objects.get(), pinned_id=1, replay_id=1), user=None)
print(add_fire_run(image_set(3000), [0.6] * 3000, name="Made up").dataset_id)
for number in range({2 * EACH}):
    print(create_token(name=str(number), role="reviewer"))
"""


def simulate_users(backup, folder, *, plant, seconds):
    """Each labels an image, or polls, once a second. Return the counts and the answer times."""
    with deployed(folder, folder / "log", plant=plant, backup=backup) as site:
        dataset, *tokens = site.installation.python(SET_UP).split()
        job = site.api.post(
            "fire/trainings/", json={"dataset": 2, "name": "Long", "method": "paper"}
        ).json()
        eventually(lambda: site.api.get(f"jobs/{job['id']}/").json()["losses"])
        until, times = time.monotonic() + seconds, []

        def timed(response):
            times.append(response.raise_for_status().elapsed.total_seconds())
            return response.json()

        def review(api):
            while time.monotonic() < until:
                for card in timed(api.post(f"fire/sets/{dataset}/claim/", json={"count": 5}))[
                    "cards"
                ]:
                    time.sleep(1)
                    timed(
                        api.post("answers/", json={"pictures": [card["picture"]], "label": "fire"})
                    )
                    yield card["picture"]

        def poll(api):
            cursor = "0"
            while time.monotonic() < until:
                time.sleep(1)
                answer = timed(
                    api.get("tags/changes/", params={"tag": "camera.North.*", "cursor": cursor})
                )
                cursor = answer["cursor"]
                yield from answer["results"]

        def work(way, token):
            headers = {"Authorization": f"Bearer {token}"}
            with httpx2.Client(base_url=site.api.base_url, headers=headers, timeout=60) as api:
                return list(way(api))

        with ThreadPoolExecutor(2 * EACH) as pool:
            done = list(pool.map(work, [review] * EACH + [poll] * EACH, tokens))
        assert site.api.get(f"jobs/{job['id']}/").json()["status"] == "running"

    labels = Counter(picture for each in done[:EACH] for picture in each)
    assert all(done)
    assert set(labels.values()) == {1}
    return {
        "requests": len(times),
        "labels": len(labels),
        "median and 95th percentile, s": np.percentile(times, [50, 95]),
    }
