"""Grouping rows by a column's value, and adding them up in a way that their order can't change."""

import math
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from binrules.data.columns.arrays import code_type
from binrules.measures.stats import Floats
from binrules.scoring import look_up
from binrules.scoring.columns import BLOCK_ROWS, blocks

Positions = NDArray[np.signedinteger[Any]]
Codes = NDArray[np.int32]

_HIGHEST = np.iinfo(np.int64).max
# The bits of infinity, and of the usual NaN. Others have a sign or a payload.
_INFINITY, _NAN = 0x7FF0 << 48, 0x7FF8 << 48
# Hashing beats sorting up to about this many distinct values, which a sample can tell.
_MOST_VALUES_TO_HASH = 15_000
_SAMPLED_ROWS = 2**12
_FEWEST_ROWS_TO_LIST = 2**16
_MOST_STEPS = 2**16
_MOST_DECIMALS = 4
# Adding to a sum waits for the last addition to it, so each of a few cells gets several sums.
_MOST_CELLS_IN_LANES = 16
_LANES = 8
_ENTRIES_IN_A_CACHE_LINE = 8


class Runs:
    """A column's rows in the order of their numbers, in which equal numbers form a run.

    `order` has the positions of the rows with a number, and `gaps` those of the rows with NaN.
    `is_first` marks the rows of `order` that start a run, and `distinct` has each run's number.
    """

    def __init__(self, values: Floats) -> None:
        order, ascending = stable_order(values)
        ascending = ascending[: ascending.searchsorted(np.inf, "right")]
        self.order, self.gaps = order[: len(ascending)], order[len(ascending) :]
        self.is_first = np.ones(len(ascending), np.bool_)
        np.not_equal(ascending[1:], ascending[:-1], out=self.is_first[1:])
        self.distinct = ascending if self.is_first.all() else ascending[self.is_first]

    def codes(self) -> Codes:
        """Return the run of each row as it lies, from 1, or 0 for NaN."""
        codes = np.zeros(len(self.order) + len(self.gaps), np.int32)
        codes[self.order] = self.is_first.cumsum(dtype=np.int32)
        return codes


def factorize(values: Floats) -> tuple[Floats, Codes]:
    """Return the distinct numbers in order, and each row's place among them from 1 (NaN has 0)."""
    values = np.asarray(values, np.float64)
    if few := listed(values):
        numbers, positions = few
        is_unused = np.ones(len(numbers), np.bool_)
        is_unused[positions] = False
        runs = Runs(np.where(is_unused, np.nan, numbers))
        return runs.distinct, runs.codes().take(positions, mode="wrap")
    runs = Runs(values)
    return runs.distinct, runs.codes()


