from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.operations.backup.database_copy import opened


def test_migrating_a_second_database_leaves_the_live_one_alone(tmp_path):
    with CaptureQueriesContext(connection) as live, opened(tmp_path / "second.sqlite3"):
        pass

    assert [query["sql"] for query in live] == []
