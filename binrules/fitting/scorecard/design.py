"""A logistic model's rows: one byte per feature and row, worked through a block at a time."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.fitting.scorecard.terms import Counted, Term, Widened, packed
from binrules.measures.losses import squared_errors
from binrules.measures.stats import Floats
from binrules.parallel import MANY_ROWS, MOST_THREADS, map_columns
from binrules.scoring.joint import most_outcomes_for

# The table of two terms this large still stays in cache.
_MOST_PAIRED_OUTCOMES = 128
# More packed positions than this are worked out for each block anew, to save their memory.
_MOST_PACKED_CELLS_KEPT = 2**23
# So many rows of each class give the information to within a few per cent.
_FEWEST_THINNED_ROWS = 2**15
_THINNED_ROWS_PER_COLUMN = 500
_LEAST_THINNING = 6
# Keeps `exp` finite after a step that went much too far.
_LONGEST_ODDS = 500
# Keeps the variance of a perfect fit invertible.
_NEXT_TO_NONE = 1e-9


@dataclass(frozen=True)
class Likelihood:
    """The log-likelihood at one point, its gradient, and minus its second derivatives.

    `variance` is that of the number of goods. It is exact even where `information` is a guess.
    """

    value: float
    gradient: Floats
    variance: float
    information: Floats


@dataclass(frozen=True)
class Design:
    """The rows of a logistic model of the log-odds of being good.

    Modelling goods gives a feature that follows its WOE a positive coefficient.

    Column 0 is the intercept. `signs` is 1 for a good and -1 for a bad; a weight counts rows.
    `offset` is a part of each row's log-odds that is already settled.
    With `fractions` every sign is 1, and that share of each row is bad: a fractional logit.
    For a loss, `spread` has each row's sums of w², w²y and w²y², which its real variance needs.
    `precision` is that in which products of two columns are added up within a block.
    """

    terms: Sequence[Term]
    signs: NDArray[Any]
    weights: Floats | None
    offset: Floats | None = None
    fractions: Floats | None = None
    spread: Floats | None = None
    precision: type = np.float64

    @property
    def width(self) -> int:
        return 1 + sum(len(term.basis) for term in self.terms)

    @property
    def reach(self) -> Floats:
        """How far a unit of each coefficient can move a row's log-odds."""
        return np.concatenate([[1.0], *(np.abs(term.basis).max(axis=1) for term in self.terms)])

    @property
    def log_odds(self) -> float:
        goods = self.signs > 0 if self.fractions is None else 1 - self.fractions
        good = np.average(goods, weights=self.weights)
        return float(np.log(good / (1 - good)))

    def only(self, terms: Sequence[int]) -> "Design":
        return replace(self, terms=[self.terms[at] for at in terms])

    def with_bases(self, bases: Sequence[Floats]) -> "Design":
        """Return the design with these columns for each term.

        Neighbours share a term, so that fewer pairs are counted.
        """
        terms = [Term(term.positions, basis) for term, basis in zip(self.terms, bases, strict=True)]
        return replace(self, terms=packed(terms, _MOST_PAIRED_OUTCOMES))

    def thinned(self) -> "Design | None":
        """Return evenly spaced goods and bads that stand for all rows, unless that saves little.

        They depend on the order of the rows, so they only find a start and correct a last step.
        """
        wanted = max(_FEWEST_THINNED_ROWS, _THINNED_ROWS_PER_COLUMN * self.width)
        if len(self.signs) < _LEAST_THINNING * wanted:
            return None
        classes = [each for sign in (1, -1) if len(each := np.flatnonzero(self.signs == sign))]
        chosen = [each[:: math.ceil(len(each) / wanted)] for each in classes]
        sizes, rows = list(map(len, chosen)), np.concatenate(chosen)
        weights = np.divide(list(map(len, classes)), sizes).repeat(sizes)

        def thin(term: Term) -> Term:
            return Term(term.positions.take(rows), term.basis)

        return Design(
            list(map_columns(thin, self.terms, len(self.signs))),
            self.signs[rows],
            weights if self.weights is None else weights * self.weights[rows],
            None if self.offset is None else self.offset[rows],
            None if self.fractions is None else self.fractions[rows],
        )

    @cached_property
    def products(self) -> Floats:
        """The weighted sum of the products of every two columns."""
        # A feature that has one bin adds only zeros, and a wide table may have many.
        are_used = [bool(term.basis.any()) for term in self.terms]
        columns = np.repeat([True, *are_used], [1, *(len(term.basis) for term in self.terms)])
        used = self.only(np.flatnonzero(are_used).tolist())._columns

        def work(rows: Any, block: slice) -> tuple[Floats]:
            return (used.products(rows, None if self.weights is None else self.weights[block]),)

        products = np.zeros((self.width,) * 2)
        (products[np.ix_(columns, columns)],) = self._sum_over_blocks(used, work)
        return products

    @cached_property
    def covariance(self) -> Floats:
        """The weighted covariance of the columns after the intercept."""
        moments = self.products / self.products[0, 0]
        centred: Floats = moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:])
        return centred

    def robust_information(self, coefficients: Floats, information: Floats) -> Floats:
        """Return the inverse of the sandwich covariance (Papke and Wooldridge, 1996).

        Goods and bads vary as the model says, so their `information` stands as it is.
        """
        if (spread := self.spread) is None:
            return information
        columns = self._columns
        effects = columns.effects(coefficients)

        def work(rows: Any, block: slice) -> tuple[Floats]:
            estimates = 1 / (1 + np.exp(np.minimum(columns.log_odds(rows, effects), _LONGEST_ODDS)))
            return (columns.products(rows, squared_errors(spread[block], estimates)),)

        (variance,) = self._sum_over_blocks(columns, work)
        return information @ np.linalg.solve(variance + _NEXT_TO_NONE * information, information)

    def likelihood(self, coefficients: Floats, information: Floats | None = None) -> Likelihood:
        """Compute the log-likelihood and its derivatives at these coefficients.

        Given `information` from nearby, that is kept, which saves most of the work.
        """
        columns = self._columns if information is None else self._tightly_packed
        effects = columns.effects(coefficients)

        def work(rows: Any, block: slice) -> tuple[Any, ...]:
            signs = self.signs[block].astype(np.float64)
            margins = columns.log_odds(rows, effects)
            if self.offset is not None:
                margins += self.offset[block]
            margins *= signs
            np.maximum(margins, -_LONGEST_ODDS, out=margins)
            miss, hit = -margins, np.empty_like(margins)
            np.exp(miss, out=miss)  # So far, the odds against the row's class.
            np.divide(1, np.add(1, miss, out=hit), out=hit)
            miss *= hit
            values, weights = np.log(hit), 1.0 if self.weights is None else self.weights[block]
            if self.weights is not None:
                miss *= weights
                values *= weights
            value = values.sum()
            residuals = np.multiply(miss, signs, out=values)
            if self.fractions is not None:
                bads = self.fractions[block] * weights
                value -= bads @ margins
                residuals -= bads
            found = value, columns.sums(rows, residuals), miss.dot(hit)
            return (*found, columns.products(rows, miss * hit)) if information is None else found

        value, sums, variance, *exact = self._sum_over_blocks(columns, work)
        return Likelihood(value, columns.by_column(sums), variance, *(exact or [information]))

    @property
    def _columns(self) -> Widened | Counted:
        return _columns_of(self.terms, self.precision)

    @cached_property
    def _tightly_packed(self) -> Widened | Counted:
        """The same columns in the fewest terms, for work that never counts pairs of terms."""
        most = most_outcomes_for(len(self.signs))
        return _columns_of(packed(self.terms, most, _MOST_PACKED_CELLS_KEPT))

    def _sum_over_blocks(
        self, columns: Widened | Counted, work: Callable[[Any, slice], tuple[Any, ...]]
    ) -> list[Any]:
        """Add up each result of the work on each block, in an order that no thread can change."""
        rows = len(self.signs)
        count = math.ceil(rows / columns.block_rows)
        count += count % 2 if count > 1 else 0  # An odd one would leave a core idle.
        # Even lengths let `Term.spell` take two rows at once.
        starts = [rows // 2 * at // count * 2 for at in range(count)]
        blocks = list(map(slice, starts, [*starts[1:], rows]))

        def work_through(share: list[slice]) -> Any:
            return _added(work(columns.read(block), block) for block in share)

        if count == 1:
            return list(work_through(blocks))
        shares = (blocks[at::MOST_THREADS] for at in range(min(count, MOST_THREADS)))
        return _added(map_columns(work_through, shares, MANY_ROWS))


def _columns_of(terms: Sequence[Term], precision: type = np.float64) -> Widened | Counted:
    are_single = all(len(term.basis) == 1 for term in terms)
    return Widened(terms, precision) if are_single else Counted(terms)


def _added(results: Iterator[Sequence[Any]]) -> list[Any]:
    """Add up the results' first items, their second, and so on."""
    totals = list(next(results))
    for result in results:
        totals = list(map(operator.iadd, totals, result))
    return totals
