"""Work on columns side by side. numpy releases the GIL, so threads are enough."""

import math
import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

# Below this, handing the GIL back and forth costs more than the second core gains.
_FEWEST_ROWS = 2**16
# The `rows` of items that are each enough work for a thread, such as blocks of a file.
MANY_ROWS = 10**9
MOST_THREADS = 8
# Handing over a task can cost more than the work on a column, so a wide table goes in groups.
_MOST_TASKS = 128

_thread_pools = cache(ThreadpoolController)
# By process, since a forked one has none of its parent's threads, and by size.
_idle_pools: defaultdict[tuple[int, int], list[ThreadPoolExecutor]] = defaultdict(list)


def one_blas_thread() -> Any:
    """Return a context in which BLAS starts no threads. On a busy machine those only spin."""
    return _thread_pools().limit(limits=1, user_api="blas")


def map_columns(
    work: Callable[[T], R], items: Iterable[T], rows: int, most_held: int = 2 * MOST_THREADS + 1
) -> Iterator[R]:
    """Apply `work` to each item in threads, and yield the results in order, holding only a few."""
    threads = 1 if rows < _FEWEST_ROWS else min(os.cpu_count() or 1, MOST_THREADS)
    if threads == 1:
        yield from map(work, items)
        return
    if isinstance(items, Sequence) and len(items) > _MOST_TASKS:
        size = math.ceil(len(items) / _MOST_TASKS)
        groups = [items[at : at + size] for at in range(0, len(items), size)]
        for results in map_columns(lambda group: list(map(work, group)), groups, rows):
            yield from results
        return
    pending: deque[Future[R]] = deque()
    with _borrowed_pool(threads) as pool:
        for item in items:
            pending.append(pool.submit(copy_context().run, work, item))
            if len(pending) >= min(2 * threads + 1, most_held):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def _borrowed_pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """Lend a pool that is kept for the next job, as new threads are slow to find their cores.

    No two jobs share one at a time, so work may itself call `map_columns`.
    """
    idle = _idle_pools[os.getpid(), threads]
    try:
        pool = idle.pop()
    except IndexError:
        pool = ThreadPoolExecutor(threads)
    try:
        yield pool
    except BaseException:
        pool.shutdown(cancel_futures=True)  # After Ctrl-C or an error, no more work starts.
        raise
    idle.append(pool)
