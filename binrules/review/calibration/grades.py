"""Grades as ranges of the score: those of a master scale, or proposed ones."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from binrules.errors import DataError, warn
from binrules.measures import metrics, significance
from binrules.measures.metrics import ScoreTable
from binrules.measures.stats import DECIMALS, Floats, kish, significant
from binrules.review.calibration.scale import score_at
from binrules.spec.evidence import MasterGrade
from binrules.spec.models import CalibratedScale, Grade

_CANDIDATE_RANGES = 50
_ONE_SIDED_5_PER_CENT = 1.645
_LARGEST_SHARE = 0.3
_PD_DIGITS = 6


def mapped(
    master: Sequence[MasterGrade], scale: CalibratedScale, table: ScoreTable, chances: Floats
) -> list[Grade]:
    """Cut the score where its probability passes each bound. The riskiest grade comes first."""
    floor, last = scale.floor or 0, master[-1]
    if chances.max() > last.max_pd:
        raise DataError(
            f"The master scale ends at {last.max_pd:g}, but a row has a probability of "
            f"{chances.max():.4g}. Let {last.name!r} end at 1, or add a grade."
        )
    reached = [each for each in reversed(master) if each.max_pd >= floor]
    cuts = [round(score_at(scale, each.max_pd), DECIMALS) for each in reached[1:]]
    places = np.searchsorted(cuts, table.scores, side="right")
    grades = []
    for at, (grade, cut) in enumerate(zip(reached, [*cuts, None], strict=True)):
        start = floor if cut is None else reached[at + 1].max_pd
        weights = table.weights * (places == at)
        if grade.pd:
            pd = grade.pd
        elif weights.any():
            pd = significant(float(np.average(chances, weights=weights)), _PD_DIGITS)
        else:
            pd = significant(math.sqrt(start * grade.max_pd) or grade.max_pd / 2, _PD_DIGITS)
        grades.append(Grade(name=grade.name, below=cut, pd=max(pd, floor)))
    return grades


def proposed(table: ScoreTable, chances: Floats, most: int) -> list[Grade]:
    """Find the least concentrated grades of which each is significantly riskier than the next.

    The riskiest comes first, and the safest is named 1.
    """
    starts = metrics.range_starts(table, max(_CANDIDATE_RANGES, 2 * most))
    figures = [table.weights, table.weights * chances, *_rows_and_events(table, chances)]
    by_range = np.add.reduceat(np.column_stack(figures), starts)
    running = np.vstack([np.zeros(len(figures)), by_range.cumsum(axis=0)])
    weights, expected, rows, events = (each[None, :] - each[:, None] for each in running.T)
    last, least = len(starts), chances.min()
    # Each table is by the range at which a grade starts, and the one before which it ends.
    pds = np.full(weights.shape, np.nan)
    for span in zip(*np.triu_indices(last + 1, 1), strict=True):
        pds[span] = significant(float(max(expected[span] / weights[span], least)), _PD_DIGITS)
    shares = weights / weights[0, last]
    spans = _least_concentrated(shares, _may_follow(pds, rows, events), most)
    largest = max(shares[span] for span in spans)
    if largest > max(_LARGEST_SHARE, 1.5 / most):
        warn(f"One grade holds {largest:.0%} of the rows, as the data tells no more grades apart.")
    return [
        Grade(
            name=str(len(spans) - at),
            below=None if end == last else _cut_below(table.scores, starts[end]),
            pd=float(pds[start, end]),
        )
        for at, (start, end) in enumerate(spans)
    ]


def _may_follow(pds: Floats, rows: Floats, events: Floats) -> NDArray[np.bool_]:
    """Tell, by start, middle and end, whether the first grade is significantly the riskier."""
    with np.errstate(divide="ignore", invalid="ignore"):
        rates, inverses = events / rows, 1 / rows
        spreads = np.maximum(rates * (1 - rates), 0)
        variances = spreads[:, None, :] * (inverses[:, :, None] + inverses)
        is_beyond_chance = rates[:, :, None] - rates > _ONE_SIDED_5_PER_CENT * np.sqrt(variances)
    found: NDArray[np.bool_] = is_beyond_chance & (variances > 0) & (pds[:, :, None] > pds)
    return found


def _least_concentrated(
    shares: Floats, may_follow: NDArray[np.bool_], most: int
) -> list[tuple[int, int]]:
    """Return the start and the end of each grade, for the least sum of squared shares."""
    last = len(shares) - 1
    # The least sum that the later grades can have, after a grade from each start to each end.
    rest = np.full(shares.shape, np.inf)
    rest[:, last] = 0
    next_ends = []
    for _ in range(most - 1):
        onward = np.where(may_follow, shares**2 + rest, np.inf)
        next_ends.append(onward.argmin(axis=2))
        rest = onward.min(axis=2)
        rest[:, last] = 0
    spans = [(0, 1 + int((shares**2 + rest)[0, 1:].argmin()))]
    while (end := spans[-1][1]) < last:
        spans.append((end, int(next_ends.pop()[spans[-1]])))
    return spans


def _rows_and_events(table: ScoreTable, chances: Floats) -> tuple[Floats, Floats]:
    """Give the effective rows and events at each score: those seen, or else those expected."""
    if table.counts.shape[1] > 1 and table.labelled.has_both_classes:
        known = ScoreTable(table.scores, table.counts[:, :2], table.squares[:, :2])
        rates = known.counts[:, 1] / np.where(known.weights > 0, known.weights, 1)
        rows = significance.trials(known, chances)
        return rows, rows * rates
    rows = table.weights / table.weights.sum() * kish(table.weights.sum(), table.squares.sum())
    return rows, rows * chances


def _cut_below(scores: Floats, position: int) -> float:
    """Return a short number that parts this score from the one before it."""
    beneath, score = scores[position - 1 : position + 1].tolist()
    shortened = (math.floor(score * 10**places) / 10**places for places in range(DECIMALS))
    return float(next((each for each in shortened if beneath < each <= score), score))
