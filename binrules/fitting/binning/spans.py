"""Every bin that can be made between a row of edges, and the best way to chain them."""

from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from binrules.measures.stats import Floats

_MOST_EDGES_KEPT = 110


class Spans:
    """The bins between every two of so many edges, in the order of their ends and then starts.

    A figure for each is kept in one flat array, which is half the size of a matrix.
    """

    def __init__(self, edges: int) -> None:
        self.edges, positions = edges, np.arange(edges)
        # The place of the first bin that ends at each edge. Edge k ends k bins.
        self.firsts = positions.cumsum() - positions
        self.ends = positions.repeat(positions)
        self.starts = np.arange(len(self.ends)) - self.firsts.take(self.ends)

    def place_of(self, start: int, end: int) -> int:
        return int(self.firsts.item(end)) + start

    def among(self, edges: NDArray[np.intp]) -> NDArray[np.intp]:
        """Return the places of the bins between some of the edges, in their own spans' order."""
        fewer = spans_of(len(edges))
        places: NDArray[np.intp] = self.firsts[edges][fewer.ends] + edges[fewer.starts]
        return places

    def as_matrix(self, figures: Floats, elsewhere: float) -> Floats:
        """Lay out a figure for each bin by its start and its end."""
        matrix = np.full((self.edges, self.edges), elsewhere)
        matrix[self.starts, self.ends] = figures
        return matrix

    def highest(self, figures: Floats) -> tuple[Floats, Floats]:
        """Return for each edge the highest figure of the bins that end there, and that start there.

        Where there is no such bin, it is -inf.
        """
        ending, starting = np.empty(self.edges), np.empty(self.edges)
        ending[0] = starting[-1] = -np.inf
        np.maximum.reduceat(figures, self.firsts[1:], out=ending[1:])
        order, firsts = self._by_start
        np.maximum.reduceat(figures.take(order), firsts, out=starting[:-1])
        return ending, starting

    @cached_property
    def _by_start(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The bins in the order of their starts, and where those of each start begin."""
        order = self.starts.argsort(kind="stable")
        return order, self.starts[order].searchsorted(np.arange(self.edges - 1))

    def best_chains(self, scores: Floats, most: int) -> Floats:
        """Return, for 1 to `most` bins and each edge, the best score of the cells before it."""
        best = np.empty((most, self.edges))
        best[:, 0] = -np.inf
        starts, firsts, reduce = self.starts, self.firsts[1:], np.maximum.reduceat
        best[0, 1:] = scores[firsts]
        for bins in range(1, most):
            totals = best[bins - 1].take(starts)
            totals += scores
            reduce(totals, firsts, out=best[bins, 1:])
        return best

    def trace(self, scores: Floats, best: Floats, bins: int) -> list[int]:
        """Return the edges of the best chain of so many bins, given the `best_chains`."""
        edges = [end := self.edges - 1]
        for before in range(bins - 2, -1, -1):
            first = self.firsts.item(end)
            edges.append(end := int((best[before, :end] + scores[first : first + end]).argmax()))
        return [0, *reversed(edges)]


_kept_spans = lru_cache(_MOST_EDGES_KEPT)(Spans)


def spans_of(edges: int) -> Spans:
    """Return the spans of so many edges. Small ones are shared, so don't write to them."""
    return _kept_spans(edges) if edges <= _MOST_EDGES_KEPT else Spans(edges)
