"""Grouping rows by a column's value, and adding them up in a way that their order can't change."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from binrules.stats import Floats

Positions = NDArray[np.int64]
Codes = NDArray[np.int32]

_HIGHEST = np.iinfo(np.int64).max
_BLOCK_ROWS = 2**16  # A block stays in cache while it is worked on.
# Hashing beats sorting up to about this many distinct values, which a sample can tell.
_MOST_VALUES_TO_HASH = 15_000
_SAMPLED_ROWS = 2**12
_FEWEST_ROWS_TO_HASH = 2**16


@dataclass(frozen=True)
class Groups:
    """A column's `distinct` numbers in order, and each row's place among them from 1, or 0 for NaN.

    `codes` are those of the rows at the positions `order` or, without one, of the rows as they lie.
    """

    distinct: Floats
    codes: Codes
    order: Positions | None = None

    @property
    def by_row(self) -> Codes:
        """The codes of the rows as they lie."""
        if self.order is None:
            return self.codes
        codes = np.empty_like(self.codes)
        codes[self.order] = self.codes
        return codes


def group_by_value(values: Floats) -> Groups:
    """Group the rows by their number, in whichever order is quickest."""
    if _has_few_values(values):
        hashed = pa.array(values).dictionary_encode()
        few = _group_by_sorting(np.asarray(hashed.dictionary))
        return Groups(few.distinct, few.by_row.take(np.asarray(hashed.indices), mode="wrap"))
    return _group_by_sorting(values)


def factorize(values: Floats) -> tuple[Floats, Codes]:
    """Return the distinct numbers in order, and each row's code as `Groups` has it."""
    groups = group_by_value(np.asarray(values, np.float64))
    return groups.distinct, groups.by_row


def _has_few_values(values: Floats) -> bool:
    if len(values) < _FEWEST_ROWS_TO_HASH:
        return False
    rows = np.unique(values[:: len(values) // _SAMPLED_ROWS], return_counts=True)[1]
    once, twice = (np.count_nonzero(rows == times) for times in (1, 2))
    unseen = once * (once - 1) / (2 * (twice + 1))  # Chao's estimate.
    return bool(len(rows) + unseen <= _MOST_VALUES_TO_HASH)


def _group_by_sorting(values: Floats) -> Groups:
    order, ascending = stable_order(values)
    ascending = ascending[: ascending.searchsorted(np.inf, "right")]
    is_new = np.ones(len(ascending), np.bool_)
    np.not_equal(ascending[1:], ascending[:-1], out=is_new[1:])
    codes = np.zeros(len(values), np.int32)
    is_new.cumsum(out=codes[: len(ascending)])
    return Groups(ascending if is_new.all() else ascending[is_new], codes, order)


def sum_by_cell(cells: NDArray[Any], figures: Floats, size: int) -> Floats:
    """Add up each cell's figures, none of which is negative, as good as exactly.

    Each figure is split into a part so coarse that its sums are exact, and a rest too small for the
    rounding of its sums to show. So the order of the rows doesn't reach the last digit.
    """
    above_any_sum = 2.0 ** math.frexp(figures.max(initial=0) * len(figures))[1]
    sums, rests = np.zeros(size), np.zeros(size)
    for block in _blocks(len(cells)):
        places, coarse = cells[block].astype(np.intp), figures[block] + above_any_sum
        coarse -= above_any_sum
        np.add.at(sums, places, coarse)
        np.add.at(rests, places, figures[block] - coarse)
    sums += rests
    return sums


def _blocks(rows: int) -> Iterator[slice]:
    return (slice(start, start + _BLOCK_ROWS) for start in range(0, rows, _BLOCK_ROWS))


def stable_order(values: Floats) -> tuple[Positions, Floats]:
    """Return the positions that sort values stably, with NaN last, and the sorted values.

    A plain sort is several times faster than `argsort`, so each value's last bits give way to its
    position. The few values that differ only there are put right afterwards.
    """
    low_bits = (1 << len(values).bit_length()) - 1
    keys = np.arange(len(values), dtype=np.int64)
    for block in _blocks(len(values)):
        keys[block] |= _as_integers(values[block]) & ~low_bits
    keys.sort()
    order = keys & low_bits
    ascending = values.take(order, mode="wrap")
    if len(shared := np.unique(keys[1:][ascending[1:] < ascending[:-1]] & ~low_bits)):
        starts, stops = keys.searchsorted(shared), keys.searchsorted(shared | low_bits, "right")
        sizes = stops - starts
        rows = np.arange(sizes.sum()) + (stops - sizes.cumsum()).repeat(sizes)
        moves = rows[ascending[rows].argsort(kind="stable")]
        order[rows], ascending[rows] = order[moves], ascending[moves]
    return order, ascending


def _as_integers(values: Floats) -> Positions:
    """Return integers that are in the order of the values."""
    bits = (values + 0.0).view(np.int64)  # Adding 0 turns -0.0 into 0.
    bits ^= (bits >> 63) & _HIGHEST  # Negative doubles ascend as their bits descend.
    np.putmask(bits, values != values, _HIGHEST)
    return bits
