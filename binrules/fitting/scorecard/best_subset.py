"""The best card of a given size: forward selection with swaps, on the likelihood.

Moves are weighed on the likelihood's approximation, and kept only if the likelihood confirms them.
"""

from collections.abc import Collection, Sequence
from copy import deepcopy

import numpy as np

from binrules.fitting.scorecard import joint
from binrules.fitting.scorecard.approximation import GAIN_DECIMALS, Approximation
from binrules.fitting.scorecard.design import Design
from binrules.fitting.scorecard.logistic import Regression, regress
from binrules.rules import FeatureRules

# Swaps can get stuck, so the search starts from each of this many of the strongest features.
_STARTS = 8
# The larger card that a small one imitates stays within these, as its cost is their square.
_REFERENCE_FEATURES = 32
_REFERENCE_OUTCOMES = 1_000


def best_of_size(
    design: Design, full: Regression, forced: Collection[int], size: int
) -> Regression:
    """Return the best regression found on at most `size` of the terms that `full` has."""
    chosen = _search(Approximation.of(full), forced, size)
    best, to_beat = full, -np.inf
    while True:
        model = regress(design, chosen, best)
        nearby = Approximation.near(model, design, full.kept)
        if nearby.log_likelihood <= to_beat:
            return best
        best, to_beat = model, nearby.log_likelihood
        chosen = _choose(nearby, model.kept, forced, size)
        if chosen == model.kept:
            return best


def best_for_joint_points(
    design: Design,
    features: Sequence[FeatureRules],
    full: Regression,
    forced: Collection[int],
    size: int,
    shrinkage: float,
) -> Regression:
    """Return the regression on the terms whose joint points come closest to a larger card's.

    The larger card's predictions have less noise than the labels, so luck chooses less. This is
    projection predictive selection.
    """
    approximation = Approximation.of(full)
    chosen = _search(approximation, forced, size)
    approximation.move(*chosen)
    approximation.grow(_REFERENCE_FEATURES)
    outcomes = np.cumsum([len(features[at].outcomes) for at in approximation.inside])
    terms = sorted(approximation.inside[: outcomes.searchsorted(_REFERENCE_OUTCOMES)])
    if len(terms) <= size:
        return best_of_size(design, full, forced, size)
    larger = full if terms == full.kept else regress(design, terms, full)
    rules = [features[at] for at in larger.kept]
    projection = joint.Projection(design.only(larger.kept), rules, larger, shrinkage)
    chosen = [at for at in chosen if at in larger.kept]
    while True:
        best, to_beat = chosen, projection.likelihood(chosen)
        rests = [[at for at in chosen if at != each] for each in chosen if each not in forced]
        for rest in rests if len(chosen) == size else [chosen]:
            for trial in (sorted([*rest, at]) for at in larger.kept if at not in chosen):
                if (value := projection.likelihood(trial, to_beat)) > to_beat + 10**-GAIN_DECIMALS:
                    best, to_beat = trial, value
        if best == chosen:
            return regress(design, chosen, larger)
        chosen = best


def entry_order(model: Regression, forced: Collection[int]) -> list[int]:
    """Order a regression's terms as forward selection takes them, the forced ones first."""
    approximation = Approximation.of(model)
    waiting = [at for at in model.kept if at in forced]
    while waiting:
        waiting.remove(best := max(waiting, key=approximation.gain))
        approximation.move(best)
    approximation.grow()
    return approximation.inside


def _search(empty: Approximation, forced: Collection[int], size: int) -> list[int]:
    """Return the best terms that `_choose` finds from several starts."""
    fixed = [term for term in empty.places if term in forced]
    if len(fixed) == size:
        return fixed
    free = sorted((each for each in empty.places if each not in forced), key=empty.gain)
    found = {}
    for first in free[-_STARTS:]:
        trial = deepcopy(empty)
        chosen = _choose(trial, [*fixed, first], forced, size)
        found[trial.explained] = chosen
    return found[max(found)]


def _choose(
    approximation: Approximation, start: Sequence[int], forced: Collection[int], size: int
) -> list[int]:
    """Add the best term until there are enough, and then swap while that gains."""
    approximation.move(*start)
    approximation.grow(size)
    seen = []
    while (chosen := sorted(approximation.inside)) not in seen:
        seen.append(chosen)
        for term in (each for each in chosen if each not in forced):
            approximation.move(term)
            approximation.grow(size)
    return chosen
