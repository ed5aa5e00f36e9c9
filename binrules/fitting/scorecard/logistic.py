"""Logistic regression by Newton's method, in which no feature may run against its WOE."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from binrules.fitting.scorecard.design import Design, Likelihood
from binrules.measures.stats import Floats

# A standard normal prior on each coefficient, used only when the likelihood has no maximum.
RIDGE = 1.0

# Steps are measured in log-odds. The error after a Newton step is about its square, and must be
# this small for the stored digits of standard errors and p-values to be the same from any start.
_TOLERANCE = 5e-8
_PROVISIONAL_TOLERANCE = 1e-3
_ROUGH_TOLERANCE = 0.1
# With fewer cells than this, exact steps are quicker than more and cheaper ones.
_FEWEST_CELLS_TO_ESTIMATE = 2**19
# Where the data is separable every step adds about 1 to the log-odds, without end.
_MOST_STEPS = 20
_MOST_STEPS_WITH_PRIOR = 200
_MOST_HALVINGS = 30
_MOST_EXCHANGES = 10
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Regression:
    """A fitted regression of the log-odds of being good.

    `coefficients` holds the intercept, then one coefficient for each of `kept`.
    One that `is_provisional` is right to a few digits, which will do for selection's first moves.
    """

    kept: list[int]
    coefficients: Floats
    information: Floats
    separated: bool
    is_provisional: bool = False

    @cached_property
    def covariance(self) -> Floats:
        """The covariance of the coefficients."""
        return np.asarray(np.linalg.inv(self.information), np.float64)

    @property
    def std_errors(self) -> Floats:
        errors: Floats = np.sqrt(self.covariance.diagonal())
        return errors

    @property
    def p_values(self) -> list[float]:
        """The p-value of each coefficient in the two-sided Wald test."""
        return [math.erfc(abs(z) / math.sqrt(2)) for z in self.coefficients / self.std_errors]

    def spread_over(self, terms: Sequence[int]) -> Floats:
        """Return the coefficients for a design of these terms, with 0 for those not kept."""
        known = dict(zip(self.kept, self.coefficients[1:], strict=True))
        return np.array([self.coefficients[0], *(known.get(at, 0.0) for at in terms)])


def regress(
    design: Design,
    terms: Sequence[int],
    before: Regression | None = None,
    *,
    provisionally: bool = False,
) -> Regression:
    """Fit these terms. One that would have the wrong sign is not kept."""
    start = before.spread_over(terms) if before else _first_guess(design, terms)
    whole, design, slopes = design, design.only(terms), np.arange(len(start)) > 0

    def ridge(centre: Floats) -> Prior:
        return Prior(centre, np.diag(slopes * RIDGE))

    if len(design.signs) * design.width < _FEWEST_CELLS_TO_ESTIMATE:
        solution = maximise(design, start, slopes)
    elif provisionally:
        solution = _maximise_provisionally(design, start, slopes, _among(whole.products, terms))
    elif before and set(terms) <= set(before.kept):
        guess = _among(before.information, map(before.kept.index, terms))
        solution = _maximise_from_guess(design, start, slopes, guess)
    elif thinned := design.thinned():
        rough = maximise(thinned, start, slopes, ridge(start), within=_ROUGH_TOLERANCE)
        near, guess = rough.coefficients, rough.information
        within = _TOLERANCE / _error_of_thinning(thinned, guess - ridge(start).precision)
        solution = _maximise_from_guess(design, near, slopes, guess, within).corrected_by(thinned)
    else:  # As if every row had the same risk.
        solution = _maximise_from_guess(design, start, slopes, _among(whole.products, terms))
    separated = not solution.converged
    if separated:
        solution = maximise(design, start, slopes, ridge(np.zeros(len(start))))
    used = ~slopes | (solution.coefficients.round(6) > 0)
    information = solution.information[np.ix_(used, used)]
    if not separated:
        fitted = design.only(np.flatnonzero(used[1:]).tolist())
        information = fitted.robust_information(solution.coefficients[used], information)
    return Regression(
        kept=[at for at, is_used in zip(terms, used[1:], strict=True) if is_used],
        coefficients=solution.coefficients[used],
        information=information,
        separated=separated,
        is_provisional=solution.is_provisional,
    )


def _error_of_thinning(thinned: Design, information: Floats) -> float:
    """Return the share by which thinned rows may misjudge a change in their information.

    It is the standard error of a mean over the rows that bear a column: few, for a rare bin.
    """
    assert thinned.weights is not None
    rows = thinned.weights.sum() ** 2 / thinned.weights.dot(thinned.weights)
    bearing = rows * information.diagonal() / information[0, 0] / thinned.reach**2
    return 1 / math.sqrt(max(bearing.min(), 1))


def _first_guess(design: Design, terms: Sequence[int]) -> Floats:
    """Share the coefficient of 1, which a feature has alone, out among correlated features."""
    among = design.covariance[np.ix_(terms, terms)]
    return np.array([design.log_odds, *np.linalg.solve(among, among.diagonal()).clip(0, 1)])


@dataclass(frozen=True)
class Prior:
    """A normal prior on the coefficients. With one, the optimum is always finite."""

    centre: Floats
    precision: Floats


@dataclass(frozen=True)
class Solution:
    """The point at which Newton's method stopped.

    `information` includes the prior's, and is that of the point before the `last_step`.
    """

    coefficients: Floats
    information: Floats
    converged: bool
    last_step: Floats | float = 0.0
    is_provisional: bool = False

    def corrected_by(self, thinned: Design) -> "Solution":
        """Add to the information what that of thinned rows gains over the last step."""
        if np.abs(self.last_step * thinned.reach).max() < _TOLERANCE:
            return self
        points = self.coefficients, self.coefficients - self.last_step
        after, before = (thinned.likelihood(each).information for each in points)
        return Solution(self.coefficients, self.information + (after - before), self.converged)


def maximise(
    design: Design,
    start: Floats,
    bounded: NDArray[np.bool_],
    prior: Prior | None = None,
    *,
    nearby: Likelihood | None = None,
    within: float = _TOLERANCE,
    is_checked: bool = False,
) -> Solution:
    """Maximise the likelihood, holding the `bounded` coefficients at or above zero.

    `nearby` is the likelihood at `start`, whose information may be a guess. Given that, the
    information is only estimated for as long as the steps shrink fast, and so is no basis for
    standard errors. A result that `is_checked` afterwards need only be likely to lie `within`.
    """
    prior_or_flat = prior or Prior(start, np.zeros((len(start), len(start))))
    centre, precision = prior_or_flat.centre, prior_or_flat.precision

    def penalty(point: Floats) -> float:
        return float((point - centre) @ precision @ (point - centre)) / 2

    point, here, reach = start, nearby or design.likelihood(start), design.reach
    lengths, steps_left = [np.inf] * 4, _MOST_STEPS_WITH_PRIOR if prior else _MOST_STEPS
    while steps_left:
        information = here.information + precision
        pull = here.gradient - precision @ (point - centre)
        try:
            goal = quadratic_optimum(information, information @ point + pull, bounded, point)
        except np.linalg.LinAlgError:
            break
        lengths.append(length := np.abs((goal - point) * reach).max())
        if length < within or (not nearby and lengths[-2] ** 2 < within / 10):
            return Solution(goal, information, converged=True, last_step=goal - point)
        # Estimated steps shrink at a steady rate, which tells how far this one falls short.
        if is_checked and length**2 < within / 2 * lengths[-2] < np.inf:
            return Solution(goal, information, converged=True)
        is_estimated = nearby and length < lengths[-5] / 10
        steps_left -= not is_estimated
        to_beat = (here.value - penalty(point)) * (1 + _ROUNDING)
        for _ in range(_MOST_HALVINGS):
            there = design.likelihood(goal, here.information if is_estimated else None)
            if there.value - penalty(goal) >= to_beat:
                break
            goal = (goal + point) / 2
        point, here = goal, _updated(here, there, goal - point) if is_estimated else there
    return Solution(point, here.information + precision, converged=False)


def _maximise_from_guess(
    design: Design,
    start: Floats,
    bounded: NDArray[np.bool_],
    guess: Floats,
    within: float = _TOLERANCE,
) -> Solution:
    """Maximise the likelihood, given any multiple of about its information."""
    found = _approach(design, start, bounded, guess, within)
    # Standard errors need the exact information.
    return (
        maximise(design, found.coefficients, bounded, within=within) if found.converged else found
    )


def _maximise_provisionally(
    design: Design, start: Floats, bounded: NDArray[np.bool_], guess: Floats
) -> Solution:
    """Stop early, and take the last step in single precision, which halves its work.

    Nothing here is thinned, so the order of the rows reaches the result only through rounding.
    """
    found = _approach(design, start, bounded, guess, _PROVISIONAL_TOLERANCE)
    if not found.converged:
        return found
    last = maximise(
        replace(design, precision=np.float32), found.coefficients, bounded, within=np.inf
    )
    if last.converged and np.abs(last.last_step * design.reach).max() < _PROVISIONAL_TOLERANCE:
        return replace(last, is_provisional=True)
    return maximise(design, found.coefficients, bounded)


def _approach(
    design: Design, start: Floats, bounded: NDArray[np.bool_], guess: Floats, within: float
) -> Solution:
    """Take cheap steps, which only estimate the information, until the maximum is likely near."""
    cheap = replace(design)  # What it packs for its steps is let go with it.
    nearby = cheap.likelihood(start, guess)
    nearby = replace(nearby, information=guess * nearby.variance / guess[0, 0])
    return maximise(cheap, start, bounded, nearby=nearby, within=within, is_checked=True)


def _among(matrix: Floats, terms: Iterable[int]) -> Floats:
    """Return a matrix's part for the intercept and these terms."""
    places = [0, *(at + 1 for at in terms)]
    return matrix[np.ix_(places, places)]


