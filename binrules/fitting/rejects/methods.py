"""The four methods, each from the accepts' and the rejects' counts by score."""

import numpy as np

from binrules.data.counts.inference import ByScore, Inference
from binrules.measures import metrics
from binrules.measures.metrics import ScoreTable
from binrules.measures.stats import Floats
from binrules.rules import Card
from binrules.scoring import probability
from binrules.spec.rejects import RejectOptions

# Parcelling and reweighting work in bands that each hold about as many accepts.
BANDS = 10
# SQL looks each probability up, so beyond this many scores neighbours share their mean.
_MOST_PROBABILITIES = 900


def infer(
    card: Card, accepts: ScoreTable, rejects: ScoreTable, weight: float, options: RejectOptions
) -> Inference:
    """Work out what the method makes of each score, where a reject counts `weight` times."""
    method, uplift = options.reject_inference or "fuzzy", options.reject_uplift or 1.0
    chances = np.minimum(probability(card, rejects.scores) * uplift, 1)
    if method == "fuzzy":
        return Inference(card, weight, _means(rejects, chances))
    if method == "cutoff":
        cutoff, scores = options.reject_cutoff, rejects.scores
        bad = _riskiest(rejects, chances) if cutoff is None else scores[scores < cutoff]
        return Inference(card, weight, _only_lowest(bad))
    bands = metrics.coarsen(accepts, BANDS)
    limits = bands.scores[:-1]
    if method == "parcelling":
        rates = np.minimum(bands.counts[:, 1] / bands.weights * uplift, 1)
        return Inference(card, weight, ByScore(limits, rates))
    by_band = np.bincount(limits.searchsorted(rejects.scores), rejects.weights, len(limits) + 1)
    return Inference(card, weight, factors=ByScore(limits, 1 + weight * by_band / bands.weights))


def weight_for_rate(rate: float, accepts: float, rejects: float) -> float:
    """Return the weight of a reject at which rejects are this share of all applications."""
    return rate / (1 - rate) * accepts / rejects


def _means(rejects: ScoreTable, chances: Floats) -> ByScore:
    if len(chances) <= _MOST_PROBABILITIES:
        return ByScore(rejects.scores[:-1], chances)
    limits = metrics.coarsen(rejects, _MOST_PROBABILITIES).scores[:-1]
    places, weights = limits.searchsorted(rejects.scores), rejects.weights
    return ByScore(limits, np.bincount(places, weights * chances) / np.bincount(places, weights))


def _riskiest(rejects: ScoreTable, chances: Floats) -> Floats:
    """Return the lowest scores, whose rejects are about as many as the bads that are expected."""
    below = np.concatenate([[0], rejects.weights.cumsum()])
    return rejects.scores[: np.abs(below - rejects.weights @ chances).argmin()]


def _only_lowest(bad_scores: Floats) -> ByScore:
    return ByScore(bad_scores[-1:], np.array([1.0, 0.0] if len(bad_scores) else [0.0]))
