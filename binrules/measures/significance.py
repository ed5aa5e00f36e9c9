"""Standard errors and tests of a score, from the goods and bads at each score.

The definitions are those of the ECB's instructions for reporting validation results (2019) and of
the Basel Committee's working paper 14. With weights, the evidence is the effective number of rows,
so that no scaling of the weights changes a result. scipy is imported only where a test needs it.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from binrules.measures import metrics, stats
from binrules.measures.metrics import ScoreTable
from binrules.measures.stats import Floats

LEVEL = 0.05
"""A p-value below this is called beyond chance, and an interval leaves this much out."""

FEWEST_ROWS = 10
"""With fewer effective goods or bads, a standard error of Gini is itself too unsure to judge by."""

_NORMAL = NormalDist()
_TINY = float(np.finfo(np.float64).tiny)
# This stands for p(1 - p) where a probability is exactly 0 or 1.
_LEAST_SPREAD = 1e-100
# A range with few rows of a class says little of their weights, so it borrows this many rows.
_BORROWED_ROWS = 5
_RANGES_OF_WEIGHTS = 10
_ECONOMIES = np.linspace(-8, 8, 6_401)


@dataclass(frozen=True)
class Estimate:
    """A figure with its standard error. Estimates that are subtracted must be independent."""

    value: float
    std_error: float

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, math.hypot(self.std_error, other.std_error))

    def interval(self, lowest: float = -math.inf, highest: float = math.inf) -> tuple[float, float]:
        """Return the 95% interval, within the values that the figure can take."""
        margin = _NORMAL.inv_cdf(1 - LEVEL / 2) * self.std_error
        return max(self.value - margin, lowest), min(self.value + margin, highest)

    @property
    def z(self) -> float:
        return self.value / max(self.std_error, 1e-12)

    @property
    def p_below_zero(self) -> float:
        """The one-sided p-value, which is small when the figure is surely below 0."""
        return math.erfc(-self.z / math.sqrt(2)) / 2

    @property
    def p_value(self) -> float:
        """The two-sided p-value against 0."""
        return math.erfc(abs(self.z) / math.sqrt(2))


def effective_rows(table: ScoreTable) -> Floats:
    """Return the effective number of goods and of bads."""
    return stats.kish(table.counts.sum(axis=0), table.squares.sum(axis=0))


def placements(counts: Floats) -> Floats:
    """Return the share of bads that a good at each score beats, and of goods that beat a bad."""
    shares = stats.class_shares(counts)
    goods_below, bads_below = (shares.cumsum(axis=0) - shares / 2).T
    return np.column_stack([bads_below, 1 - goods_below])


def variances(values: Floats, counts: Floats, squares: Floats) -> Floats:
    """Return the variance of each class's mean of `values`. Without weights, it is var / n."""
    totals = counts.sum(axis=0)
    # Weights too small to be squared must not pass for certainty.
    squared_shares = np.maximum(squares, _TINY) / totals / totals
    deviations = values - (values * counts / totals).sum(axis=0)
    # Dividing by this is the n - 1 of a sample's variance. One row alone shows no spread.
    freedom = np.maximum(1 - squared_shares.sum(axis=0), 1e-9)
    found: Floats = (squared_shares * deviations**2).sum(axis=0) / freedom
    return found


def auc_variances(table: ScoreTable) -> Floats:
    """Return what the goods and the bads each add to the variance of AUC."""
    return variances(placements(table.counts), table.counts, table.squares)


def gini(table: ScoreTable) -> Estimate:
    """Estimate Gini, with the standard error of DeLong and others (1988)."""
    return Estimate(metrics.gini(table.counts), 2 * math.sqrt(auc_variances(table).sum()))


def gini_gain(old: Floats, new: Floats, counts: Floats, squares: Floats) -> Estimate:
    """Estimate what Gini gains from `old` scores to `new` ones, by DeLong's paired test.

    Each row of `counts` and `squares` holds the goods and bads that have that pair of scores.
    """

    def placed(scores: Floats) -> Floats:
        distinct, places = np.unique(scores, return_inverse=True)
        return placements(metrics.sum_by(places, counts, len(distinct)))[places]

    gains = 2 * (placed(new) - placed(old))
    gain = float(np.average(gains[:, 0], weights=counts[:, 0]))
    return Estimate(gain, math.sqrt(variances(gains, counts, squares).sum()))


