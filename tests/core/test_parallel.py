import threading

import pytest

from pyrepurpose.core.parallel import map_in_parallel


def test_map_in_parallel_runs_concurrently_and_preserves_order():
    barrier = threading.Barrier(3, timeout=30)

    def wait_and_negate(item):
        barrier.wait()
        return -item

    assert map_in_parallel(wait_and_negate, range(6), 3) == [0, -1, -2, -3, -4, -5]


def test_map_in_parallel_propagates_exception():
    with pytest.raises(ZeroDivisionError):
        map_in_parallel(lambda item: 1 / item, [1, 0], 2)
