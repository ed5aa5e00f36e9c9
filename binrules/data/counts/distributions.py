"""How a numeric column is spread by class. Fitters ask these few questions, and never see rows."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.counts.effective_rows import rows_of
from binrules.measures.stats import Floats

# So many neighbouring values are added up once, as a stretch.
_STRETCH = 64
# From this many distinct values, stretches are quicker.
_MANY_VALUES = 2**16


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
        glance = self.values[:: len(self.values) // (4 * limit + 1) + 1]
        if np.count_nonzero(glance[1:] != glance[:-1]) >= limit:
            return None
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
        values, *by_class = (
            each if each is None else _joined(each, _between(each, codes))
            for each in (self.values, *self.by_class)
        )
        assert values is not None
        remaining = SortedRows(values, by_class, self.row_weights)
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
        self.ranks = np.concatenate([[0], self._steps().cumsum()])
        self.rows = float(self.ranks[-1])

    def _steps(self) -> Floats:
        """Return the rows from each of `ranks` to the next."""
        return rows_of(self.table, self.row_weights)

    def counts(self, cuts: Floats) -> Floats:
        return _sums_between(self.table, self.values.searchsorted(cuts, "right"))

    def distinct(self, limit: int) -> Floats | None:
        return self.values.copy() if len(self.values) <= limit else None

    def without(self, codes: Sequence[float]) -> "ValueCounts":
        kept = _between(self.values, codes)
        values, table = _joined(self.values, kept), _joined(self.table.T, kept).T
        return value_counts(values, table, self.missing, self.row_weights)

    def value_at(self, ranks: Floats) -> Floats:
        return self.values.take(self.ranks.searchsorted(ranks) - 1, mode="clip")

    def ranks_of(self, values: Floats) -> tuple[Floats, Floats]:
        places = [self.values.searchsorted(values), self.values.searchsorted(values, "right")]
        below, through = self._rows_before(np.array(places))
        return below, through

    def _rows_before(self, places: NDArray[np.intp]) -> Floats:
        return self.ranks[places]


class ManyValueCounts(ValueCounts):
    """So many values that only stretches of them have `ranks`, and an answer looks into a few."""

    def __init__(self, values: Floats, table: Floats, missing: Floats, row_weights: Floats) -> None:
        starts = np.arange(0, len(values), _STRETCH)
        self.stretches = np.add.reduceat(table.T, starts, axis=1).T
        super().__init__(values, table, missing, row_weights)

    def _steps(self) -> Floats:
        return rows_of(self.stretches, self.row_weights)

    def counts(self, cuts: Floats) -> Floats:
        edges = self.values.searchsorted(cuts, "right")
        places = _places_in(np.unique(edges // _STRETCH)).ravel()
        places = places[places < len(self.values)]
        uncut = self.stretches.copy()
        uncut[places[::_STRETCH] // _STRETCH] = 0
        in_cut = _sums_between(self.table[places], places.searchsorted(edges))
        return in_cut + _sums_between(uncut, edges // _STRETCH)

    def value_at(self, ranks: Floats) -> Floats:
        stretches = (self.ranks.searchsorted(ranks) - 1).clip(0, len(self.ranks) - 1)
        passed = (self._ranks_in(stretches)[..., 1:] < ranks[..., None]).sum(axis=-1)
        found: Floats = self.values.take(stretches * _STRETCH + passed, mode="clip")
        return found

    def _rows_before(self, places: NDArray[np.intp]) -> Floats:
        stretches, within = np.divmod(places, _STRETCH)
        return np.take_along_axis(self._ranks_in(stretches), within[..., None], -1)[..., 0]

    def _ranks_in(self, stretches: NDArray[np.intp]) -> Floats:
        """Return the rows before each value of these stretches, and after the last."""
        places = np.minimum(_places_in(stretches.ravel()), len(self.values) - 1).ravel()
        lines = np.array([weights[places] for weights in self.table.T]).T
        ranks = np.empty((*stretches.shape, _STRETCH + 1))
        ranks[..., 0] = self.ranks[stretches]
        ranks[..., 1:] = rows_of(lines, self.row_weights).reshape(*stretches.shape, _STRETCH)
        return ranks.cumsum(axis=-1, out=ranks)


def value_counts(
    values: Floats, table: Floats, missing: Floats, row_weights: Floats
) -> ValueCounts:
    """Return the kind of counts that answers soonest for this many values.

    The kinds round a rank's last digits differently, so every counter must choose here.
    """
    kind = ValueCounts if len(values) < _MANY_VALUES else ManyValueCounts
    return kind(values, table, missing, row_weights)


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


def _places_in(stretches: NDArray[np.intp]) -> NDArray[np.intp]:
    return stretches[..., None] * _STRETCH + np.arange(_STRETCH)


def _sums_between(table: Floats, edges: NDArray[np.intp]) -> Floats:
    """Add up a table's lines before the first of these ascending places, and from each on."""
    edges = np.concatenate([[0], edges, [len(table)]])
    filled = edges[:-1] < edges[1:]
    sums = np.zeros((len(filled), table.shape[1]))
    sums[filled] = np.add.reduceat(table, edges[:-1][filled])
    return sums


def _between(ascending: Floats, codes: Sequence[float]) -> list[slice]:
    """Return the parts of the values that equal none of the codes."""
    ordered = np.sort(codes)
    starts = [0, *ascending.searchsorted(ordered, "right")]
    return list(map(slice, starts, [*ascending.searchsorted(ordered, "left"), len(ascending)]))


def _joined(array: Floats, parts: Sequence[slice]) -> Floats:
    return np.concatenate([array[..., part] for part in parts], axis=-1)


def _without_nan(ascending: Floats) -> Floats:
    if len(ascending) and math.isnan(ascending[-1]):
        return ascending[: ascending.searchsorted(np.inf, "right")]
    return ascending
