"""The switch for reading generated SQL back, which costs more than writing it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

proofreads: ContextVar[bool] = ContextVar("proofreads", default=True)


@contextmanager
def without_proofreading() -> Iterator[None]:
    """Skip reading SQL back, for text that is only compared with a file and never run."""
    token = proofreads.set(False)
    try:
        yield
    finally:
        proofreads.reset(token)
