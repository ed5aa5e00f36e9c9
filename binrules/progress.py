"""The progress of long loops, which is drawn only where a `display` has been set."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
Display = Callable[[Iterable[Any], str, int | None], Iterable[Any]]

display: ContextVar[Display | None] = ContextVar("display", default=None)


def track(steps: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    draw = display.get()
    return draw(steps, description, total) if draw else steps
