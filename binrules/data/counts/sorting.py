"""Grouping rows by a column's value, and adding them up in a way that their order can't change."""

import math
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from binrules.measures.stats import Floats
from binrules.scoring.columns import BLOCK_ROWS, blocks

Positions = NDArray[np.int64]
Codes = NDArray[np.int32]

_HIGHEST = np.iinfo(np.int64).max
# Hashing beats sorting up to about this many distinct values, which a sample can tell.
_MOST_VALUES_TO_HASH = 15_000
_MOST_VALUES_HASHED_QUICKLY = 500
_SAMPLED_ROWS = 2**12
_FEWEST_ROWS_TO_LIST = 2**16
_MOST_STEPS = 2**16 - 2  # With the lowest value and NaN, their positions fit in two bytes.
# Adding to a sum waits for the last addition to it, so each of a few cells gets several sums.
_MOST_CELLS_IN_LANES = 16
_LANES = 8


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
        runs = Runs(few[0])
        return runs.distinct, runs.codes().take(few[1], mode="wrap")
    runs = Runs(values)
    return runs.distinct, runs.codes()


def listed(values: Floats) -> tuple[Floats, NDArray[Any]] | None:
    """Return a short list of numbers and each row's position in it, if that needs no sort.

    The list is in no order, and may hold both zeros, and NaN many times.
    """
    if len(values) < _FEWEST_ROWS_TO_LIST:
        return None
    sampled, rows = np.unique(values[:: len(values) // _SAMPLED_ROWS], return_counts=True)
    if len(sampled) > _MOST_VALUES_HASHED_QUICKLY and (found := _on_grid(values, sampled)):
        return found
    once, twice = (np.count_nonzero(rows == times) for times in (1, 2))
    unseen = once * (once - 1) / (2 * (twice + 1))  # Chao's estimate.
    if len(rows) + unseen > _MOST_VALUES_TO_HASH:
        return None
    hashed = pa.array(values).dictionary_encode()
    return np.asarray(hashed.dictionary), np.asarray(hashed.indices)


@np.errstate(all="ignore")
def _on_grid(values: Floats, sampled: Floats) -> tuple[Floats, NDArray[Any]] | None:
    """List evenly spaced numbers, such as prices, by their steps from the lowest.

    The step is the least between the `sampled` numbers, and must tell all the others apart.
    """
    sampled = sampled[~np.isnan(sampled)]
    step = np.diff(sampled).min()
    if not (sampled[-1] - sampled[0]) / step < _MOST_STEPS:
        return None
    lowest = np.fmin.reduce(values)
    if not (steps := (np.fmax.reduce(values) - lowest) / step) < _MOST_STEPS:
        return None
    numbers, positions = np.full(round(steps) + 2, np.nan), np.empty(len(values), np.uint16)
    for block in blocks(len(values)):
        own = values[block]
        places = np.rint((own - lowest) / step)
        np.putmask(places, own != own, len(numbers) - 1)
        positions[block] = places = places.astype(np.intp)
        new = np.flatnonzero(numbers.take(places, mode="wrap") != own)
        places, own = places[new], own[new]
        were_free = np.isnan(numbers[places]).all()
        numbers[places] = own
        if not (were_free and np.array_equal(numbers[places], own, equal_nan=True)):
            return None
    return numbers, positions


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
    keys = np.arange(len(values), dtype=np.int64)
    for block in blocks(len(values)):
        keys[block] |= _as_integers(values[block]) & ~low_bits
    keys.sort()
    order = np.bitwise_and(keys, low_bits, out=keys)
    ascending = values.take(order, mode="wrap")
    if len(misplaced := ascending[1:][ascending[1:] < ascending[:-1]]):
        shared = np.unique(_as_integers(misplaced) & ~low_bits)
        starts, stops = ascending.searchsorted(
            _as_doubles(np.array([shared, shared + low_bits + 1]))
        )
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


def _as_doubles(integers: Positions) -> Floats:
    """Undo `_as_integers`."""
    return (integers ^ ((integers >> 63) & _HIGHEST)).view(np.float64)
