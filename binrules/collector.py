"""Fewer of Python's searches for reference cycles, while a spec is fitted, built or lowered."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_BETWEEN_SEARCHES = 200_000


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Put off garbage collection during work that makes many small objects, and keeps them.

    Every few thousand of them would otherwise start a search, at times of the whole heap.
    """
    usual = gc.get_threshold()[0]
    if not 0 < usual < OBJECTS_BETWEEN_SEARCHES:
        yield
        return
    gc.set_threshold(OBJECTS_BETWEEN_SEARCHES)
    try:
        yield
    finally:
        gc.set_threshold(usual)
