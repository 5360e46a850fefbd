"""A day of one tag, from 30 days of 20 cameras, all generated.

It measures the figure in docs/measurements/scale.md.
"""

import time

import numpy as np
import pytest

from apps.accounts.tokens import create_token
from apps.monitoring.history import blocks
from apps.monitoring.models import Block
from apps.plant.services import get_or_create_burner
from tests.apps.scripted_cameras import live_values

pytestmark = [pytest.mark.acceptance, pytest.mark.django_db(transaction=True)]

DAY = 86_400


def test_a_day_of_one_tag_is_served_in_under_a_second(client, record):
    rng, first_s = np.random.default_rng(0), int(time.time()) // DAY * DAY - 30 * DAY
    series = [f"burner.{get_or_create_burner(f'B{number}').key}" for number in range(20)]
    day = live_values(rng.integers(3, size=DAY))
    day["flicker"], serial = rng.uniform(5, 30, DAY), 0
    for day_s in range(first_s, first_s + 30 * DAY, DAY):
        rows = []
        for at in range(0, DAY, blocks.BLOCK_S):  # interleaved, as monitors write them
            for name in series:
                part = day[at : at + blocks.BLOCK_S].copy()
                part["serial"] = serial + 1 + np.arange(len(part))
                serials = {
                    "first_serial": serial + 1,
                    "last_serial": (serial := serial + len(part)),
                }
                rows.append(
                    Block(series=name, start_s=day_s + at, values=part.tobytes(), **serials)
                )
        Block.objects.bulk_create(rows)
    headers = {"Authorization": f"Bearer {create_token(name='t', role='viewer')}"}

    for form in ("json", "csv", "line"):
        times = []
        for days in range(10, 15):
            query = {"tag": "burner.B7.flicker", "start": f"*-{days}d", "end": f"*-{days - 1}d"}
            query |= {"interval": "1s", "limit": 100_000, "format": form}
            began = time.perf_counter()
            answer = client.get("/api/v1/tags/interpolated/", query, headers=headers)
            times.append(time.perf_counter() - began)
            assert answer.text.count("burner.B7.flicker") == DAY
        record(f"{form}: {np.median(times):.2f} s")
        assert np.median(times) < 1
