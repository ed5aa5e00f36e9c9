"""The pairs of features whose points go together most, in each segment."""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.counts.samples import Sample
from binrules.data.open import OpenData, recorded_seed
from binrules.fitting.scorecard.design import Design
from binrules.fitting.scorecard.terms import Term
from binrules.parallel import one_blas_thread
from binrules.render.grid import FEATURE, SEGMENT, Field, Grid, filled
from binrules.review.tables.decisions import in_each_segment
from binrules.rules import Card, FeatureRules, lower
from binrules.spec import Spec
from binrules.spec.segments import segment_cards
from binrules.spec.staleness import has_stale_performance

_MOST_PAIRS = 12
_FEWEST_IN_A_SEGMENT = 4
_FIELDS = [
    SEGMENT,
    Field("first", FEATURE.heading),
    Field("second", "With"),
    Field("correlation", "Correlation", "ratio"),
]


@in_each_segment
def stored_correlations(spec: Spec) -> Grid:
    """List each feature with the one closest to it in training, unless the card has changed."""
    pairs: dict[frozenset[str], dict[str, Any]] = {}
    for feature in () if has_stale_performance(spec) else spec.features:
        if (own := feature.evidence) and own.closest and own.correlation is not None:
            row = {"first": feature.name, "second": own.closest, "correlation": own.correlation}
            pairs.setdefault(frozenset((feature.name, own.closest)), row)
    rows = sorted(pairs.values(), key=lambda row: -abs(row["correlation"]))[:_MOST_PAIRS]
    notes = ["The correlation of each feature's WOE with the closest other, in training."]
    return Grid("Correlations", _FIELDS[1:], rows, notes=notes if rows else [])


def measured_correlations(data: OpenData) -> Grid:
    """List the strongest correlations of points in the labelled rows."""
    spec, labelled = data.spec, data.labelled()
    cards, samples = segment_cards(spec), data.by_segment(labelled)
    parts: list[tuple[str | None, Spec, Sample]] = [
        (name, cards[name], rows) for name, rows in samples.items() if rows.size
    ]
    most = max(_MOST_PAIRS // (len(parts) or 1), _FEWEST_IN_A_SEGMENT)
    rows = [
        {"segment": name, "first": first, "second": second, "correlation": correlation}
        for name, card, own in parts or [(None, spec, labelled)]
        for first, second, correlation in _pairs(lower(card), own, recorded_seed(spec))[:most]
    ]
    notes = ["The strongest correlations of the features' points in the data."] if rows else []
    return Grid("Correlations", filled(_FIELDS, rows), rows, notes=notes)


def _pairs(card: Card, rows: Sample, seed: int) -> list[tuple[str, str, float]]:
    """Give every pair of features whose points vary, the most correlated first."""
    features = card.features
    found = rows.outcome_rows(features, seed)
    terms = list(map(_points_term, features, found.positions))
    signs = 1 - 2 * found.labels.codes
    with one_blas_thread():
        covariances = Design(terms, signs, found.labels.weights).covariance
    spreads = np.sqrt(covariances.diagonal())
    pairs = [
        (features[a].name, features[b].name, float(covariances[a, b] / spreads[a] / spreads[b]))
        for a, b in combinations(np.flatnonzero(spreads > 1e-9).tolist(), 2)
    ]
    return sorted(pairs, key=lambda pair: -abs(pair[2]))


def _points_term(feature: FeatureRules, positions: NDArray[Any]) -> Term:
    points = np.array([[each.points for each in feature.outcomes]], float)
    # Less the first row's points, a feature that never varies is exactly 0.
    return Term(positions, points - points[0, positions[0]])
