"""The fault drill and the load, at full length: the figures in docs/measurements/reliability.md."""

import pytest

from tests.fault_drill import drill
from tests.simulated_users import simulate_users

pytestmark = [
    pytest.mark.acceptance,
    pytest.mark.parametrize("plant", [False, True], ids=["embedded", "plant"]),
]


def test_fifty_kills_and_a_full_disk_lose_nothing(trained_backup, tmp_path, record, plant):
    record(drill(trained_backup, tmp_path / "log", plant=plant, kills=[None] * 50))


def test_twenty_reviewers_and_twenty_pollers_work_during_a_training(
    trained_backup, tmp_path, record, plant
):
    record(simulate_users(trained_backup, tmp_path, plant=plant, seconds=40))
