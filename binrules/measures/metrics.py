"""How well a score ranks and predicts, from the weight of goods and bads at each distinct score.

Higher scores mean less risk, so a cut-off declines the rows below it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from binrules.measures.losses import LossTable, as_repeats
from binrules.measures.stats import Floats, class_shares, ks_parts

Places = NDArray[np.intp]


@dataclass(frozen=True)
class ScoreTable:
    """The goods and bads at each score.

    `scores` ascend, and row i of `counts` holds the goods and bads at `scores[i]`.

    `squared_weights` sums the squares of the weights in each cell, which standard errors need. It
    is None where each count is a number of rows.
    """

    scores: Floats
    counts: Floats
    squared_weights: Floats | None = None
    losses: LossTable | None = None

    @property
    def loss_table(self) -> LossTable:
        """The sums of the rows that have a loss, which a table of a loss target always holds."""
        assert self.losses is not None
        return self.losses

    @property
    def has_whole_weights(self) -> bool:
        weights = self.counts if self.losses is None else self.losses.moments[:, 0]
        return not (weights % 1).any()

    def as_repeats(self) -> "ScoreTable":
        """Return the table as it would be if a weight of 3 were three rows."""
        losses = self.losses and replace(self.losses, moments=as_repeats(self.losses.moments))
        return replace(self, squared_weights=None, losses=losses)

    @property
    def squares(self) -> Floats:
        """The variance of each count."""
        return self.counts if self.squared_weights is None else self.squared_weights

    @property
    def labelled(self) -> "ScoreTable":
        """The goods and the bads, without any further column of rows that have no label."""
        kept = self.counts[:, :2].any(axis=1)
        return ScoreTable(
            self.scores[kept], self.counts[kept, :2], self.squares[kept, :2], self.losses
        )

    @cached_property
    def weights(self) -> Floats:
        weights: Floats = reduce(np.add, self.counts.T)  # `sum` is slow along so short an axis.
        return weights

    @property
    def has_both_classes(self) -> bool:
        return all(each.any() for each in self.counts.T)


@dataclass(frozen=True)
class Gain:
    """A range of scores. The cumulative figures cover it and all lower scores."""

    lowest: float
    highest: float
    goods: float
    bads: float
    share: float
    event_rate: float
    lift: float
    cumulative_share: float
    cumulative_goods: float
    cumulative_bads: float
    ks: float


@dataclass(frozen=True)
class Calibration:
    """The mean predicted probability of the event in a range of scores, and the rate seen."""

    lowest: float
    highest: float
    weight: float
    predicted: float
    observed: float


@dataclass(frozen=True)
class Confusion:
    """The goods and bads approved and declined, where `cutoff` or more is approved."""

    cutoff: float
    goods_approved: float
    goods_declined: float
    bads_approved: float
    bads_declined: float


def auc(counts: ArrayLike) -> float:
    """Return the chance that a good outscores a bad, a tie counting half. Rows ascend by score."""
    goods, bads = class_shares(counts).T
    return min(float(goods @ (bads.cumsum() - bads / 2)), 1.0)


def gini(counts: ArrayLike) -> float:
    return 2 * auc(counts) - 1


def ks(counts: ArrayLike) -> float:
    return min(float(ks_parts(counts).max()), 1.0)


def roc(counts: ArrayLike) -> Floats:
    """Return the share of goods and of bads declined at each cut-off, from (0, 0) to (1, 1)."""
    return np.vstack([[0.0, 0.0], class_shares(counts).cumsum(axis=0)])


def mean_score(table: ScoreTable) -> float:
    return float(np.average(table.scores, weights=table.weights))


def ks_cutoff(table: ScoreTable) -> float:
    """Find the lowest cut-off at which goods and bads are furthest apart."""
    return float(table.scores[np.abs(np.diff(roc(table.counts)[:-1])).round(12).argmax()])


def range_starts(table: ScoreTable, ranges: int) -> NDArray[np.intp]:
    """Find where each range of about equal weight starts.

    Ties stay together, so there may be fewer ranges than were asked for.
    """
    weights = table.weights
    middles = (weights.cumsum() - weights / 2) / weights.sum()
    # Rounded, so that the order in which weights were added can't move a boundary.
    places = np.floor((middles * ranges).round(9))
    return np.flatnonzero(places != np.concatenate([[-1], places[:-1]]))


def coarsen(table: ScoreTable, ranges: int) -> ScoreTable:
    """Pool the scores into ranges of about equal weight, each under its highest score."""
    return _pooled(table, range_starts(table, ranges))


def _pooled(table: ScoreTable, starts: Places) -> ScoreTable:
    return ScoreTable(
        np.maximum.reduceat(table.scores, starts), np.add.reduceat(table.counts, starts)
    )


def sum_by(places: Places, figures: Floats, size: int) -> Floats:
    """Add up the rows of `figures` that share a place, for places from 0 to `size` - 1."""
    return np.column_stack([np.bincount(places, each, size) for each in figures.T]).astype(float)


def merged(tables: Sequence[ScoreTable]) -> ScoreTable:
    """Add tables together. Their scores may repeat, and come in any order."""
    every = [(each.scores, each.counts, each.squares) for each in tables]
    scores, counts, squares = map(np.concatenate, zip(*every, strict=True))
    distinct, places = np.unique(scores, return_inverse=True)
    size = len(distinct)
    losses = tables[0].losses and LossTable.merged([each.loss_table for each in tables])
    return ScoreTable(distinct, sum_by(places, counts, size), sum_by(places, squares, size), losses)


def gains(table: ScoreTable, ranges: int = 10) -> list[Gain]:
    """Build the gains table, with the riskiest range first."""
    starts = range_starts(table, ranges)
    lowest, coarse = table.scores[starts], _pooled(table, starts)
    shares, rates = coarse.weights / coarse.weights.sum(), coarse.counts[:, 1] / coarse.weights
    columns = np.column_stack(
        [
            *(lowest, coarse.scores, coarse.counts, shares, rates, rates / (rates @ shares)),
            *(shares.cumsum(), roc(coarse.counts)[1:], ks_parts(coarse.counts)),
        ]
    )
    return [Gain(*row) for row in columns.tolist()]


def calibration(table: ScoreTable, probabilities: Floats, ranges: int = 10) -> list[Calibration]:
    """Compare the predicted and the observed event rate in each range of scores.

    `probabilities` holds the predicted chance of the event at each of the table's scores.
    """
    figures = np.array([table.weights, probabilities * table.weights, table.counts[:, 1]])
    found = []
    for start, end in pairwise([*range_starts(table, ranges).tolist(), len(table.scores)]):
        lowest, highest = float(table.scores[start]), float(table.scores[end - 1])
        weight, predicted, bads = figures[:, start:end].sum(axis=1).tolist()
        found.append(Calibration(lowest, highest, weight, predicted / weight, bads / weight))
    return found


def brier(table: ScoreTable, probabilities: Floats) -> float:
    """Return the mean squared error of the probability."""
    goods, bads = table.counts.T
    return float((goods @ probabilities**2 + bads @ (1 - probabilities) ** 2) / table.counts.sum())


def confusion(table: ScoreTable, cutoff: float) -> Confusion:
    approved = table.scores >= cutoff
    above, below = table.counts[approved].sum(axis=0), table.counts[~approved].sum(axis=0)
    return Confusion(cutoff, *np.column_stack([above, below]).ravel().tolist())
