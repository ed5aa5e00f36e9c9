"""The distribution of the score that a spec stores for its training data and its holdout."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from binrules.measures import metrics, stats
from binrules.measures.metrics import ScoreTable
from binrules.rules import Card, lower
from binrules.rules.lowering import probability_on
from binrules.spec import Spec
from binrules.spec.evidence import Performance
from binrules.spec.staleness import has_stale_performance

_DECILES = 10


def as_fitted(spec: Spec) -> Card:
    """Return the card before any calibration, which is what stored performance describes."""
    card = lower(spec)
    return replace(card, probability=probability_on(spec.scaling)) if spec.calibration else card


def measured_samples(spec: Spec) -> Sequence[Performance]:
    """Give the samples that the score was measured on, or none if the card has changed since."""
    return spec.evidence.performance if spec.evidence and not has_stale_performance(spec) else ()


def score_counts(sample: Performance) -> stats.Floats:
    """Give a sample's counts as score ranges × (goods, bads)."""
    return np.array([cell.counts for cell in sample.scores], np.float64)


def score_deciles(sample: Performance) -> ScoreTable:
    """Merge a sample's stored ranges into ten or fewer, each known by its highest score."""
    limits = np.array([*(cell.upto for cell in sample.scores[:-1]), np.inf], np.float64)
    return metrics.coarsen(ScoreTable(limits, score_counts(sample)), _DECILES)


def score_psi(first: Performance, second: Performance) -> float | None:
    """Measure the PSI between two samples, if they were counted in the same ranges."""
    first_limits, second_limits = ([cell.upto for cell in each.scores] for each in (first, second))
    if not first_limits or first_limits != second_limits:
        return None
    return float(stats.psi_parts(_rows_by_range(first), _rows_by_range(second)).sum())


def _rows_by_range(sample: Performance) -> stats.Floats:
    weights = score_counts(sample).sum(axis=1)
    return np.asarray(weights * sample.rows / weights.sum())
