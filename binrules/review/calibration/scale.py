"""The shift and the slope of the log-odds, and the scale that they lead to."""

import math

import numpy as np

from binrules.errors import DataError
from binrules.measures.metrics import ScoreTable
from binrules.measures.stats import Floats, significant
from binrules.spec.models import CalibratedScale, Scaling

_DIGITS = 10
_FLATTEST, _STEEPEST = 0.02, 20.0
_ODDS_LIMIT = math.log(1e9)


def log_odds(scale: Scaling, scores: Floats) -> Floats:
    """Return the log-odds of the event at each score."""
    return (scale.base_score - scores) * math.log(2) / scale.pdo - math.log(scale.base_odds)


def score_at(scale: Scaling, chance: float) -> float:
    """Return the score that has this probability, before any floor."""
    return scale.base_score + scale.pdo * math.log2((1 - chance) / chance / scale.base_odds)


def shift_to(rate: float, logits: Floats, weights: Floats) -> float:
    """Solve for what must be added to the log-odds for the mean probability to be `rate`."""
    from scipy.optimize import brentq
    from scipy.special import expit, logit

    def excess(shift: float) -> float:
        return float(np.average(expit(logits + shift), weights=weights)) - rate

    return float(brentq(excess, logit(rate) - logits.max() - 1, logit(rate) - logits.min() + 1))


def fitted_slope(scale: Scaling, outcomes: ScoreTable) -> float:
    """Return the slope of a logistic regression of the outcomes on the scale's log-odds."""
    from scipy.optimize import brentq
    from scipy.special import expit

    logits, weights, bads = log_odds(scale, outcomes.scores), outcomes.weights, outcomes.counts.T[1]
    logits = logits - np.average(logits, weights=weights)

    def gradient(slope: float) -> float:
        shift = shift_to(bads.sum() / weights.sum(), slope * logits, weights)
        return float(logits @ (bads - weights * expit(slope * logits + shift)))

    if len(logits) < 2 or gradient(_FLATTEST) <= 0:
        raise DataError("The score doesn't rank these rows, so no slope can be fitted to them.")
    if gradient(_STEEPEST) >= 0:
        raise DataError(
            "The score all but separates these goods and bads: a slope needs more rows."
        )
    return float(brentq(gradient, _FLATTEST, _STEEPEST))


def calibrated(scale: Scaling, slope: float, shift: float, floor: float | None) -> CalibratedScale:
    """Return the scale whose log-odds of the event are `shift` + `slope` times those of `scale`."""
    at_base = slope * math.log(scale.base_odds) - shift
    if abs(at_base) >= _ODDS_LIMIT:
        raise DataError(f"The odds at a score of {scale.base_score} would pass a billion to one.")
    return CalibratedScale(
        pdo=significant(scale.pdo / slope, _DIGITS),
        base_score=scale.base_score,
        base_odds=significant(math.exp(at_base), _DIGITS),
        floor=floor,
    )
