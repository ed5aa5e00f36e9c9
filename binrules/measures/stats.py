"""Statistics on count tables: one row per bin, one column per class (goods, then bads).

The `_parts` functions and `neighbour_p_values` also take several tables stacked on a last axis,
with a `row_weight` for each, as long as none of them has an empty column.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

# Stored figures are rounded so that a spec's bytes don't depend on the last bit of `log`.
DECIMALS = 6

# Chi-square divides by no less than this, so that a nearly empty cell can't dominate it.
_LEAST_EXPECTED = 0.5
_TINY = np.finfo(np.float64).tiny


def woe(counts: ArrayLike, row_weight: float | Floats = 1.0) -> Floats:
    """Return each bin's ln(share of goods / share of bads), or 0 for a bin with no rows.

    A bin with an empty class gains rows at the overall event rate until that class holds half a
    row. `row_weight` is the mean weight of a row, so that scaling all weights changes nothing.
    """
    table = np.asarray(counts, dtype=np.float64)
    totals = table.sum(axis=0)
    if not totals.all():
        return np.zeros(len(table))
    rounded: Floats = _log_odds(table, totals, row_weight).round(DECIMALS)
    return rounded + 0.0  # No negative zero.


def information(counts: Floats, totals: Floats) -> Floats:
    """Return the unrounded IV of any bins, overlapping or not, given the class totals."""
    parts: Floats = (counts[:, 0] / totals[0] - counts[:, 1] / totals[1]) * _log_odds(
        counts, totals
    )
    return parts


def _log_odds(table: Floats, totals: Floats, row_weight: float | Floats = 1.0) -> Floats:
    goods, bads = table[:, 0] / totals[0], table[:, 1] / totals[1]
    if np.count_nonzero(table) < table.size:
        added = 0.5 * row_weight * np.maximum((goods == 0) / totals[0], (bads == 0) / totals[1])
        goods, bads = goods + added, bads + added
    log_odds: Floats = np.log(goods / bads)
    return log_odds


def iv_parts(counts: ArrayLike, row_weight: float | Floats = 1.0) -> Floats:
    """Return each bin's part of the information value."""
    parts: Floats = _share_gaps(counts) * woe(counts, row_weight)
    return parts + 0.0


def ks_parts(counts: ArrayLike) -> Floats:
    """Return the gap between the shares of goods and bads up to each bin, in the order given."""
    gaps: Floats = np.abs(_share_gaps(counts).cumsum(axis=0))
    return gaps


def iv_and_ks(counts: ArrayLike, woes: Floats) -> tuple[float, float]:
    """Return a feature's IV and KS as they are stored, given its `woe`."""
    gaps = _share_gaps(counts)
    iv, ks = float((gaps * woes).sum()), max(map(abs, accumulate(gaps.tolist())))
    return round(iv, DECIMALS), round(ks, DECIMALS)


def _share_gaps(counts: ArrayLike) -> Floats:
    shares = class_shares(counts)
    return shares[:, 0] - shares[:, 1]


def class_shares(counts: ArrayLike) -> Floats:
    table = np.asarray(counts, dtype=np.float64)
    totals = table.sum(axis=0)
    shares: Floats = table / np.where(totals > 0, totals, 1.0)
    return shares


def psi_parts(expected: ArrayLike, actual: ArrayLike) -> Floats:
    """Return each bin's part of the population stability index, from two lists of row counts.

    A bin that is empty on one side holds half a row there, so that rows moving into it show.
    """
    table = np.stack([expected, actual], axis=1, dtype=np.float64)
    shares = class_shares(table)
    if not table.any(axis=0).all():
        return np.zeros(len(table))
    # Half a row of a small sample can outweigh the other side, which is then no sign of drift.
    floor = np.minimum(0.5 / table.sum(axis=0), shares[:, ::-1])
    before, after = np.where(shares > 0, shares, floor).swapaxes(0, 1)
    ratio = np.divide(after, before, out=np.ones(before.shape), where=before > 0)
    parts: Floats = (after - before) * np.log(ratio)
    return parts + 0.0


def rate_intervals(counts: Floats, row_weights: ArrayLike = 1.0) -> tuple[Floats, Floats]:
    """Return the ends of Wilson's 95% interval of each bin's event rate: 0 and 1 if it is empty."""
    weights = np.broadcast_to(np.asarray(row_weights, np.float64), 2)
    goods, bads = (counts / weights).T
    z = NormalDist().inv_cdf(0.975)
    spread = z * np.sqrt(goods * bads / np.maximum(goods + bads, 1e-300) + z * z / 4)
    ends = (bads + z * z / 2 + np.array([[-1], [1]]) * spread) / (goods + bads + z * z)
    low, high = np.clip(ends * weights[1] / (ends * weights[1] + (1 - ends) * weights[0]), 0, 1)
    return low, high


def expected_counts(counts: ArrayLike) -> Floats:
    """Return what each cell would hold if the class didn't depend on the bin."""
    table = np.asarray(counts, dtype=np.float64)
    return np.outer(table.sum(axis=1), table.sum(axis=0) / (table.sum() or 1.0))


