"""Refit every bin's log-odds together, shrunk toward the WOE solution and keeping each trend."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from binrules.errors import BinrulesError
from binrules.fitting.scorecard.design import Design
from binrules.fitting.scorecard.logistic import Prior, Regression, maximise, quadratic_optimum
from binrules.fitting.scorecard.terms import Term
from binrules.measures.stats import DECIMALS, Floats
from binrules.rules import FeatureRules

# Before the data is seen, a bin is expected within this many log-odds of the WOE solution.
_PRIOR_SPREAD = 0.15
# WOE puts all features on one scale, so their coefficients are expected this close to each other.
_COEFFICIENT_SPREAD = 0.3
# A prior this wide only tells a feature's level from the intercept.
_ANY_SPREAD = 10
MOST_OUTCOMES = 6_000


def refit(
    design: Design, features: Sequence[FeatureRules], model: Regression, shrinkage: float
) -> tuple[float, list[Floats]]:
    """Starting from a regression on WOE, fit the intercept and each outcome's log-odds of good."""
    fit = _JointFit(design, features, model, shrinkage)
    tables = [
        (fit.found[own] @ basis).round(DECIMALS)
        for own, basis in zip(fit.slices, fit.bases, strict=True)
    ]
    return round(fit.found[0], DECIMALS), tables


class _JointFit:
    """The coefficients `found` for each feature's `bases`, which are at its `slices`."""

    def __init__(
        self, design: Design, features: Sequence[FeatureRules], model: Regression, shrinkage: float
    ) -> None:
        if (outcomes := sum(len(feature.outcomes) for feature in features)) > MOST_OUTCOMES:
            raise BinrulesError(
                f"Joint points take at most {MOST_OUTCOMES:,} bins, and the selected features have "
                f"{outcomes:,}. Select fewer features, or use points='woe'."
            )
        self.bases, woes, bounds = zip(*map(_steps, features, design.terms), strict=True)
        self.design = design.with_bases(self.bases)
        self.slices = [slice(*ends) for ends in pairwise(np.cumsum([1, *map(len, self.bases)]))]
        self.bounded = np.concatenate([[False], *bounds])

        coefficients = _pooled(model)
        start = np.concatenate([coefficients[:1], *map(np.multiply, woes, coefficients[1:])])
        prior = Prior(start, self.precision(_PRIOR_SPREAD / shrinkage**0.5))
        nearby = self.design.likelihood(start)
        self.found = maximise(self.design, start, self.bounded, prior, nearby=nearby).coefficients

    def precision(self, spread: float) -> Floats:
        """Return the precision of a prior that gives each outcome's log-odds this spread."""
        precision = np.zeros((len(self.bounded), len(self.bounded)))
        for own, basis in zip(self.slices, self.bases, strict=True):
            precision[own, own] = basis @ basis.T / spread**2
        return precision


class Projection:
    """How well joint points on some of a card's features can imitate the whole card's."""

    def __init__(
        self, design: Design, features: Sequence[FeatureRules], model: Regression, shrinkage: float
    ) -> None:
        fit = _JointFit(design, features, model, shrinkage)
        self._places = dict(zip(model.kept, fit.slices, strict=True))
        information = fit.design.likelihood(fit.found).information
        self._bounded, self._linear = fit.bounded, information @ fit.found
        self._information = information + fit.precision(_ANY_SPREAD)

    def likelihood(self, terms: Sequence[int], to_beat: float = -np.inf) -> float:
        """Return these terms' log-likelihood on the card's predictions, up to a constant.

        A result that is not above `to_beat` is only an upper bound, which is quicker to find.
        """
        own = np.r_[(0, *(self._places[at] for at in terms))]
        information, linear = self._information[np.ix_(own, own)], self._linear[own]
        best = np.linalg.solve(information, linear)
        if linear @ best / 2 > to_beat:
            best = quadratic_optimum(information, linear, self._bounded[own])
        return float(linear @ best / 2)


def _pooled(model: Regression) -> Floats:
    """Draw each coefficient toward their mean, as far as the data leaves it uncertain."""
    slopes = np.arange(len(model.coefficients)) > 0
    precision = slopes / _COEFFICIENT_SPREAD**2
    pull = precision * (model.coefficients[slopes].mean() - model.coefficients)
    pooled = model.coefficients + np.linalg.solve(model.information + np.diag(precision), pull)
    return np.where(slopes, pooled.clip(0), pooled)


def _steps(feature: FeatureRules, term: Term) -> tuple[Floats, Floats, list[bool]]:
    """Return a basis in which the trend is just a sign, the WOE in it, and which are bounded.

    The regular bins get a level, and a step between each two that can't turn round. Missing, other
    and special outcomes are free, except that a neutral one stays neutral.
    """
    woe = term.basis[0]
    positions = np.arange(len(woe))
    regular = np.array([outcome.id >= 0 for outcome in feature.outcomes])
    chain = positions[regular]
    if feature.tree.is_nested:
        chain = chain[np.argsort(woe[chain], kind="stable")]

    rows = [(regular * 1.0, woe[chain[0]], False)] if len(chain) else []
    for at, rise in enumerate(np.diff(woe[chain]), 1):
        if rise:
            rows.append((np.isin(positions, chain[at:]) * np.sign(rise), abs(rise), True))
    rows += [((positions == at) * 1.0, woe[at], False) for at in positions[~regular & (woe != 0)]]
    basis, sizes, bounded = zip(*rows, strict=True)
    return np.array(basis), np.array(sizes), list(bounded)
