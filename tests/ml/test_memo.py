from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ml.memo import Memo

PAIR = np.dtype(("f4", 2))


def recall(memo, numbers, asked):
    def work_out(which):
        asked.extend(numbers[n] for n in which)
        return np.array([[numbers[n], -numbers[n]] for n in which])

    return memo.recall(list(map(str, numbers)), work_out, PAIR).tolist()


def test_only_what_is_not_yet_known_is_worked_out(tmp_path):
    asked = []
    recall(Memo(tmp_path), [1, 2], asked)

    rows = recall(Memo(tmp_path), [3, 2, 1, 2], asked)

    assert rows == [[3, -3], [2, -2], [1, -1], [2, -2]]
    assert asked == [1, 2, 3]


def test_results_are_not_shared_between_functions_with_other_causes(tmp_path):
    asked = []

    for weights in ("these", "those", "these"):
        recall(Memo(tmp_path).given(weights), [1], asked)

    assert asked == [1, 1]


def test_a_memo_that_does_not_grow_gives_what_it_has_and_writes_nothing(tmp_path):
    asked = []
    recall(Memo(tmp_path / "used"), [1], asked)

    for folder in ("used", "used", "new"):
        recall(Memo(tmp_path / folder, grows=False), [1, 2], asked)

    assert asked == [1, 2, 2, 1, 2]
    assert not (tmp_path / "new").exists()


def test_jobs_can_fill_one_memo_at_once(tmp_path):
    with ThreadPoolExecutor(4) as jobs:
        list(jobs.map(lambda n: recall(Memo(tmp_path), [n, n + 1], []), range(20)))
    asked = []

    assert recall(Memo(tmp_path), range(21), asked) == [[n, -n] for n in range(21)]
    assert not asked


def test_a_damaged_memo_is_begun_afresh(tmp_path):
    (tmp_path / f"{Memo().name}.sqlite3").write_bytes(b"left by a power cut" * 100)
    asked = []

    assert [recall(Memo(tmp_path), [1], asked) for _ in range(2)] == [[[1, -1]]] * 2
    assert asked == [1]
