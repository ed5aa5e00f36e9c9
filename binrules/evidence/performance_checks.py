"""Whether the stored performance figures follow from the stored counts.

A sample is counted in about twenty ranges of the score, and the order of the rows within a range
isn't stored. So AUC and KS are held to the least and the most that any such order gives.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from binrules.evidence.binning import binnings
from binrules.evidence.score_ranges import as_fitted
from binrules.measures import metrics, stats
from binrules.rules import Card, lower
from binrules.scoring import probability
from binrules.spec import Spec
from binrules.spec.evidence import Performance

# Figures are stored to six decimals, counts to ten digits, and predictions to four digits.
_TOLERANCE = 2e-6
_COUNT_TOLERANCE = 1e-7
_PREDICTION_TOLERANCE = 1e-3

Bounds = tuple[float, float]


def performance_problems(spec: Spec) -> Iterator[str]:
    """Check figures that were measured on the spec's points as they stand."""
    card = lower(spec)
    for sample in spec.evidence.performance if spec.evidence and card.has_points else ():
        yield from (f"in the {sample.sample} figures, {each}" for each in _problems(spec, sample))


def _problems(spec: Spec, sample: Performance) -> Iterator[str]:
    card = as_fitted(spec)
    counts = np.array([cell.counts for cell in sample.scores], np.float64)
    if counts.shape[1:] != (2,) or not counts.sum(axis=0).all():
        yield "no counts of goods and bads support the AUC, Gini and KS"
        return
    limits = [cell.upto for cell in sample.scores[:-1] if cell.upto is not None]
    lowest, highest = _score_ranges(card, limits)
    has_rows = counts.any(axis=1)
    if limits != sorted(set(limits)) or (lowest > highest + _TOLERANCE)[has_rows].any():
        yield "the ranges of the score don't ascend within what the card can give"
        return
    is_of_the_bins = sample.sample == "training" and not _bins_had_a_sample(spec, counts)
    if spec.training and (known := spec.training.known_counts):
        is_of_the_bins = False
        is_of_the_known = len(known) == 2 and np.allclose(counts.sum(0), known, _COUNT_TOLERANCE, 0)
        if sample.sample == "training" and not is_of_the_known:
            yield "the counts don't add up to those of the accepts"
    yield from _row_problems(spec, sample, counts.sum(axis=0), is_of_the_bins)

    weights = counts.sum(axis=1) / counts.sum()
    auc, ks = _ranking_bounds(counts, is_one_score=lowest >= highest)
    mean = float(weights @ lowest), float(weights @ highest)
    if is_of_the_bins and (means := _class_means(spec)) is not None:
        for name, shares, exact in zip(
            ("goods", "bads"), stats.class_shares(counts).T, means, strict=True
        ):
            if not _is_within(exact, (shares @ lowest, shares @ highest)):
                yield f"the {name} by range of the score contradict the counts of the bins"
        mean = (float(np.average(means, weights=counts.sum(axis=0))),) * 2
    for name, stored, bounds in (
        ("AUC", sample.auc, auc),
        ("KS", sample.ks, ks),
        ("the mean score", sample.mean_score, mean),
    ):
        if not _is_within(stored, bounds):
            yield f"{name} is {stored}, but the counts give {_spelt(bounds)}"
    if not _is_within(sample.gini, (2 * sample.auc - 1,) * 2):
        yield f"Gini is {sample.gini}, but an AUC of {sample.auc} gives {2 * sample.auc - 1:.6f}"
    if card.probability:
        chances = np.sort([probability(card, lowest), probability(card, highest)], axis=0)
        for cell, (least, most) in zip(sample.scores, chances.T, strict=True):
            bounds = least * (1 - _PREDICTION_TOLERANCE), most * (1 + _PREDICTION_TOLERANCE)
            if cell.predicted is not None and not _is_within(cell.predicted, bounds):
                yield f"a range is predicted {cell.predicted}, but its scores give {_spelt(bounds)}"


def _bins_had_a_sample(spec: Spec, counts: stats.Floats) -> bool:
    """Say whether the bins were counted on only some of the rows that the score was measured on."""
    if spec.training is None or not spec.fit_options.get("sample"):
        return False
    return bool(counts.sum() > sum(spec.training.counts) * (1 + _COUNT_TOLERANCE))


def _row_problems(
    spec: Spec, sample: Performance, totals: stats.Floats, is_of_the_bins: bool
) -> Iterator[str]:
    if (training := spec.training) is None:
        return
    rows = None if training.is_weighted else round(totals.sum())
    if is_of_the_bins:
        if not np.allclose(totals, training.counts, _COUNT_TOLERANCE, 0):
            yield "the counts don't add up to those of the training data"
        # Where weights are counts, the training data's rows are the sum of the weights.
        if rows is None and training.rows != round(sum(training.counts)):
            rows = training.rows
    if rows is not None and sample.rows != rows:
        yield f"there are {sample.rows:,} rows, but the counts give {rows:,}"


def _score_ranges(card: Card, limits: list[float]) -> tuple[stats.Floats, stats.Floats]:
    """Give the lowest and the highest score that a row in each range can have."""
    points = [[each.points or 0 for each in feature.outcomes] for feature in card.features]
    least, most = ((card.base_points or 0) + sum(map(pick, points)) for pick in (min, max))
    above = np.floor(limits) + 1 if card.whole_points else limits
    return np.array([least, *above], np.float64), np.minimum([*limits, most], most, dtype=float)


def _ranking_bounds(counts: stats.Floats, is_one_score: NDArray[np.bool_]) -> tuple[Bounds, Bounds]:
    """Bound AUC and KS. They are extreme when each range has all its bads first, or all last."""
    unordered = stats.class_shares(counts) * ~is_one_score[:, None]
    auc, slack = metrics.auc(counts), float(unordered.prod(axis=1).sum()) / 2
    goods_below, bads_below = metrics.roc(counts)[:-1].T
    gaps = bads_below - goods_below
    widest = max((gaps + unordered[:, 1]).max(), (unordered[:, 0] - gaps).max())
    ks = metrics.ks(counts)
    return (auc - slack, auc + slack), (ks, max(ks, float(widest)))


def _class_means(spec: Spec) -> stats.Floats | None:
    """Work out the mean score of the goods and of the bads from the bins, if all are counted."""
    if spec.segments:
        return None  # Each segment's own figures are held to its bins.
    means = np.full(2, float(lower(spec).base_points or 0))
    for binning in binnings(spec):
        counts = binning.binary_counts
        if counts is None or binning.training is None or not binning.adds_up:
            return None
        means += [each.points or 0 for each in binning.rules.outcomes] @ stats.class_shares(counts)
    return means


def _is_within(figure: float, bounds: Bounds) -> bool:
    slack = _TOLERANCE + abs(figure) * _COUNT_TOLERANCE
    return bounds[0] - slack <= figure <= bounds[1] + slack


def _spelt(bounds: Bounds) -> str:
    least, most = (f"{each:.6f}" for each in bounds)
    return least if least == most else f"from {least} to {most}"
