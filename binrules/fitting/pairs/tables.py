"""The best small table for two columns, from sums over each combination of their levels.

Sums have four layers: goods, bads, and the gradient and curvature of the log-likelihood.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.fitting.binning.constraints import Constraints
from binrules.fitting.pairs.axes import Axis
from binrules.fitting.scorecard.pair_points import PRECISION, in_order, orderings
from binrules.measures.stats import Floats

Places = NDArray[np.intp]

_MOST_OUTER_BINS = 4
_MOST_INNER_BINS = 3
# The chi-square that each cell must add.
_CELL_COST = 4


@dataclass(frozen=True)
class PairTable:
    """The `outer_bins` of the outer column's levels, and the cell of each combination of levels.

    `log_odds` is what each cell adds to the card's, and `gain` their chi-square, less its cost.
    """

    outer_bins: Places
    cells: Places
    log_odds: Floats
    gain: float


def best_cross(sums: Floats, first: Axis, second: Axis) -> float:
    """Return the chi-square of the best cut of each column, less what ordering categories gains."""
    sums = sums[-2:, : first.regular, : second.regular]
    sums = sums[:, _line_up(sums, first)]
    sums = sums[:, :, _line_up(sums.swapaxes(1, 2), second)]
    corner = sums.cumsum(axis=1).cumsum(axis=2)
    beside, under = corner[:, :, -1:] - corner, corner[:, -1:] - corner
    far = corner[:, -1:, -1:] - corner - beside - under
    gains = sum(map(_chi_square, (corner, beside, under, far)))
    return float(np.max(gains)) - sum(e.regular for e in (first, second) if not e.is_ordered)


def grow(sums: Floats, outer: Axis, inner: Axis) -> PairTable | None:
    """Join the outer levels into a few bins, and the inner levels within each, as gains most."""
    limits = (outer.limits, inner.limits)
    regular = sums[:, : outer.regular, : inner.regular]
    order = _line_up(regular, outer)
    starts, stops = np.triu_indices(outer.regular + 1, 1)
    running = _running(regular[:, order], axis=1)
    strips = running[:, stops] - running[:, starts]
    inner_orders = np.broadcast_to(np.arange(inner.regular), strips.shape[1:])
    if not inner.is_ordered:
        inner_orders = _steps(strips).round(9).argsort(kind="stable")
    running = _running(np.take_along_axis(strips, inner_orders[None], axis=2), axis=2)
    within = _Runs(_cell_gains(running, limits), _MOST_INNER_BINS)
    gains = np.full((1, outer.regular + 1, outer.regular + 1), -np.inf)
    gains[0, starts, stops] = within.gains
    across = _Runs(gains, _MOST_OUTER_BINS)
    if not across.gains[0] > 0:
        return None

    outer_bins, rows, edges = np.zeros(outer.size, np.intp), [], across.edges(0)
    outer_bins[order] = _bins_between(edges)
    for start, stop in pairwise(edges):
        strip = int(np.flatnonzero((starts == start) & (stops == stop))[0])
        row = np.zeros(inner.size, np.intp)
        row[inner_orders[strip]] = _bins_between(within.edges(strip))
        rows.append(_with_irregular(row, sums[:, order[start:stop]].sum(axis=1), inner.regular))
    if len(rows) == 1 or not np.any(rows):  # One column alone is no interaction.
        return None
    firsts = np.cumsum([0, *(row.max() + 1 for row in rows[:-1])])
    by_bin = np.array(rows) + firsts[:, None]
    steps = _steps(_sum_by(by_bin[outer_bins[: outer.regular]], sums[:, : outer.regular]))[by_bin]
    for level in range(outer.regular, outer.size):
        outer_bins[level] = _best_fit(sums[:, level], steps)

    cells = by_bin[outer_bins]
    totals = _sum_by(cells, sums)
    pairs = orderings(cells[: outer.regular], outer.trend)
    pairs |= orderings(cells.T[: inner.regular], inner.trend)
    log_odds = in_order(totals[2], totals[3] + PRECISION, pairs)
    gain = float(log_odds @ totals[2]) - _CELL_COST * len(log_odds)
    return PairTable(outer_bins, cells, log_odds, gain)


class _Runs:
    """The best way to cut a row of levels into at most `most` runs, for many rows at once.

    `gains[row, start, stop]` is what one run is worth.
    """

    def __init__(self, gains: Floats, most: int) -> None:
        best = gains[:, 0].copy()
        self._starts: list[Places] = []
        for _ in range(most - 1):
            extended = best[:, :, None] + gains
            longer = extended.max(axis=1)
            self._starts.append(np.where(longer > best, extended.argmax(axis=1), -1))
            best = np.maximum(best, longer)
        self.gains, self._levels = best[:, -1], gains.shape[1] - 1

    def edges(self, row: int) -> list[int]:
        edges = [self._levels]
        for starts in reversed(self._starts):
            if (start := int(starts[row, edges[0]])) >= 0:
                edges.insert(0, start)
        return [0, *edges]


def _cell_gains(running: Floats, limits: Sequence[Constraints]) -> Floats:
    """Return what each run of levels gains as a cell, or minus infinity if it is too small."""
    size = running.shape[2]
    starts, stops = np.triu_indices(size, 1)
    runs = running[:, :, stops] - running[:, :, starts]
    stands = np.all([e.are_large(runs[:2]) & ~e.are_thin(runs[:2]) for e in limits], axis=0)
    gains = np.full((running.shape[1], size, size), -np.inf)
    gains[:, starts, stops] = np.where(stands, _chi_square(runs).round(6) - _CELL_COST, -np.inf)
    return gains


def _line_up(sums: Floats, axis: Axis) -> Places:
    """Order an axis's levels so that those which the card misses alike are neighbours."""
    if axis.is_ordered:
        return np.arange(axis.regular)
    gradient, curvature = sums[-2], sums[-1] + PRECISION
    pattern = np.linalg.svd(gradient / np.sqrt(curvature), full_matrices=False)[2][0]
    pattern = pattern / np.sqrt(curvature.sum(axis=0)) * np.sign(pattern[np.abs(pattern).argmax()])
    order: Places = (gradient @ pattern / (curvature @ pattern**2)).round(9).argsort(kind="stable")
    return order


def _with_irregular(row: Places, sums: Floats, regular: int) -> Places:
    """Put the special codes, missing and other in the bins that suit their rows best."""
    steps = _steps(_sum_by(row[:regular], sums[:, :regular]))[:, None]
    row[regular:] = [_best_fit(sums[:, [level]], steps) for level in range(regular, len(row))]
    return row


def _best_fit(sums: Floats, steps: Floats) -> int:
    """Choose the row of `steps` that suits these sums. Without rows, it is the mildest."""
    return int((2 * steps @ sums[2] - steps**2 @ (sums[3] + 1e-6)).argmax())


def _bins_between(edges: Sequence[int]) -> Places:
    return np.repeat(np.arange(len(edges) - 1), np.diff(edges))


def _running(sums: Floats, axis: int) -> Floats:
    return np.insert(sums.cumsum(axis=axis), 0, 0, axis=axis)


def _sum_by(cells: NDArray[Any], sums: Floats) -> Floats:
    return np.array([np.bincount(cells.ravel(), layer.ravel()) for layer in sums], np.float64)


def _steps(sums: Floats) -> Floats:
    steps: Floats = sums[-2] / (sums[-1] + PRECISION)
    return steps


def _chi_square(sums: Floats) -> Floats:
    gains: Floats = sums[-2] * _steps(sums)
    return gains
