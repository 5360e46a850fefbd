import pytest

from tests.apps.historian.reading import STATE


@pytest.fixture
def read(api):
    def rows(route, *columns, **query):
        """The chosen columns of every row, from all pages."""
        answer, found = api.get(f"/api/v1/tags/{route}/", {"tag": STATE} | query).json(), []
        while True:
            found += [tuple(row[column] for column in columns) for row in answer["results"]]
            if not answer["next"]:
                return found
            answer = api.get(answer["next"]).json()

    return rows


@pytest.fixture
def poll(api):
    cursor = "0"

    def new(**query):
        nonlocal cursor
        rows = []
        while True:
            answer = api.get(
                "/api/v1/tags/changes/", {"tag": STATE, "cursor": cursor} | query
            ).json()
            rows, cursor = rows + answer["results"], answer["cursor"]
            if not answer["next"]:
                return [(row["time"], row["value"]) for row in rows]

    return new
