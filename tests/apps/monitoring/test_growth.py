"""Everyday work must not cost more as history grows. It is counted in SQLite's steps, not timed."""

import pytest
from django.db import connection

from apps.monitoring.alarms import summary
from apps.monitoring.models import Destination
from tests.apps.plant_history import add_alarms, add_recordings, add_tags, everyday_work
from tests.apps.scripted_cameras import ScriptedCamera


def steps_of(work):
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(1), 10)
    work()
    connection.connection.set_progress_handler(None, 0)
    return 10 * len(steps)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite counts its steps")
def test_ten_times_the_history_costs_no_more(engineer, settings, monkeypatch):
    monkeypatch.setattr(summary, "MAX_COUNTED", 99)  # so that the first round reaches it too
    settings.EMAIL_HOST = "kept in memory"
    Destination.objects.create(name="Mail", address="mailto:a@example.com")
    camera, other = ScriptedCamera(), ScriptedCamera("South", "F4")
    cameras, costs = [camera.camera, other.camera], []

    for first, last, rows in ((22, 20, 300), (20, 2, 2700)):
        add_tags(cameras, from_days_ago=first, to_days_ago=last)
        add_alarms(cameras, rows)
        add_recordings(rows)
        costs.append(
            {name: steps_of(work) for name, work in everyday_work(camera, engineer).items()}
        )

    few, many = costs
    assert {
        name: (few[name], cost) for name, cost in many.items() if cost > 1.2 * few[name] + 100
    } == {}