def listed(values: Floats) -> tuple[Floats, NDArray[Any]] | None:
    """Return a short list of numbers and each row's position in it, if that needs no sort.

    The list is in no order, and may hold both zeros, NaN many times, and numbers of no row.
    """
    if len(values) < _FEWEST_ROWS_TO_LIST:
        return None
    sampled, rows = np.unique(values[:: len(values) // _SAMPLED_ROWS], return_counts=True)
    if found := _on_grid(values, sampled[~np.isnan(sampled)]):
        return found
    once, twice = (np.count_nonzero(rows == times) for times in (1, 2))
    unseen = once * (once - 1) / (2 * (twice + 1))  # Chao's estimate.
    if len(rows) + unseen > _MOST_VALUES_TO_HASH:
        return None
    hashed = pa.array(values).dictionary_encode()
    return np.asarray(hashed.dictionary), np.asarray(hashed.indices)


@np.errstate(all="ignore")
def _on_grid(values: Floats, sampled: Floats) -> tuple[Floats, NDArray[Any]] | None:
    """List numbers of a few decimals in a narrow range, such as ages or rates, by their digits.

    The `sampled` ones, which ascend, suggest the decimals.
    """
    scales = (10.0**decimals for decimals in range(_MOST_DECIMALS + 1))
    scale = next((e for e in scales if (np.rint(sampled * e) / e == sampled).all()), None)
    if not (scale and len(sampled) and (sampled[-1] - sampled[0]) * scale < _MOST_STEPS):
        return None
    digits, gaps = np.empty(len(values), np.int32), []
    for block in blocks(len(values)):
        own, whole = values[block], digits[block]
        whole[:] = own if scale == 1 else np.rint(own * scale)
        others = np.flatnonzero((whole if scale == 1 else whole / scale) != own)
        if len(others):
            if not np.isnan(own[others]).all():
                return None
            whole[others] = np.rint(sampled[:1] * scale)
            gaps.append(others + block.start)
    lowest, highest = int(digits.min()), int(digits.max())
    if highest - lowest >= _MOST_STEPS:
        return None
    digits -= lowest
    for rows in gaps:
        digits[rows] = highest - lowest + 1
    return np.append(np.arange(lowest, highest + 1) / scale, np.nan), digits


def sum_by_cell(cells: NDArray[Any], figures: Floats, size: int) -> Floats:
    """Add up each cell's figures, none of which is negative, as good as exactly.

    Each figure is split into a part so coarse that its sums are exact, and a rest too small for the
    rounding of its sums to show. So the order of the rows doesn't reach the last digit.
    """
    above_any_sum = 2.0 ** math.frexp(figures.max(initial=0) * len(figures))[1]
    lanes = _LANES if size <= _MOST_CELLS_IN_LANES else 1
    sums, rests = np.zeros(lanes * size), np.zeros(lanes * size)
    lane_starts = np.tile(np.arange(lanes) * size, BLOCK_ROWS // lanes) if lanes > 1 else None
    for block in blocks(len(cells)):
        places, coarse = cells[block].astype(np.intp), figures[block] + above_any_sum
        if lane_starts is not None:
            places += lane_starts[: len(places)]
        coarse -= above_any_sum
        np.add.at(sums, places, coarse)
        np.add.at(rests, places, np.subtract(figures[block], coarse, out=coarse))
    if lanes > 1:
        sums, rests = (each.reshape(lanes, size).sum(axis=0) for each in (sums, rests))
    sums += rests
    return sums


def stable_order(values: Floats) -> tuple[Positions, Floats]:
    """Return the positions that sort values stably, with NaN last, and the sorted values.

    A plain sort is several times faster than `argsort`, so each value's last bits give way to its
    position. The few values that differ only there are put right afterwards.
    """
    low_bits = (1 << len(values).bit_length()) - 1
    keys = np.empty(len(values), np.int64)
    for block in blocks(len(values)):
        own = _as_integers(values[block], keys[block])
        own &= ~low_bits
        own |= np.arange(block.start, block.stop)
    keys.sort()
    # Much of the time goes on memory, so the order is narrow and the values take the keys' place.
    order = np.empty(len(values), code_type(low_bits))
    np.bitwise_and(keys, low_bits, out=order, dtype=order.dtype, casting="unsafe")
    ascending = gather(values, order, keys.view(np.float64))
    if (is_misplaced := ascending[1:] < ascending[:-1]).any():
        misplaced = ascending[1:][is_misplaced]
        shared = np.unique(_as_integers(misplaced) & ~low_bits)
        starts, stops = ascending.searchsorted(
            _as_doubles(np.array([shared, shared + low_bits + 1]))
        )
        sizes = stops - starts
        rows = np.arange(sizes.sum()) + (stops - sizes.cumsum()).repeat(sizes)
        moves = rows[ascending[rows].argsort(kind="stable")]
        order[rows], ascending[rows] = order[moves], ascending[moves]
    return order, ascending


def gather(column: NDArray[Any], order: Positions, out: NDArray[Any] | None = None) -> NDArray[Any]:
    """Return a column's entries at these positions, which may jump all over it."""
    column = np.ascontiguousarray(column)
    if len(order) * _ENTRIES_IN_A_CACHE_LINE > len(column) > BLOCK_ROWS:
        # One straight pass brings it into the cache, where each jump would wait for memory.
        column[::_ENTRIES_IN_A_CACHE_LINE].max()
    return look_up(column, order, out)


def _as_integers(values: Floats, out: Positions | None = None) -> Positions:
    """Return integers that are in the order of the values."""
    bits = np.empty(len(values), np.int64) if out is None else out
    np.add(values, 0.0, out=bits.view(np.float64))  # Adding 0 turns -0.0 into 0.
    has_odd_nan = bits.max() > _NAN
    if bits.min() < 0:
        signs = bits >> 63
        signs &= _HIGHEST
        bits ^= signs  # Negative doubles ascend as their bits descend.
        has_odd_nan |= bits.min() < ~_INFINITY
    if has_odd_nan:
        np.putmask(bits, values != values, _NAN)
    return bits


def _as_doubles(integers: Positions) -> Floats:
    """Undo `_as_integers`."""
    return (integers ^ ((integers >> 63) & _HIGHEST)).view(np.float64)
