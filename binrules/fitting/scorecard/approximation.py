"""The likelihood's quadratic approximation, on which moves are weighed with no pass over rows."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from binrules.fitting.scorecard.design import Design
from binrules.fitting.scorecard.logistic import RIDGE, Regression
from binrules.measures.stats import Floats

# Gains are compared after rounding, so that the order of the rows can't break a tie.
GAIN_DECIMALS = 6


class Approximation:
    """A quadratic log-likelihood, and the terms that are `inside` the regression on it.

    `log_likelihood` is the real one where the approximation was made, if rows were read for it.
    """

    log_likelihood = -np.inf

    def __init__(self, terms: Sequence[int], matrix: Floats, inside: Sequence[int] = ()) -> None:
        self.places = {term: at for at, term in enumerate(terms, 1)}
        self.matrix, self.inside = matrix, list(inside)
        self._gains: dict[int, float] | None = None

    @classmethod
    def _empty(cls, terms: Sequence[int], information: Floats, linear: Floats) -> Self:
        matrix = np.block([[information, linear[:, None]], [linear, 0]])
        sweep(matrix, 0)
        return cls(terms, matrix)

    @classmethod
    def of(cls, model: Regression) -> Self:
        """Approximate the likelihood of a regression's own terms, with none inside."""
        return cls._empty(model.kept, model.information, model.information @ model.coefficients)

    @classmethod
    def solved(cls, model: Regression) -> Self:
        """Approximate it with all of them inside."""
        found = model.coefficients
        explained = found @ model.information @ found
        matrix = np.block([[-model.covariance, found[:, None]], [found, -explained]])
        return cls(model.kept, matrix, model.kept)

    @classmethod
    def near(cls, model: Regression, design: Design, terms: Sequence[int]) -> Self:
        """Approximate the likelihood of these terms, which include the regression's own."""
        point = model.spread_over(terms)
        here = design.only(terms).likelihood(point)
        ridge = np.diag((np.arange(len(point)) > 0) * RIDGE * model.separated)
        linear = here.information @ point + here.gradient
        found = cls._empty(terms, here.information + ridge, linear)
        found.log_likelihood = here.value
        return found

    @property
    def outside(self) -> list[int]:
        inside = set(self.inside)
        return [term for term in self.places if term not in inside]

    @property
    def explained(self) -> float:
        """The chi-square of the terms inside, up to a constant."""
        return round(float(-self.matrix[-1, -1]), GAIN_DECIMALS)

    def gain(self, term: int) -> float:
        """Return the chi-square that a term adds. It is negative if the sign would be wrong."""
        if self._gains is None:
            scores, variances = self.matrix[-1, 1:-1], self.matrix.diagonal()[1:-1]
            gains = (scores * abs(scores / variances)).round(GAIN_DECIMALS)
            self._gains = dict(zip(self.places, gains.tolist(), strict=True))
        return self._gains[term]

    def move(self, *terms: int) -> None:
        """Take each term in, or out again."""
        self._gains = None
        if len(terms) > 1 and set(terms).isdisjoint(self.inside):
            sweep_in(self.matrix, [self.places[term] for term in terms])
            self.inside += terms
            return
        for term in terms:
            sweep(self.matrix, self.places[term])
            if term in self.inside:
                self.inside.remove(term)
            else:
                self.inside.append(term)

    def grow(self, size: float = np.inf, least_gain: float = -np.inf) -> bool:
        """Add the best term until there are enough, or none gains enough. Tell if there are."""
        while len(self.inside) < min(size, len(self.places)):
            best = max(self.outside, key=self.gain)
            if self.gain(best) < least_gain:
                return False
            self.move(best)
        return len(self.inside) >= size


def sweep(matrix: Floats, at: int | np.intp) -> None:
    """Move a column into the regression, or out again (Dempster's sweep operator).

    Among the columns inside, the matrix then holds minus the inverse; among the rest, what is
    left unexplained; and between the two, the regression coefficients.
    """
    pivot, column = matrix[at, at], matrix[at].copy()
    matrix -= np.outer(column, column / pivot)
    matrix[at] = matrix[:, at] = column / abs(pivot)
    matrix[at, at] = -1 / pivot


def sweep_in(matrix: Floats, places: list[int]) -> None:
    """Move several columns into the regression at once, which is far quicker than one by one."""
    rest = sorted(set(range(len(matrix))) - set(places))
    among, across = np.ix_(places, places), np.ix_(rest, places)
    columns, inverse = matrix[across], np.linalg.inv(matrix[among])
    slopes = columns @ inverse
    matrix[np.ix_(rest, rest)] -= slopes @ columns.T
    matrix[across] = matrix.T[across] = slopes
    matrix[among] = -inverse
