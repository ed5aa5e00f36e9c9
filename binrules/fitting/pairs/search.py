"""Choosing pairs one at a time, each by how it does on rows that its table was not grown on."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress, pairwise

import numpy as np
from numpy.typing import NDArray

from binrules.fitting.pairs.axes import Axis
from binrules.fitting.pairs.tables import PairTable, Places, best_cross, grow
from binrules.fitting.scorecard.design import Design
from binrules.fitting.scorecard.pair_points import Residuals
from binrules.measures.stats import Floats

Couple = tuple[int, int]

# Every two of this many strongest columns are ranked, with the likeliest couples of the rest.
_STRONGEST = 24
_SCREENED = 100
_RANKING_ROWS = 100_000
_BLOCK_ROWS = 4_096
_RANKED_AGAIN = 40
_TRIED = 8
# The held-out rows must bear a table out by this many standard errors, and by a margin more than
# the luckiest of all couples would reach.
_FEWEST_ERRORS = 4
_MARGIN = 1.25
# A table that only repeats its columns' own effects brings back what selection refused.
_INTERACTION_ERRORS = 2
# Rows that repeat, as a customer's do, carry luck across folds, and make cells noisier than is
# ordinary. Each unit of excess asks this much more chi-square: as measured on the typical couple of
# a few strong columns, or on the couple itself, whose noise may be real.
_ORDINARY_NOISE = 1.4
_TYPICAL_LUCK = 150
_OWN_LUCK = 50
_GAUGED = 12
_FINE_CELLS = 30
_MARGIN_ROUNDS = 10
_TINY = 1e-12


@dataclass(frozen=True)
class Pair:
    """A table for two columns, and the log-likelihood that it adds on held-out rows."""

    outer: Axis
    inner: Axis
    table: PairTable
    held_out_gain: float


class PairSearch:
    """A search among `axes`, the strongest first, whose levels are the terms of `design`.

    The design's offset is the card's log-odds, and `folds` has each row's fold, in order.
    """

    def __init__(self, axes: Sequence[Axis], design: Design, folds: Places) -> None:
        self.axes, self.folds, self.fold_count = axes, folds, int(folds[-1]) + 1
        self.levels = [each.positions for each in design.terms]
        self.residuals = Residuals(design)
        self.ranking_rows = slice(None, None, max(1, len(folds) // _RANKING_ROWS))
        luckiest = math.sqrt(2 * math.log(math.comb(len(axes), 2)))
        self.beyond_chance = max(_FEWEST_ERRORS, luckiest + _MARGIN)
        self.typical_luck = _TYPICAL_LUCK * (self._typical_noise() - _ORDINARY_NOISE)

    def pairs(self) -> Iterator[Pair]:
        """Yield the best pair, then the best beside it, for as long as one is borne out.

        Each fold judges only the couples that the other folds rank first.
        """
        couples = sorted({*combinations(range(len(self.axes))[:_STRONGEST], 2), *self._screened()})
        while couples:
            promises = np.array(list(map(self._promises, couples)))
            ranks = (-promises).argsort(axis=0, kind="stable").argsort(axis=0)
            tried = [
                (couple, pair)
                for couple, judges in zip(couples, ranks < _TRIED, strict=True)
                if judges.sum() > 1 and (pair := self._validated(couple, judges))
            ]
            if not tried:
                return
            couple, best = max(tried, key=lambda each: each[1].held_out_gain)
            yield best
            couples = list(compress(couples, ranks.min(axis=1) < _RANKED_AGAIN))
            couples.remove(couple)
            outer, inner = couple if best.outer is self.axes[couple[0]] else couple[::-1]
            cells = best.table.cells[self.levels[outer], self.levels[inner]]
            self.residuals.add(best.table.log_odds[cells])

    def _typical_noise(self) -> float:
        """Return the median `_noise` of the strongest columns' couples."""
        couples = combinations(range(len(self.axes))[:_GAUGED], 2)
        sums = (self._sums(each, self.residuals.layers[2:], self.ranking_rows) for each in couples)
        found = [noise for each in sums if (noise := _noise(each.sum(axis=1), 0))]
        return float(np.median(found)) if len(found) > 2 else 0

    def _screened(self) -> list[Couple]:
        """Find the couples whose levels, taken as numbers, have the most telling product."""
        if len(self.axes) <= _STRONGEST:
            return []
        gradient = self.residuals.gradient[self.ranking_rows].astype(np.float32)
        ranked = [each[self.ranking_rows] for each in self.levels]
        scales = []
        for levels in ranked:
            shares = np.bincount(levels) / len(levels)
            ranks = shares.cumsum() - shares / 2 - 0.5
            scales.append((ranks / (np.sqrt(shares @ ranks**2) or 1)).astype(np.float32))
        firsts, seconds = np.triu_indices(len(scales), 1)
        products = np.zeros((self.fold_count, len(firsts)))
        ends = self.folds[self.ranking_rows].searchsorted(np.arange(self.fold_count + 1))
        for own, (first, last) in zip(products, pairwise(ends), strict=True):
            for start in range(first, last, _BLOCK_ROWS):
                block = slice(start, min(start + _BLOCK_ROWS, last))
                values = np.array(list(map(np.take, scales, (each[block] for each in ranked))))
                own += (values * gradient[block] @ values.T)[firsts, seconds]
        best = (
            np.abs(products.sum(axis=0) - products).argsort(kind="stable")[:, -_SCREENED:].ravel()
        )
        return list(zip(firsts[best].tolist(), seconds[best].tolist(), strict=True))

    def _sums(self, couple: Couple, layers: Sequence[Floats], rows: slice) -> Floats:
        """Sum layers that end with the gradient and the curvature, by fold and by both levels."""
        first, second = (self.axes[at] for at in couple)
        shape = (self.fold_count, first.size, second.size)
        cells = (self.folds[rows] * first.size + self.levels[couple[0]][rows]) * second.size
        cells += self.levels[couple[1]][rows]
        counted = [np.bincount(cells, each[rows], math.prod(shape)) for each in layers]
        sums = np.array(counted, np.float64).reshape(-1, *shape)
        # Groups were formed on every fold's labels, so their own effect would seem to hold on each.
        for axis, others in ((first, (0, 2)), (second, (0, 1))):
            if axis.is_grouped:
                gradient, curvature = (each.sum(axis=others, keepdims=True) for each in sums[-2:])
                sums[-2] -= sums[-1] * gradient / np.maximum(curvature, _TINY)
        return sums

    def _promises(self, couple: Couple) -> list[float]:
        """Rate a couple without each fold in turn."""
        first, second = (self.axes[at] for at in couple)
        sums = self._sums(couple, self.residuals.layers[2:], self.ranking_rows)
        rests = (sums.sum(axis=1, keepdims=True) - sums).swapaxes(0, 1)
        return [round(best_cross(each, first, second), 6) for each in rests]

    def _validated(self, couple: Couple, judges: NDArray[np.bool_]) -> Pair | None:
        """Grow a couple's table on all rows, and keep it if growing it pays on held-out folds."""
        first, second = (self.axes[at] for at in couple)
        sums = self._sums(couple, self.residuals.layers, slice(None))
        ways = [(first, second, sums), (second, first, sums.swapaxes(2, 3))]
        grown = [
            (Pair(outer, inner, table, 0), by_fold)
            for outer, inner, by_fold in ways
            if (table := grow(by_fold.sum(axis=1), outer, inner))
        ]
        if not grown:
            return None
        pair, by_fold = max(grown, key=lambda each: each[0].table.gain)
        whole, interaction = _held_out(by_fold, judges, pair.outer, pair.inner)
        own = _noise(by_fold.sum(axis=1), pair.table.log_odds[pair.table.cells])
        repeated = max(0, self.typical_luck, _OWN_LUCK * (own - _ORDINARY_NOISE))
        errors = math.sqrt(self.beyond_chance**2 + repeated)
        if not (whole.is_beyond(errors) and interaction.is_beyond(_INTERACTION_ERRORS)):
            return None
        return replace(pair, held_out_gain=whole.gain) if whole.gain > 0 else None


