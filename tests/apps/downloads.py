import csv
import io


def rows_of(response):
    """The rows of a CSV download."""
    assert response.status_code == 200
    return list(csv.DictReader(io.StringIO(response.getvalue().decode())))
