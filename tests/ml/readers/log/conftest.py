import pytest

from ml.readers.log.options import LogOptions
from ml.readers.log.reading import Log
from ml.readers.mapping import TableMapping


@pytest.fixture
def log(tmp_path):
    def opened(text, encoding="utf-8", **mapping):
        (path := tmp_path / "log.csv").write_bytes(text.encode(encoding))
        return Log(path, TableMapping(**mapping.pop("mapping", mapping)))

    return opened


@pytest.fixture
def read(log):
    def series(text, tag="", encoding="utf-8", mapping=None, **options):
        return log(text, encoding, mapping=mapping or {}).series(tag, LogOptions(**options))

    return series
