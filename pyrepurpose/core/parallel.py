"""Thread pools. The mapped function should release the GIL."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def start_parallel_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], thread_count: int
) -> Iterator[Iterator[Result]]:
    """Apply `function` to `items` on `thread_count` threads, in the background.

    Yields an iterator over the results, in the order of `items`. Leaving the block cancels the
    calls that have not started and waits for the others.
    """
    pool = ThreadPoolExecutor(thread_count)
    try:
        yield pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)


def map_in_parallel[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], thread_count: int
) -> list[Result]:
    """Apply `function` to `items` on `thread_count` threads, preserving order."""
    with start_parallel_map(function, items, thread_count) as results:
        return list(results)