def _updated(here: Likelihood, there: Likelihood, step: Floats) -> Likelihood:
    """Correct the information `there` by how the gradient fell along the step to it (BFGS)."""
    information = here.information * (there.variance / here.variance)
    fall, expected = here.gradient - there.gradient, information @ step
    if min(fall @ step, expected @ step) <= 0:  # Only rounding can do that.
        return there
    changes = np.array([fall, expected])
    correction = changes.T / [fall @ step, -expected @ step] @ changes
    return replace(there, information=information + correction)


def quadratic_optimum(
    curvature: Floats, linear: Floats, bounded: NDArray[np.bool_], near: Floats | None = None
) -> Floats:
    """Minimise x'Cx / 2 - l'x, with the bounded entries of x at or above zero."""
    # Most often the same entries are at zero as `near`, or a few exchanges find those that are.
    is_held = bounded & (near is not None and near <= 0)
    for _ in range(_MOST_EXCHANGES):
        optimum, moving = np.zeros(len(linear)), ~is_held
        optimum[moving] = np.linalg.solve(curvature[moving].compress(moving, 1), linear[moving])
        is_wrong = np.where(is_held, linear > curvature @ optimum, bounded & (optimum < 0))
        if not is_wrong.any():
            return optimum
        is_held ^= is_wrong
    from scipy.optimize import nnls  # Slow to import, and often not needed.

    # With the free entries first, the factor's last block is the problem in the rest alone.
    order = np.argsort(bounded, kind="stable")
    free = int((~bounded).sum())
    upper = np.linalg.cholesky(curvature[np.ix_(order, order)], upper=True)
    goal = np.linalg.solve(upper.T, linear[order])
    held = nnls(upper[free:, free:], goal[free:], maxiter=30 * len(order))[0]
    rest = np.linalg.solve(upper[:free, :free], goal[:free] - upper[:free, free:] @ held)
    optimum[order] = np.concatenate([rest, held])
    return optimum