def trials(table: ScoreTable, probabilities: Floats) -> Floats:
    """Return, for each score, how many plain rows would give an event rate as exact as its own.

    The event has these `probabilities`. Without weights, this is the number of rows.
    """
    if np.array_equal(table.squares, table.counts):
        return table.weights
    starts = metrics.range_starts(table, _RANGES_OF_WEIGHTS)
    counts, squares = (np.add.reduceat(each, starts) for each in (table.counts, table.squares))
    # A class that is absent is taken to weigh as the other does.
    has_rows = counts.any(axis=0)
    usual = np.full(2, squares.sum() / counts.sum())
    usual[has_rows] = squares.sum(axis=0)[has_rows] / counts.sum(axis=0)[has_rows]
    rows = stats.kish(counts, squares)
    by_range = (counts + _BORROWED_ROWS * usual) / (rows + _BORROWED_ROWS)
    of_good, of_bad = by_range.repeat(np.diff(starts, append=len(table.scores)), axis=0).T
    row_weights = (1 - probabilities) * of_bad + probabilities * of_good
    found: Floats = table.weights / np.maximum(row_weights, _TINY)
    return found


@dataclass(frozen=True)
class EventRate:
    """An observed and a predicted event rate, and the effective number of rows behind them."""

    observed: float
    predicted: float
    rows: float

    @property
    def events(self) -> float:
        return self.observed * self.rows

    @cached_property
    def jeffreys(self) -> float:
        """Jeffreys' p-value, which is small when the prediction is too low."""
        from scipy.special import betainc

        return float(betainc(self.events + 0.5, self.rows - self.events + 0.5, self.predicted))

    def binomial(self, correlation: float = 0.0) -> float:
        """Return the chance of so many events or more, under one factor with this correlation."""
        from scipy.special import betainc, ndtr, ndtri

        if not self.events:
            return 1.0
        shape = self.events, self.rows - self.events + 1
        if not correlation:
            return float(betainc(*shape, self.predicted))
        shifted = ndtri(self.predicted) - math.sqrt(correlation) * _ECONOMIES
        tails = betainc(*shape, ndtr(shifted / math.sqrt(1 - correlation)))
        return float(np.average(tails, weights=np.exp(-(_ECONOMIES**2) / 2)))

    @property
    def chi_square(self) -> float:
        """The part that these rows add to Hosmer and Lemeshow's statistic."""
        spread = max(self.predicted * (1 - self.predicted), _LEAST_SPREAD)
        return self.rows * (self.observed - self.predicted) ** 2 / spread


def event_rates(
    table: ScoreTable, probabilities: Floats, places: metrics.Places, size: int
) -> list[EventRate | None]:
    """Give the rate of the scores at each place from 0 to `size` - 1, or None if it has no rows."""
    shares = table.weights / table.weights.sum()
    spreads = shares * np.maximum(probabilities * (1 - probabilities), _LEAST_SPREAD)
    # The rows of several scores add up as their variances do.
    noise = spreads * shares / np.maximum(trials(table, probabilities), _TINY)
    bads = table.counts[:, 1] / table.weights.sum()
    figures = np.column_stack([shares, bads, shares * probabilities, spreads, noise])
    sums = metrics.sum_by(places, figures, size).tolist()
    return [
        EventRate(min(bad / share, 1.0), predicted / share, share * spread / max(variance, _TINY))
        if share
        else None
        for share, bad, predicted, spread, variance in sums
    ]


def event_rate(table: ScoreTable, probabilities: Floats) -> EventRate:
    """Give the rate of all the rows."""
    (rate,) = event_rates(table, probabilities, np.zeros(len(table.scores), np.intp), 1)
    assert rate is not None
    return rate


def spiegelhalter(table: ScoreTable, probabilities: Floats) -> Estimate:
    """Estimate how far the Brier score is above what true probabilities would give."""
    shares, leaning = table.weights / table.weights.sum(), 1 - 2 * probabilities
    surplus = table.counts[:, 1] / table.weights.sum() - shares * probabilities
    rows = np.maximum(trials(table, probabilities), _TINY)
    variance = (shares * leaning) ** 2 @ (probabilities * (1 - probabilities) / rows)
    return Estimate(float(surplus @ leaning), math.sqrt(variance))


def concentration(weights: Floats) -> tuple[float, float]:
    """Return the coefficient of variation of the grades' shares, and the Herfindahl index.

    The index is 0 where all grades hold as much, and 1 where one holds everything.
    """
    grades = len(weights)
    variation = math.sqrt(grades * ((weights / weights.sum() - 1 / grades) ** 2).sum())
    if grades == 1:
        return variation, 1.0
    return variation, 1 + math.log((variation**2 + 1) / grades) / math.log(grades)


def bandwidths(moves: Floats) -> tuple[float | None, float | None]:
    """Return how far moves go above and below a matrix's diagonal, as a share of the furthest."""
    start, end = np.indices(moves.shape)
    furthest = np.maximum(start, len(moves) - 1 - start)

    def bandwidth(side: Floats) -> float | None:
        if not side.any():
            return None
        return float((abs(start - end) * side).sum() / (furthest * side).sum())

    return bandwidth(np.triu(moves, 1)), bandwidth(np.tril(moves, -1))
