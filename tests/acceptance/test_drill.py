"""The fault drill and the load, at full length: the figures in docs/measurements/reliability.md."""

import pytest

from tests.crowd import crowd
from tests.drill import drill

pytestmark = [
    pytest.mark.acceptance,
    pytest.mark.parametrize("plant", [False, True], ids=["embedded", "plant"]),
]


def test_fifty_kills_and_a_full_disk_lose_nothing(stock_backup, tmp_path, record, plant):
    record(drill(stock_backup, tmp_path / "log", plant=plant, kills=[None] * 50))


def test_twenty_reviewers_and_twenty_pollers_work_during_a_training(
    stock_backup, tmp_path, record, plant
):
    record(crowd(stock_backup, tmp_path, plant=plant, seconds=40))
