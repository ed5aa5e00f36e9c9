"""Bins as edges over a table of fine cells, with a log of how they came about."""

from bisect import bisect_left, insort
from collections.abc import Collection, Iterator
from typing import Literal

import numpy as np

from binrules.fitting.binning.constraints import Constraints
from binrules.measures.stats import Floats

# The edge that goes or comes, between the edges of its two bins, and why.
Change = tuple[Literal["merge", "split"], int, int, int, str]


class Partition:
    """Bins as edges over a row of fine cells, none of which is empty.

    Edge k lies before cell k. A partition starts as one bin for each stretch between forced edges.
    """

    def __init__(self, rows: Floats, limits: Constraints, forced: Collection[int] = ()) -> None:
        self.limits, self.size, self.forced = limits, len(rows), set(forced)
        self.max_bins, self.min_bins = limits.options.max_bins, limits.options.min_bins
        self.trend = limits.trend
        self.cells, self.cumulative = rows, _cumulative(rows)
        # Reading single numbers is several times faster from a list than from an array.
        self._sums: list[list[float]] = self.cumulative.tolist()
        self.edges = sorted({0, self.size, *forced})
        self.start = list(self.edges)
        # Each edge that came or went, and why. Flat lists give the garbage collector no work.
        self.changed: list[int] = []
        self.reasons: list[str] = []

    def __len__(self) -> int:
        return len(self.edges) - 1

    def start_from_cells(self) -> None:
        self.edges = list(range(self.size + 1))
        self.start, self.changed, self.reasons = list(self.edges), [], []

    def changes(self) -> Iterator[Change]:
        edges = list(self.start)
        for edge, reason in zip(self.changed, self.reasons, strict=True):
            at = bisect_left(edges, edge)
            if edges[at] == edge:
                del edges[at]
                yield "merge", edges[at - 1], edge, edges[at], reason
            else:
                yield "split", edges[at - 1], edge, edges[at], reason
                edges.insert(at, edge)

    def counts(self, low: int, high: int) -> list[float]:
        """Return each class's effective rows between two edges."""
        return [sums[high] - sums[low] for sums in self._sums]

    def bins(self) -> list[list[float]]:
        return list(map(self.counts, self.edges, self.edges[1:]))

    def merge(self, edge: int, reason: str) -> None:
        del self.edges[bisect_left(self.edges, edge)]
        self.changed.append(edge)
        self.reasons.append(reason)

    def split(self, edge: int, reason: str) -> None:
        insort(self.edges, edge)
        self.changed.append(edge)
        self.reasons.append(reason)


def _cumulative(cells: Floats) -> Floats:
    """Sum the cells up to each edge, as an array of classes × edges."""
    sums = np.zeros((cells.shape[1], len(cells) + 1))
    cells.T.cumsum(axis=1, out=sums[:, 1:])
    return sums
