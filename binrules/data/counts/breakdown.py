"""Rows by group, policy rule and score, and then by the points that each feature gave them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.columns.arrays import code_type
from binrules.data.counts.combinations import distinct_rows
from binrules.data.counts.labels import Labels
from binrules.data.counts.tally import cross_count, sum_pairs, sum_squares
from binrules.measures.metrics import sum_by
from binrules.parallel import map_columns
from binrules.rules import Card, FeatureRules
from binrules.scoring import Numbers, leaf_table


@dataclass(frozen=True)
class ScoreCells:
    """Counts by class, each of rows that have one group, one deciding rule and one score.

    A group and a rule are positions, and `rules` is NaN where none decides.
    """

    groups: NDArray[np.intp]
    rules: Numbers
    scores: Numbers
    counts: Numbers

    @cached_property
    def weights(self) -> Numbers:
        weights: Numbers = reduce(np.add, self.counts.T)
        return weights

    def plus(self, other: "ScoreCells") -> "ScoreCells":
        """Return the cells of both, in which those that are alike are one."""
        *keys, counts = (
            np.concatenate([getattr(self, each.name), getattr(other, each.name)])
            for each in fields(self)
        )
        (groups, rules, scores), codes = distinct_rows(keys)
        return ScoreCells(groups.astype(np.intp), rules, scores, sum_by(codes, counts, len(scores)))

    def less(self, points: Numbers) -> "ScoreCells":
        """Return the cells with each one's points taken off its score."""
        return replace(self, scores=self.scores - points)


@dataclass(frozen=True)
class Breakdown:
    """The rows of each of the `groups` by their score, and by their score `without` each feature.

    `rows` is each group's plain number of rows. `squares` sums the squared weights of `whole`.
    `without` follows the card's features, and can be gone through once.
    """

    groups: Sequence[str]
    rows: NDArray[Any]
    whole: ScoreCells
    squares: Numbers
    without: Iterable[ScoreCells]


def count_breakdown(
    card: Card, keys: Sequence[NDArray[Any]], by_feature: Iterable[NDArray[Any]], labels: Labels
) -> tuple[ScoreCells, Numbers, Iterable[ScoreCells]]:
    """Count the cells of a `Breakdown`, in one pass over each feature's leaves.

    The `keys` are each row's group, its score and, if the card has a policy, its deciding rule.
    """
    (group, score, *rule), codes = distinct_rows(keys)
    size = len(score)
    group, rules = group.astype(np.intp), rule[0] if rule else np.full(size, np.nan)

    def cells(places: Any, counts: Numbers) -> ScoreCells:
        return ScoreCells(group[places], rules[places], score[places], counts)

    # A row's class joins its code once, and not for each feature. Place 0 is for rows left out.
    classes = len(labels.classes) + 1
    classed = codes.astype(code_type(size * classes)) * classes + 1 + labels.codes

    def without(job: tuple[FeatureRules, NDArray[Any]]) -> ScoreCells:
        points = leaf_table(job[0], "points")
        leaves, own, sums = sum_pairs(job[1], len(points), classed, size * classes, labels.weights)
        kept = own % classes > 0
        (places, columns), leaves = np.divmod(own[kept], classes), leaves[kept]
        is_new = np.diff(leaves * size + places, prepend=-1) > 0
        counts = np.zeros((np.count_nonzero(is_new), classes - 1))
        counts[is_new.cumsum() - 1, columns - 1] = sums[kept]
        return cells(places[is_new], counts).less(points[leaves[is_new]])

    counts = cross_count(codes, size, labels)[0]
    seen = counts.any(axis=1)
    squares = counts if labels.weights is None else sum_squares(codes, size, labels)
    jobs = zip(card.features, by_feature, strict=True)
    return cells(seen, counts[seen]), squares[seen], map_columns(without, jobs, len(codes))
