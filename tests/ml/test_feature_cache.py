from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ml.feature_cache import FeatureCache

PAIR = np.dtype(("f4", 2))


def get_or_compute(feature_cache, numbers, asked):
    def compute(which):
        asked.extend(numbers[n] for n in which)
        return np.array([[numbers[n], -numbers[n]] for n in which])

    return feature_cache.get_or_compute(list(map(str, numbers)), compute, PAIR).tolist()


def test_only_the_missing_rows_are_computed(tmp_path):
    asked = []
    get_or_compute(FeatureCache(tmp_path), [1, 2], asked)

    rows = get_or_compute(FeatureCache(tmp_path), [3, 2, 1, 2], asked)

    assert rows == [[3, -3], [2, -2], [1, -1], [2, -2]]
    assert asked == [1, 2, 3]


def test_results_are_not_shared_between_functions_with_other_dependencies(tmp_path):
    asked = []

    for weights in ("these", "those", "these"):
        get_or_compute(FeatureCache(tmp_path).keyed_by(weights), [1], asked)

    assert asked == [1, 1]


def test_a_read_only_cache_gives_what_it_has_and_writes_nothing(tmp_path):
    asked = []
    get_or_compute(FeatureCache(tmp_path / "used"), [1], asked)

    for folder in ("used", "used", "new"):
        get_or_compute(FeatureCache(tmp_path / folder, writable=False), [1, 2], asked)

    assert asked == [1, 2, 2, 1, 2]
    assert not (tmp_path / "new").exists()


def test_jobs_can_fill_one_cache_at_once(tmp_path):
    with ThreadPoolExecutor(4) as jobs:
        list(jobs.map(lambda n: get_or_compute(FeatureCache(tmp_path), [n, n + 1], []), range(20)))
    asked = []

    assert get_or_compute(FeatureCache(tmp_path), range(21), asked) == [[n, -n] for n in range(21)]
    assert not asked


def test_a_damaged_cache_is_begun_afresh(tmp_path):
    (tmp_path / f"{FeatureCache().name}.sqlite3").write_bytes(b"left by a power cut" * 100)
    asked = []

    assert [get_or_compute(FeatureCache(tmp_path), [1], asked) for _ in range(2)] == [[[1, -1]]] * 2
    assert asked == [1]
