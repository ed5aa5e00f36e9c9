"""How a numeric column is spread by class. Fitters ask these few questions, and never see rows."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.counts.effective_rows import cumulative_rows
from binrules.stats import Floats


class Distribution(ABC):
    """The spread of a numeric column's values in each class.

    `values` ascend and hold no NaN. A rank counts effective rows, from the lowest value up.
    """

    values: Floats
    missing: Floats
    rows: float

    @abstractmethod
    def counts(self, cuts: Floats) -> Floats:
        """Return the weight of each class in each of the bins that these ascending cuts make."""

    @abstractmethod
    def without(self, codes: Sequence[float]) -> "Distribution":
        """Return the values that equal none of these."""

    @abstractmethod
    def value_at(self, ranks: Floats) -> Floats:
        """Return the lowest value that has at least this many rows at or below it."""

    @abstractmethod
    def ranks_of(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the rows below each value, and the rows at or below it."""

    def distinct(self, limit: int) -> Floats | None:
        """Return each value once, or None if there are more than `limit`."""
        is_new = self.values[1:] != self.values[:-1]
        if np.count_nonzero(is_new) >= limit:
            return None
        return np.concatenate([self.values[:1], self.values[1:][is_new]])

    def neighbours(self, cuts: Floats) -> tuple[Floats, Floats]:
        """Return the values on each side of cuts that have rows on both."""
        above = self.values.searchsorted(cuts, "right")
        return self.values[above - 1], self.values[above]

    def counts_of(self, value: float) -> Floats:
        with np.errstate(over="ignore"):
            found: Floats = self.counts(np.array([np.nextafter(value, -np.inf), value]))[1]
        return found


class SortedRows(Distribution):
    """A distribution of rows that weigh the same within each class.

    Plain sorts are several times faster than grouping. The largest class is None in `by_class`:
    its counts are what the others leave.
    """

    def __init__(
        self, values: Floats, by_class: Sequence[Floats | None], row_weights: Floats
    ) -> None:
        self.values, self.row_weights = _without_nan(values), row_weights
        self.rows = len(self.values)
        self.by_class, missing = list(by_class), [0] * len(by_class)
        for position, own in enumerate(by_class):
            if own is None:
                self.largest = position
            else:
                present = self.by_class[position] = _without_nan(own)
                missing[position] = len(own) - len(present)
        missing[self.largest] = len(values) - self.rows - sum(missing)
        self.missing = row_weights * missing

    def counts(self, cuts: Floats) -> Floats:
        cumulative = np.zeros((len(self.by_class), len(cuts) + 2))
        rest = cumulative[self.largest]
        rest[1:-1], rest[-1] = self.values.searchsorted(cuts, "right"), self.rows
        for position, values in enumerate(self.by_class):
            if values is not None:
                own = cumulative[position]
                own[1:-1], own[-1] = values.searchsorted(cuts, "right"), len(values)
                rest -= own
        return (cumulative[:, 1:] - cumulative[:, :-1]).T * self.row_weights

    def without(self, codes: Sequence[float]) -> "SortedRows":
        ordered = np.sort(codes)

        def rest(values: Floats) -> Floats:
            starts = [0, *values.searchsorted(ordered, "right")]
            stops = [*values.searchsorted(ordered, "left"), len(values)]
            return np.concatenate([values[a:b] for a, b in zip(starts, stops, strict=True)])

        by_class = [each if each is None else rest(each) for each in self.by_class]
        remaining = SortedRows(rest(self.values), by_class, self.row_weights)
        remaining.missing = self.missing
        return remaining

    def value_at(self, ranks: Floats) -> Floats:
        return self.values.take(np.ceil(ranks).astype(np.intp) - 1, mode="clip")

    def ranks_of(self, values: Floats) -> tuple[NDArray[Any], NDArray[Any]]:
        return self.values.searchsorted(values, "left"), self.values.searchsorted(values, "right")


class ValueCounts(Distribution):
    """Distinct values with the weight of each class, as GROUP BY gives them."""

    def __init__(self, values: Floats, table: Floats, missing: Floats, row_weights: Floats) -> None:
        self.values, self.table, self.missing, self.row_weights = (
            values,
            table,
            missing,
            row_weights,
        )
        self.ranks = cumulative_rows(table, row_weights)
        self.rows = float(self.ranks[-1])

    def counts(self, cuts: Floats) -> Floats:
        edges = np.concatenate([[0], self.values.searchsorted(cuts, "right"), [len(self.values)]])
        filled = edges[:-1] < edges[1:]
        counts = np.zeros((len(cuts) + 1, self.table.shape[1]))
        for weights, sums in zip(self.table.T, counts.T, strict=True):
            sums[filled] = np.add.reduceat(weights, edges[:-1][filled])
        return counts

    def without(self, codes: Sequence[float]) -> "ValueCounts":
        kept = ~np.isin(self.values, codes)
        return ValueCounts(self.values[kept], self.table[kept], self.missing, self.row_weights)

    def value_at(self, ranks: Floats) -> Floats:
        return self.values.take(self.ranks.searchsorted(ranks) - 1, mode="clip")

    def ranks_of(self, values: Floats) -> tuple[Floats, Floats]:
        below = self.ranks[self.values.searchsorted(values, "left")]
        return below, self.ranks[self.values.searchsorted(values, "right")]


class RangeCounts(ValueCounts):
    """Fine ranges, from `lows` to `values`. Cuts fall between them, so counts are exact."""

    def __init__(
        self, lows: Floats, highs: Floats, table: Floats, missing: Floats, row_weights: Floats
    ) -> None:
        super().__init__(highs, table, missing, row_weights)
        self.lows = lows

    def value_at(self, ranks: Floats) -> Floats:
        """Find the value at each rank, as if each range's rows were evenly spread."""
        at = np.clip(self.ranks.searchsorted(ranks) - 1, 0, len(self.values) - 1)
        low, high = self.lows[at], self.values[at]
        with np.errstate(all="ignore"):
            part = (ranks - self.ranks[at]) / (self.ranks[at + 1] - self.ranks[at])
            between = np.clip(low + part * (high - low), low, high)
        return np.where(np.isfinite(between), between, high)

    def neighbours(self, cuts: Floats) -> tuple[Floats, Floats]:
        above = self.values.searchsorted(cuts, "right")
        return self.values[above - 1], self.lows[above]

    def without(self, codes: Sequence[float]) -> "RangeCounts":
        kept = ~np.isin(self.values, codes)
        ranges = self.lows[kept], self.values[kept], self.table[kept]
        return RangeCounts(*ranges, self.missing, self.row_weights)


def _without_nan(ascending: Floats) -> Floats:
    if len(ascending) and math.isnan(ascending[-1]):
        return ascending[: ascending.searchsorted(np.inf, "right")]
    return ascending
