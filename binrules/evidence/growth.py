"""How Gini, or a loss's R², grows as the points of one feature after another are added up."""

import numpy as np
from numpy.typing import NDArray

from binrules.data.counts.labels import Labels
from binrules.data.counts.samples import Sample
from binrules.data.counts.tally import count_scores, cross_count
from binrules.data.open import recorded_seed
from binrules.evidence.baselines import mean_points
from binrules.evidence.score_ranges import as_fitted
from binrules.measures import loss_measures, metrics
from binrules.measures.stats import DECIMALS, Floats
from binrules.rules import FeatureRules, lower
from binrules.scoring import probability
from binrules.spec import Spec
from binrules.spec.evidence import Step


def measure_growth(spec: Spec, sample: Sample) -> tuple[Step, ...]:
    """Measure the card's first feature, its first two, and so on, if the fit recorded an order."""
    steps = {each.name: each.evidence and each.evidence.step for each in spec.features}
    if not steps or not all(steps.values()):
        return ()
    features = sorted(lower(spec).features, key=lambda each: steps[each.name] or 0)
    rows = sample.outcome_rows(features, recorded_seed(spec))
    # A feature that isn't added yet gives every row its mean points.
    scores = np.array([(spec.base_points or 0) + sum(map(_mean_points, features))])
    places, growth = np.zeros(len(rows.labels.codes), np.intp), []
    for feature, positions in zip(features, rows.positions, strict=True):
        # Each row keeps its place among the distinct scores, so that no rows are sorted.
        points = np.array([each.points for each in feature.outcomes], np.float64)
        cells = places * len(points) + positions
        occupied = np.flatnonzero(np.bincount(cells))
        sums = np.add.outer(scores, points - _mean_points(feature)).ravel().round(9)
        scores = np.unique(sums[occupied])
        places = np.searchsorted(scores, sums).take(cells)
        if spec.is_loss:
            growth.append(Step(feature=feature.name, r2=_r2(spec, scores, places, rows.labels)))
        else:
            gini = metrics.gini(cross_count(places, len(scores), rows.labels)[0])
            growth.append(Step(feature=feature.name, gini=round(gini, DECIMALS)))
    return tuple(growth)


def _r2(spec: Spec, scores: Floats, places: NDArray[np.intp], labels: Labels) -> float | None:
    losses, card = count_scores(scores.take(places), labels)[0].losses, as_fitted(spec)
    if not (losses and card.probability):
        return None
    r2 = loss_measures.accuracy(losses, probability(card, losses.scores)).r2
    return r2 and round(r2, DECIMALS)


def _mean_points(feature: FeatureRules) -> float:
    points, counts = zip(*((each.points, each.counts) for each in feature.outcomes), strict=True)
    return mean_points(points, counts, np.ones(2)) or 0.0
