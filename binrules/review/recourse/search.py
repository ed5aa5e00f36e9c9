"""The most points for each number of changes, by eliminating one lever at a time.

Points add up, and each feature reads few levers. So the best option of a lever depends only on the
levers that share a feature with it, and no combination of them all is ever listed.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from binrules.errors import BinrulesError, listing
from binrules.measures.stats import Floats

Scope = tuple[int, ...]
"""The positions of the levers that an array has axes for, in ascending order."""

Choice = dict[int, NDArray[np.intp]]
"""Each row's option, by the lever's position. Option 0 is to stay."""

T = TypeVar("T")

ROWS_AT_A_TIME = 16_384
_MOST_CELLS = 4_000_000


class TooManyCellsError(Exception):
    """An array would be too large, so fewer rows must be searched at a time."""


def checked(shape: tuple[int, ...]) -> tuple[int, ...]:
    if math.prod(shape) > _MOST_CELLS:
        raise TooManyCellsError
    return shape


def in_blocks(work: Callable[[slice], T], rows: int, levers: Sequence[str]) -> Iterator[T]:
    """Work on as many rows at a time as the options of these levers leave room for."""
    start, step = 0, ROWS_AT_A_TIME
    while start < rows:
        try:
            yield work(slice(start, start + step))
            start += step
        except TooManyCellsError:
            if step == 1:
                raise BinrulesError(
                    f"Pairs or formulas tie {listing(levers)} into too many combinations. "
                    "Name fewer."
                ) from None
            step //= 4


def spread(values: NDArray[Any], scope: Scope, wider: Scope) -> NDArray[Any]:
    """Give an array, whose last axes are its scope's and the rows', an axis for each of `wider`."""
    absent = [at - len(wider) - 1 for at, lever in enumerate(wider) if lever not in scope]
    return np.expand_dims(values, absent)


def picked(values: NDArray[Any], scope: Scope, choice: Choice) -> NDArray[Any]:
    """Return each row's entry of such an array under a choice."""
    places: Any = (..., *(choice[each] for each in scope), np.arange(values.shape[-1]))
    return np.asarray(values[places])


@dataclass(frozen=True)
class Gains:
    """The `best` points by number of changes, option of each lever in the scope, and row.

    Given each row's number of changes, `trace` adds to a choice the options that gave its best.
    """

    scope: Scope
    best: Floats
    trace: Callable[[NDArray[np.intp], Choice], None] = lambda changes, choice: None


def best_by_changes(terms: Sequence[Gains], sizes: Sequence[int]) -> Gains:
    """Return the best sum of the terms, over levers that have so many options each."""
    rows = terms[0].best.shape[-1]
    tables = [*terms, *(_counting(at, size, rows) for at, size in enumerate(sizes))]

    def cells(lever: int) -> int:
        tied = {other for each in tables if lever in each.scope for other in each.scope}
        return math.prod(sizes[each] for each in tied - {lever})

    left = set(range(len(sizes)))
    while left:
        left.remove(lever := min(sorted(left), key=cells))
        own = sorted((e for e in tables if lever in e.scope), key=lambda each: len(each.best))
        tables = [each for each in tables if lever not in each.scope]
        tables.append(_without(reduce(_sum, own), lever))
    return best_of_all(tables)


def best_of_all(tables: Sequence[Gains]) -> Gains:
    """Return the best sum of tables whose levers have all been eliminated."""
    return reduce(_sum, sorted(tables, key=lambda each: len(each.best)))


def _counting(lever: int, size: int, rows: int) -> Gains:
    """Return the term by which every option of a lever but the first is one change."""
    best = np.full((2, size, 1), -np.inf)
    best[0, 0] = best[1, 1:] = 0
    return Gains((lever,), np.broadcast_to(best, (2, size, rows)))


def _sum(first: Gains, second: Gains) -> Gains:
    scope = tuple(sorted({*first.scope, *second.scope}))
    one, other = (spread(each.best, each.scope, scope) for each in (first, second))
    shape = np.broadcast_shapes(one.shape[1:], other.shape[1:])
    best = np.full(checked((len(one) + len(other) - 1, *shape)), -np.inf)
    for changes, own in enumerate(other):
        part = best[changes : changes + len(one)]
        np.maximum(part, one + own, out=part)

    def trace(changes: NDArray[np.intp], choice: Choice) -> None:
        ours, theirs = (picked(each.best, each.scope, choice) for each in (first, second))
        rest = changes - np.arange(len(theirs))[:, None]
        sums = np.take_along_axis(ours, rest.clip(0, len(ours) - 1), axis=0) + theirs
        later = np.where((rest >= 0) & (rest < len(ours)), sums, -np.inf).argmax(axis=0)
        first.trace((changes - later).clip(0, len(ours) - 1), choice)
        second.trace(later, choice)

    return Gains(scope, best, trace)


def _without(table: Gains, lever: int) -> Gains:
    axis = 1 + table.scope.index(lever)

    def trace(changes: NDArray[np.intp], choice: Choice) -> None:
        every = choice | {lever: np.arange(table.best.shape[axis])[:, None]}
        places = (changes, *(every[each] for each in table.scope), np.arange(len(changes)))
        choice[lever] = table.best[places].argmax(axis=0)
        table.trace(changes, choice)

    return Gains(tuple(each for each in table.scope if each != lever), table.best.max(axis), trace)