def chi_squares(left: ArrayLike, right: ArrayLike) -> Floats:
    """Return Pearson's statistic for pairs of bins.

    The last axis is the class, and the others broadcast.
    """
    first, second = np.asarray(left, np.float64), np.asarray(right, np.float64)
    first_rows, second_rows = first.sum(-1, keepdims=True), second.sum(-1, keepdims=True)
    rows = np.maximum(first_rows + second_rows, _TINY)
    shares = (first + second) / rows
    excess = (first * second_rows - second * first_rows) / rows
    weight = 1 / np.maximum(shares * first_rows, _LEAST_EXPECTED)
    weight += 1 / np.maximum(shares * second_rows, _LEAST_EXPECTED)
    statistics: Floats = (excess * excess * weight).sum(-1)
    return statistics


def chi_square(left: Sequence[float], right: Sequence[float]) -> float:
    """Return `chi_squares` for one pair, at the speed that a merging loop needs."""
    if len(left) == 2:
        (a, b), (c, d) = left, right
        first, second = a + b, c + d
        goods, bads = a + c, b + d
        rows = first + second
        least = (first if first < second else second) * (goods if goods < bads else bads)
        if least >= _LEAST_EXPECTED * rows > 0.0:
            excess = a * d - b * c
            return rows * excess * excess / (first * second * goods * bads)
    first, second = sum(left), sum(right)
    rows = first + second or 1.0
    statistic = 0.0
    for a, c in zip(left, right, strict=True):
        share, excess = (a + c) / rows, (a * second - c * first) / rows
        statistic += excess * excess / max(share * first, _LEAST_EXPECTED)
        statistic += excess * excess / max(share * second, _LEAST_EXPECTED)
    return round(statistic, 10)  # Equal statistics must tie, whatever the order of the terms.


def p_values(statistics: ArrayLike, degrees: int = 1) -> Floats:
    """Return the chance of a chi-square at least this large."""
    values = np.asarray(statistics, np.float64)
    if degrees == 1:  # The usual case, for which a fit need not wait for scipy to load.
        return np.asarray(np.vectorize(math.erfc, [float])(np.sqrt(values / 2)))
    from scipy.special import chdtrc

    return np.asarray(chdtrc(degrees, values), np.float64)


@lru_cache
def critical_chi_square(p_value: float, degrees: int = 1) -> float:
    """Return the chi-square that has this p-value.

    Comparing statistics, rather than p-values, ranks pairs whose p-values all underflow to 0.
    """
    if p_value >= 1:
        return 0.0
    if degrees == 1:
        return NormalDist().inv_cdf(max(p_value / 2, math.ulp(0))) ** 2
    from scipy.special import chdtri

    return float(chdtri(degrees, p_value))


def neighbour_p_values(counts: ArrayLike, row_weight: float | Floats = 1.0) -> Floats:
    """Return the p-value of each bin against the next: one fewer than there are bins."""
    table = (np.asarray(counts, dtype=np.float64) / row_weight).swapaxes(1, -1)
    return p_values(chi_squares(table[:-1], table[1:]), table.shape[-1] - 1)


def log_likelihoods(counts: ArrayLike) -> Floats:
    """Return the log-likelihood of each bin's rows under the bin's own class shares.

    The last axis is the class.
    """
    by_class = np.asarray(counts, dtype=np.float64).T
    return log_likelihoods_by_class(by_class, np.maximum(np.add.reduce(by_class), _TINY)).T


def log_likelihoods_by_class(by_class: Floats, sizes: Floats) -> Floats:
    """Return `log_likelihoods` where the first axis is the class, for bins of `sizes` above 0."""
    terms = by_class / sizes
    np.log(np.maximum(terms, _TINY, out=terms), out=terms)
    terms *= by_class
    parts: Floats = np.add.reduce(terms)
    return parts


def likelihood_ratios(left: ArrayLike, right: ArrayLike) -> Floats:
    """Return the G statistic for pairs of bins: twice the log-likelihood that pooling them loses.

    It is distributed as chi-square, but a few rows in a small bin inflate it far less.
    """
    both = np.add(left, right)
    tables = np.empty((3, *both.shape))
    tables[0], tables[1], tables[2] = left, right, both
    first, second, pooled = log_likelihoods(tables)
    ratios: Floats = 2 * (first + second - pooled)
    return ratios


def cautious_chi_squares(left: ArrayLike, right: ArrayLike) -> Floats:
    """Return the lesser of Pearson's statistic and G, for pairs of bins.

    The first overstates a few rows in a rare class, and the second an empty one.
    """
    return np.minimum(chi_squares(left, right), likelihood_ratios(left, right))


def tidy_counts(counts: Sequence[float]) -> list[float]:
    """Return sums of weights without the noise of adding them: 0.3, not 0.30000000000000004."""
    return [each if each.is_integer() else float(f"{each:.10g}") for each in map(float, counts)]


def kish(totals: Any, squares: Any) -> Floats:
    """Return the effective number of rows (Kish, 1965) from the sums of weights and of squares."""
    rows: Floats = totals / np.maximum(squares, _TINY) * totals
    return rows


def significant(value: float, digits: int) -> float:
    """Round a number to this many significant digits."""
    return float(f"{value:.{digits}g}")


def log_likelihood(goods: float, bads: float) -> float:
    """Return `log_likelihoods` for one bin of two classes, at the speed that a loop needs."""
    if not goods or not bads:
        return 0.0
    return goods * math.log(goods / (goods + bads)) + bads * math.log(bads / (goods + bads))
