"""A pause in Python's search for reference cycles, while a spec or its rules are built."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Put off garbage collection during work that makes many small objects, and keeps them.

    Every few thousand of them would otherwise start a search, at times of the whole heap.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
