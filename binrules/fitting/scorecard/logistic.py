"""Logistic regression by Newton's method, in which no feature may run against its WOE."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from binrules.fitting.scorecard.design import Design, Likelihood
from binrules.stats import Floats

# A standard normal prior on each coefficient, used only when the likelihood has no maximum.
RIDGE = 1.0

# Steps are measured in log-odds. The error after a Newton step is about its square.
_LAST_STEP = 1e-5
_SHORT_STEP = 0.3
# Where the data is separable every step adds about 1 to the log-odds, without end.
_MOST_STEPS = 20
_MOST_STEPS_WITH_PRIOR = 200
_MOST_HALVINGS = 30
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Regression:
    """A fitted regression of the log-odds of being good.

    `coefficients` holds the intercept, then one coefficient for each of `kept`.
    """

    kept: list[int]
    coefficients: Floats
    information: Floats
    separated: bool

    @property
    def std_errors(self) -> Floats:
        errors: Floats = np.sqrt(np.linalg.inv(self.information).diagonal())
        return errors

    @property
    def p_values(self) -> list[float]:
        """The p-value of each coefficient in the two-sided Wald test."""
        return [math.erfc(abs(z) / math.sqrt(2)) for z in self.coefficients / self.std_errors]

    def spread_over(self, terms: Sequence[int]) -> Floats:
        """Return the coefficients for a design of these terms, with 0 for those not kept."""
        known = dict(zip(self.kept, self.coefficients[1:], strict=True))
        return np.array([self.coefficients[0], *(known.get(at, 0.0) for at in terms)])


def regress(design: Design, terms: Sequence[int], before: Regression | None = None) -> Regression:
    """Fit these terms. One that would have the wrong sign is not kept."""
    if before:
        start = before.spread_over(terms)
    else:
        # Alone, a feature's coefficient is 1; this shares that out among correlated features.
        among = design.covariance[np.ix_(terms, terms)]
        shares = np.linalg.solve(among, among.diagonal()).clip(0, 1)
        start = np.array([design.log_odds, *shares])
    design, slopes = design.only(terms), np.arange(len(start)) > 0
    solution = maximise(design, start, slopes)
    separated = not solution.converged
    if separated:
        ridge = Prior(np.zeros(len(start)), np.diag(slopes * RIDGE))
        solution = maximise(design, start, slopes, ridge)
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
    )


@dataclass(frozen=True)
class Prior:
    """A normal prior on the coefficients. With one, the optimum is always finite."""

    centre: Floats
    precision: Floats


@dataclass(frozen=True)
class Solution:
    """The point at which Newton's method stopped. `information` includes the prior's."""

    coefficients: Floats
    information: Floats
    converged: bool


def maximise(
    design: Design,
    start: Floats,
    bounded: NDArray[np.bool_],
    prior: Prior | None = None,
    *,
    nearby: Likelihood | None = None,
) -> Solution:
    """Maximise the likelihood, holding the `bounded` coefficients at or above zero.

    `nearby` is the likelihood at `start`. Given that, the information is recomputed only while
    steps are long, and so is no basis for standard errors.
    """
    prior_or_flat = prior or Prior(start, np.zeros((len(start), len(start))))
    centre, precision = prior_or_flat.centre, prior_or_flat.precision

    def penalty(point: Floats) -> float:
        return float((point - centre) @ precision @ (point - centre)) / 2

    point, here, reach = start, nearby or design.likelihood(start), design.reach
    length = np.inf
    for _ in range(_MOST_STEPS_WITH_PRIOR if prior else _MOST_STEPS):
        information = here.information + precision
        pull = here.gradient - precision @ (point - centre)
        try:
            goal = quadratic_optimum(information, information @ point + pull, bounded)
        except np.linalg.LinAlgError:
            break
        length, previous = np.abs((goal - point) * reach).max(), length
        if previous < _LAST_STEP or length < _LAST_STEP**2:
            return Solution(goal, information, converged=True)
        reusable = nearby and length < min(_SHORT_STEP, previous / 2)
        to_beat = (here.value - penalty(point)) * (1 + _ROUNDING)
        for _ in range(_MOST_HALVINGS):
            there = design.likelihood(goal, here.information if reusable else None)
            if there.value - penalty(goal) >= to_beat:
                break
            goal = (goal + point) / 2
        point, here = goal, there
    return Solution(point, here.information + precision, converged=False)


def quadratic_optimum(curvature: Floats, linear: Floats, bounded: NDArray[np.bool_]) -> Floats:
    """Minimise x'Cx / 2 - l'x, with the bounded entries of x at or above zero."""
    optimum = np.asarray(np.linalg.solve(curvature, linear), np.float64)
    if (optimum[bounded] >= 0).all():
        return optimum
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
