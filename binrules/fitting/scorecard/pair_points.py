"""The points of pairs, which correct what the other features' points leave unexplained."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.evidence.binning import Binning
from binrules.fitting.scorecard.design import Design
from binrules.measures.stats import DECIMALS, Floats
from binrules.rules import FeatureRules, Outcome
from binrules.rules.pair_cells import outcome_of, ranges_of
from binrules.spec import Feature
from binrules.spec.evidence import Trend

Orderings = set[tuple[int, int]]
"""Couples of cells, of which the first may not have more points than the second."""

# Before the data is seen, a cell is expected within 1/3 log-odds of adding nothing.
PRECISION = 9
_LONGEST_STEP = 1.0
_LAST_STEP = 1e-3
_MOST_ROUNDS = 30


class Residuals:
    """Each row's `gradient` and `curvature` of the log-likelihood, as its log-odds are added to.

    They start at the design's offset, moved so that the mean prediction is right.
    """

    def __init__(self, design: Design) -> None:
        assert design.offset is not None
        self._weights = np.ones(len(design.signs)) if design.weights is None else design.weights
        shares = design.signs < 0 if design.fractions is None else design.fractions
        self._bads = self._weights * shares
        self._goods = self._weights - self._bads
        self._log_odds = design.offset - design.offset.mean()
        self.add(design.log_odds)
        for _ in range(_MOST_ROUNDS):
            step = self.gradient.sum() / self.curvature.sum()
            if abs(step) < _LAST_STEP:
                break
            self.add(np.clip(step, -_LONGEST_STEP, _LONGEST_STEP))

    @property
    def layers(self) -> tuple[Floats, ...]:
        """The goods, the bads, the gradient and the curvature."""
        return self._goods, self._bads, self.gradient, self.curvature

    def add(self, log_odds: Floats | float) -> None:
        self._log_odds += log_odds
        chance = (1 + np.tanh(self._log_odds / 2)) / 2
        expected = self._weights * chance
        self.gradient: Floats = self._goods - expected
        self.curvature: Floats = expected * (1 - chance)


def fit_pair_points(design: Design, pairs: Sequence[Binning]) -> list[Floats]:
    """Fit the log-odds of the pairs, which are the design's terms, on top of its offset.

    Each takes a Newton step in turn, shrunk toward 0 and held to its columns' trends.
    """
    residuals = Residuals(design)
    tables = [np.zeros(each.basis.shape[1]) for each in design.terms]
    held = [_held_orderings(each.feature, each.rules) for each in pairs]
    for _ in range(_MOST_ROUNDS):
        longest = 0.0
        for term, table, own in zip(design.terms, tables, held, strict=True):
            gradient, curvature = (
                np.asarray(np.bincount(term.positions, each, len(table)), np.float64)
                for each in (residuals.gradient, residuals.curvature)
            )
            step = in_order(gradient + curvature * table, curvature + PRECISION, own) - table
            step /= max(1, np.abs(step).max() / _LONGEST_STEP)
            table += step
            residuals.add(step.take(term.positions))
            longest = max(longest, np.abs(step).max())
        if longest < _LAST_STEP:
            break
    return [each.round(DECIMALS) for each in tables]


def in_order(sums: Floats, weights: Floats, held: Orderings) -> Floats:
    """Return each cell's sum over its weight, pooling the cells that would be out of order."""
    pools = np.arange(len(sums))
    while True:
        together = pools[:, None] == pools
        means: Floats = (together * sums).sum(axis=1) / (together * weights).sum(axis=1)
        excess, low, high = max(((means[a] - means[b], a, b) for a, b in held), default=(0, 0, 0))
        if excess <= 0:
            return means
        pools[pools == pools[high]] = pools[low]


def orderings(cells: NDArray[Any], trend: Trend | None) -> Orderings:
    """Say what it takes for the event rate to follow a trend down each column of `cells`."""
    if trend is None:
        return set()
    rising = cells[::-1] if trend == "ascending" else cells
    return set(zip(rising[:-1].ravel().tolist(), rising[1:].ravel().tolist(), strict=True))


def _held_orderings(pair: Feature, rules: FeatureRules) -> Orderings:
    """Read from a pair's rules what its recorded trends ask of its outcomes."""
    trends = (pair.evidence and pair.evidence.pair_trends) or {}
    if not trends:
        return set()
    places = {each.path: at for at, each in enumerate(rules.outcomes)}
    inner = list(rules.tree.walk())[1:]
    values = [None, np.inf, *{v for tree in inner for v in (*tree.cuts, *tree.listed_values)}]
    ranges = ranges_of(rules.tree)
    cells = [[places[outcome_of(each, value).path] for value in values] for each in ranges]
    held = orderings(np.array(cells), trends.get(pair.tested))
    for tree in inner:
        own = [places[leaf.path] for leaf in ranges_of(tree) if isinstance(leaf, Outcome)]
        held |= orderings(np.array(own), trends.get(tree.value.name))
    return held
