import numpy as np
import pytest

from ml.burner.features.preprocessing import Preprocessing
from ml.burner.features.seconds import reduce_to_seconds
from ml.burner.view import View
from ml.readers.video import Video


@pytest.fixture(scope="session")
def seconds_of():
    def reduce(path, view=None):
        return np.concatenate(
            list(reduce_to_seconds(Video(path).frames(), view or View(), Preprocessing()))
        )

    return reduce