@dataclass
class _ScoreTest:
    """The score statistic of log-odds on rows that they were not fitted to, and its variance."""

    score: float = 0.0
    variance: float = 0.0

    @property
    def gain(self) -> float:
        return self.score - self.variance / 2

    def add(self, log_odds: Floats, sums: Floats) -> None:
        self.score += float((log_odds * sums[2]).sum())
        self.variance += float((log_odds**2 * sums[3]).sum())

    def is_beyond(self, errors: float) -> bool:
        return bool(self.score > errors * self.variance**0.5)


def _held_out(
    by_fold: Floats, judges: NDArray[np.bool_], outer: Axis, inner: Axis
) -> tuple[_ScoreTest, _ScoreTest]:
    """Test the tables grown without each judge in turn, and then their interaction alone."""
    sums, whole, interaction = by_fold.sum(axis=1), _ScoreTest(), _ScoreTest()
    for held in by_fold.swapaxes(0, 1)[judges]:
        rest = sums - held
        rest[:2] = sums[:2]  # Minimum sizes are those of the table that would be kept.
        if table := grow(rest, outer, inner):
            log_odds = table.log_odds[table.cells]
            whole.add(log_odds, held)
            interaction.add(_without_margins(log_odds, sums[3]), held)
    return whole, interaction


def _noise(sums: Floats, log_odds: Floats | float) -> float:
    """Return the variance that these log-odds leave in a couple's cells, or 0 if those are few.

    It is 1 for independent rows, and about 5 where each row comes five times.
    """
    gradient, curvature = sums[-2:]
    is_filled = curvature > _TINY
    freedom = is_filled.sum() - is_filled.any(axis=0).sum() - is_filled.any(axis=1).sum()
    left = _without_margins(gradient / np.maximum(curvature, _TINY) - log_odds, curvature)
    return float((left**2 * curvature).sum() / freedom) if freedom >= _FINE_CELLS else 0


def _without_margins(table: Floats, weights: Floats) -> Floats:
    """Take from a table what each of its two columns could do alone."""
    for axis in (0, 1) * _MARGIN_ROUNDS:
        totals = weights.sum(axis=axis, keepdims=True) + _TINY
        table = table - (table * weights).sum(axis=axis, keepdims=True) / totals
    return table
