"""A logistic model's rows: one byte per feature and row, worked through a block at a time."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.measures.losses import squared_errors
from binrules.measures.stats import Floats
from binrules.parallel import MOST_THREADS, map_columns
from binrules.scoring.joint import JointPositions, most_outcomes_for, packs_of

# A block of narrow rows stays in cache; wide rows need a longer one to keep BLAS busy.
_BLOCK_CELLS = 2**19
_FEWEST_BLOCK_ROWS = 2_048
_COUNTED_BLOCK_CELLS = 2**20
_COUNTED_BLOCK_ROWS = 2**15, 2**16  # The fewest and the most.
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
class Term:
    """A feature's columns: row i holds `basis[:, positions[i]]`."""

    positions: NDArray[Any]
    basis: Floats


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
    """

    terms: Sequence[Term]
    signs: Floats
    weights: Floats | None
    offset: Floats | None = None
    fractions: Floats | None = None
    spread: Floats | None = None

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
        return replace(self, terms=_packed(terms, _MOST_PAIRED_OUTCOMES))

    def thinned(self) -> "Design | None":
        """Return evenly spaced goods and bads that stand for all rows, unless that saves little.

        They depend on the order of the rows, so they serve only to find a starting point.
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

        def work(columns: _Columns, block: slice) -> tuple[Floats]:
            return (columns.products(None if self.weights is None else self.weights[block]),)

        # A feature that has one bin adds only zeros, and a wide table may have many.
        are_used = [bool(term.basis.any()) for term in self.terms]
        columns = np.repeat([True, *are_used], [1, *(len(term.basis) for term in self.terms)])
        products, used = np.zeros((self.width,) * 2), self.only(np.flatnonzero(are_used).tolist())
        (products[np.ix_(columns, columns)],) = used._sum_over_blocks(work)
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

        def work(columns: _Columns, block: slice) -> tuple[Floats]:
            estimates = 1 / (1 + np.exp(np.minimum(columns.log_odds(coefficients), _LONGEST_ODDS)))
            return (columns.products(squared_errors(spread[block], estimates)),)

        (variance,) = self._sum_over_blocks(work)
        return information @ np.linalg.solve(variance + _NEXT_TO_NONE * information, information)

    def likelihood(self, coefficients: Floats, information: Floats | None = None) -> Likelihood:
        """Compute the log-likelihood and its derivatives at these coefficients.

        Given `information` from nearby, that is kept, which saves most of the work.
        """

        def work(columns: _Columns, block: slice) -> tuple[Any, ...]:
            signs = self.signs[block]
            margins = columns.log_odds(coefficients)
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
            found = value, columns.sums(residuals), miss @ hit
            return (*found, columns.products(miss * hit)) if information is None else found

        if information is None:
            return Likelihood(*self._sum_over_blocks(work))
        value, gradient, variance = self._tightly_packed._sum_over_blocks(work)
        return Likelihood(value, gradient, variance, information)

    @cached_property
    def _tightly_packed(self) -> "Design":
        """The same columns in the fewest terms, for work that never counts pairs of terms."""
        most = most_outcomes_for(len(self.signs))
        return replace(self, terms=_packed(self.terms, most, _MOST_PACKED_CELLS_KEPT))

    def _sum_over_blocks(self, work: "Callable[[_Columns, slice], tuple[Any, ...]]") -> list[Any]:
        """Add up each result of the work on each block, in an order that no thread can change."""
        width, rows = self.width, len(self.signs)
        kind: type[_Columns] = _Counted
        longest = int(
            np.clip(_COUNTED_BLOCK_CELLS // max(len(self.terms), 1), *_COUNTED_BLOCK_ROWS)
        )
        if width == 1 + len(self.terms):
            kind, longest = _Widened, max(_BLOCK_CELLS // width, _FEWEST_BLOCK_ROWS)
        count = math.ceil(rows / longest)
        blocks = [slice(rows * at // count, rows * (at + 1) // count) for at in range(count)]

        def work_through(share: list[slice]) -> Any:
            return _added(work(kind(self.terms, block), block) for block in share)

        shares = (blocks[at::MOST_THREADS] for at in range(min(count, MOST_THREADS)))
        return _added(map_columns(work_through, shares, rows))


def _added(results: Iterator[Sequence[Any]]) -> list[Any]:
    """Add up the results' first items, their second, and so on."""
    totals = list(next(results))
    for result in results:
        totals = list(map(operator.iadd, totals, result))
    return totals


def _packed(terms: Sequence[Term], most_outcomes: int, most_kept: float = math.inf) -> list[Term]:
    """Merge neighbours into terms of at most so many outcomes, with the same columns."""
    sizes = [term.basis.shape[1] for term in terms]
    packs, rows = packs_of(sizes, most_outcomes), len(terms[0].positions) if terms else 0

    def merged(pack: slice) -> Term:
        joint: Any = JointPositions([term.positions for term in terms[pack]], sizes[pack])
        basis = reduce(_joint_basis, (term.basis for term in terms[pack]))
        return Term(joint[:] if rows * len(packs) <= most_kept else joint, basis)

    return list(map_columns(merged, packs, rows))


def _joint_basis(first: Floats, second: Floats) -> Floats:
    """Return the columns of two terms for each pair of their outcomes."""
    return np.vstack([first.repeat(second.shape[1], axis=1), np.tile(second, first.shape[1])])


def _sum_by(positions: NDArray[Any], weights: Floats | None, size: int) -> Floats:
    """Return what `np.bincount` does, which takes twice as long, as it first seeks the range."""
    sums = np.zeros(size)
    np.add.at(sums, positions.astype(np.intp), 1.0 if weights is None else weights)
    return sums


class _Widened:
    """A block as a matrix of doubles, for terms of one column each.

    Products go through `dot`, since `@` holds the GIL throughout if its result is small.
    """

    def __init__(self, terms: Sequence[Term], block: slice) -> None:
        self.columns = np.empty((1 + len(terms), block.stop - block.start))
        self.columns[0] = 1
        for term, column in zip(terms, self.columns[1:], strict=True):
            term.basis.take(term.positions[block], out=column, mode="wrap")

    def log_odds(self, coefficients: Floats) -> Floats:
        found: Floats = coefficients.dot(self.columns)
        return found

    def sums(self, weights: Floats) -> Floats:
        found: Floats = self.columns.dot(weights)
        return found

    def products(self, weights: Floats | None) -> Floats:
        """Sum the weighted products of every two columns.

        Call this last, since the columns are scaled in place.
        """
        if weights is not None:
            self.columns *= np.sqrt(weights)
        found: Floats = self.columns.dot(self.columns.T)
        return found


class _Counted:
    """A block as the weight in each outcome, which is less work for terms of many columns."""

    def __init__(self, terms: Sequence[Term], block: slice) -> None:
        self.positions = [term.positions[block] for term in terms]
        self.bases = [term.basis for term in terms]
        intercept = np.ones(self.bases[0].shape[1])
        self.bases[0] = np.vstack([intercept, self.bases[0]])
        ends = accumulate(map(len, self.bases), initial=0)
        self.places = [slice(*each) for each in pairwise(ends)]

    def log_odds(self, coefficients: Floats) -> Floats:
        terms = zip(self.positions, self.bases, self.places, strict=True)
        parts = ((coefficients[place] @ b).take(at, mode="wrap") for at, b, place in terms)
        total: Floats = reduce(operator.iadd, parts)
        return total

    def sums(self, weights: Floats) -> Floats:
        terms = zip(self.positions, self.bases, strict=True)
        return np.concatenate([b @ _sum_by(at, weights, b.shape[1]) for at, b in terms])

    def products(self, weights: Floats | None) -> Floats:
        products = np.empty((self.places[-1].stop,) * 2)
        terms = list(zip(self.positions, self.bases, self.places, strict=True))
        for at, (positions, basis, place) in enumerate(terms):
            size = basis.shape[1]
            products[place, place] = basis * _sum_by(positions, weights, size) @ basis.T
            for theirs, other, across in terms[:at]:
                shape = (other.shape[1], size)
                cells = JointPositions((theirs, positions), shape)[:]
                table = _sum_by(cells, weights, math.prod(shape)).reshape(shape)
                products[across, place] = other @ table @ basis.T
                products[place, across] = products[across, place].T
        return products


_Columns = _Widened | _Counted
