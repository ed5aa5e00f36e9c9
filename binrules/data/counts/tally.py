"""Counting rows in memory by what a card makes of them: bins, scores, and moves between cards."""

import math
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.columns.arrays import code_type, ranked
from binrules.data.counts.labels import Labels
from binrules.data.counts.matches import Matches
from binrules.measures.losses import PERCENTS, LossTable, percents_of
from binrules.measures.metrics import ScoreTable, sum_by
from binrules.parallel import map_columns
from binrules.rules import Card, FeatureRules, Tree
from binrules.scoring import Numbers, Texts, leaf_table, look_up
from binrules.scoring.columns import blocks
from binrules.scoring.joint import JointPositions, most_outcomes_for, packs_of

IdPair = tuple[int, int]

# Once this share of the rows has moved, it is quicker to pick out the others than to test all.
_MOST = 0.9
_MOST_JOINT_LEAVES = 4_096  # Their counts stay in the processor's cache.


@dataclass(frozen=True)
class Tally:
    """A feature's weight of rows by group, leaf of its tree, and class.

    Without groups, that axis has length 1.
    """

    feature: FeatureRules
    by_leaf: Numbers

    @property
    def by_outcome(self) -> Numbers:
        """The weights by group, position in `feature.outcomes`, and class."""
        groups, _, classes = self.by_leaf.shape
        merged = np.zeros((groups, len(self.feature.outcomes), classes))
        positions = leaf_table(self.feature, "position")
        np.add.at(merged.swapaxes(0, 1), positions, self.by_leaf.swapaxes(0, 1))
        return merged

    @property
    def missing(self) -> Numbers:
        """The weights of missing values by group and class, whichever bin takes them."""
        return self._under(lambda tree: tree.missing_position)

    @property
    def unlisted(self) -> Numbers:
        """The weights of unlisted categories by group and class. A numeric feature has none."""
        return self._under(lambda tree: tree.other_position)

    def _under(self, position: Callable[[Tree], int | None]) -> Numbers:
        """Add up the leaves under a position in the feature's own tree, or in each segment's."""
        top = self.feature.tree
        trees = {0: top}
        if self.feature.outcomes[0].segment is not None:
            results = enumerate(top.results)
            trees = {top.leaves_at(at).start: own for at, own in results if isinstance(own, Tree)}
        parts = [self.by_leaf[:, at:][:, own.leaves_at(position(own))] for at, own in trees.items()]
        found: Numbers = np.concatenate(parts, axis=1).sum(axis=1)
        return found


def tally_bins(
    card: Card, leaves: Sequence[NDArray[Any]], labels: Labels, groups: Texts | None = None
) -> list[Tally]:
    """Count the rows in each feature's bins, but for those whose label or group code is -1."""
    rows, sizes = len(labels.codes), [len(each.tree.leaves) for each in card.features]
    # One pass counts a few features together. Only whole counts give the same sum in any order.
    is_whole = labels.weights is None and labels.fractions is None
    most = min(most_outcomes_for(rows), _MOST_JOINT_LEAVES) if is_whole and groups is None else 0

    def work(pack: slice) -> list[Numbers]:
        joint = JointPositions(leaves[pack], sizes[pack])[:]
        counts = cross_count(joint, math.prod(sizes[pack]), labels, groups)
        counts = counts.reshape(len(counts), *sizes[pack], len(labels.classes))
        axes = range(1, counts.ndim - 1)
        return [counts.sum(tuple(other for other in axes if other != axis)) for axis in axes]

    by_leaf = chain.from_iterable(map_columns(work, packs_of(sizes, most), rows))
    return list(map(Tally, card.features, by_leaf))


def cross_count(
    codes: NDArray[Any], size: int, labels: Labels, groups: Texts | None = None
) -> Numbers:
    """Sum the weights by group, code and class, for codes from 0 to `size` - 1."""
    if labels.fractions is not None:
        return _cross_count_parts(codes, size, labels, groups)
    classes = len(labels.classes)
    group_count = len(groups.levels) if groups is not None else 1
    # Each axis gets a spare first cell for its code -1, which is then cut off.
    shape = (group_count + (groups is not None), size, classes + 1)
    small = code_type(math.prod(shape))
    cells = codes.astype(small) * (classes + 1) + 1
    cells += labels.codes
    if groups is not None:
        cells += (groups.codes.astype(small) + 1) * (size * (classes + 1))
    counts = np.bincount(cells, labels.weights, math.prod(shape))
    return counts.reshape(shape)[int(groups is not None) :, :, 1:].astype(np.float64)


def _cross_count_parts(
    codes: NDArray[Any], size: int, labels: Labels, groups: Texts | None
) -> Numbers:
    """Count the rows twice, as goods and as bads, each time with that part of their weight."""
    goods, bads = (
        cross_count(codes, size, Labels(labels.codes, labels.classes, part), groups)
        for part in labels.parts
    )
    outcomes = np.stack([each[..., :2].sum(axis=-1) for each in (goods, bads)], axis=-1)
    return np.concatenate([outcomes, goods[..., 2:] + bads[..., 2:]], axis=-1)


def sum_pairs(
    first: NDArray[Any], height: int, second: NDArray[Any], width: int, weights: Numbers | None
) -> tuple[NDArray[Any], NDArray[Any], Numbers]:
    """Return each pair of codes that has weight, in order, and that weight.

    The codes run from 0 to `height` - 1, and to `width` - 1.
    """
    size = height * width

    def joint(rows: slice) -> NDArray[np.intp]:
        codes: NDArray[Any] = first[rows].astype(code_type(size))
        codes *= width
        np.add(codes, second[rows], out=codes, casting="unsafe")
        return codes.astype(np.intp)

    if size > len(first):
        pairs, codes = ranked(joint(slice(None)))
        sums = np.bincount(codes, weights).astype(np.float64)
    else:  # Working space for a block is reused, where that for all rows costs page faults.
        pairs, sums = np.arange(size), np.zeros(size)
        for block in blocks(len(first)):
            np.add.at(sums, joint(block), 1.0 if weights is None else weights[block])
    seen = np.flatnonzero(sums)
    return *np.divmod(pairs[seen], width), sums[seen]


def count_scores(
    scores: NDArray[Any], labels: Labels, groups: Texts | None = None
) -> list[ScoreTable]:
    """Count the rows by their score, in one table for each group, or just one."""
    if groups is not None:
        narrow = code_type(len(groups.levels))  # numpy sorts these by radix.
        order = groups.codes.astype(narrow).argsort(kind="stable")
        starts = groups.codes[order].searchsorted(np.arange(len(groups.levels) + 1))
        members = (order[start:end] for start, end in pairwise(starts))
        return [count_scores(scores[rows], labels.take(rows))[0] for rows in members]
    distinct, codes = _coded(scores)
    (counts,) = cross_count(codes, len(distinct), labels)
    seen = counts.any(axis=1)
    squares = None if labels.weights is None else sum_squares(codes, len(distinct), labels)[seen]
    distinct = distinct.astype(np.float64)
    losses = _sum_losses(distinct, codes, labels) if labels.is_loss else None
    return [ScoreTable(distinct[seen], counts[seen], squares, losses)]


def _coded(scores: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return ascending scores, of which some may not occur, and each row's place among them."""
    if scores.dtype.kind == "i" and len(scores):
        lowest, highest = int(scores.min()), int(scores.max())
        if (size := highest - lowest + 1) <= len(scores):
            codes = np.empty(len(scores), code_type(size))
            return np.arange(lowest, highest + 1), np.subtract(scores, lowest, out=codes)
    return ranked(scores)


def _sum_losses(scores: Numbers, codes: NDArray[Any], labels: Labels) -> LossTable:
    """Sum the moments of the rows that have a loss, by its per cent and by their `scores[code]`."""
    assert labels.fractions is not None
    cells = codes.astype(np.intp) * PERCENTS + percents_of(labels.fractions)
    has_loss = (labels.codes == 0) | (labels.codes == 1)
    cells, places = ranked(np.where(has_loss, cells, -1))
    moments, kept = sum_by(places, labels.loss_moments(), len(cells)), cells >= 0
    return LossTable(scores[cells[kept] // PERCENTS], cells[kept] % PERCENTS, moments[kept])


def sum_squares(codes: NDArray[Any], size: int, labels: Labels) -> Numbers:
    """Sum the squares of the weights by code and class."""
    squares = labels.squares
    if squares is None and labels.weights is not None:
        squares = np.square(labels.weights)
    found: Numbers = cross_count(codes, size, replace(labels, weights=squares))[0]
    return found


@dataclass(frozen=True)
class ScorePairs:
    """Each distinct pair of scores. `counts` and `squares` are as in a ScoreTable.

    In the `losses` of a loss target, a pair's position stands for its score.
    """

    old: Numbers
    new: Numbers
    counts: Numbers
    squares: Numbers
    losses: LossTable | None = None


@dataclass(frozen=True)
class Migration:
    """How rows move between two cards. `by_bins` is by feature, then by old and new bin id."""

    total: float
    moved: float
    by_bins: dict[str, dict[IdPair, float]]
    scores: ScorePairs | None


def tally_migration(
    old: Card,
    new: Card,
    matches: Matches,
    labels: Labels,
    same_bins: Mapping[str, Set[IdPair]],
) -> Migration:
    """Count the rows by what each of two cards makes of them.

    Bins are counted for the features in `same_bins`. A row in any other pair has moved.
    """
    olds, news = (
        {
            each.name: (each, own)
            for each, own in zip(card.features, matches.leaves(card), strict=True)
        }
        if same_bins
        else {}
        for card in (old, new)
    )

    weights = labels.weights
    if labels.codes.min(initial=0) < 0:
        weights = np.where(labels.codes < 0, 0.0, 1.0 if weights is None else weights)

    def work(name: str) -> tuple[dict[IdPair, float], NDArray[np.bool_]]:
        (before, was), (after, now) = olds[name], news[name]
        height, width = len(before.tree.leaves), len(after.tree.leaves)
        old_leaves, new_leaves, sums = sum_pairs(was, height, now, width, weights)
        joint = leaf_table(before, "position")[old_leaves].astype(np.intp) * len(after.outcomes)
        joint += leaf_table(after, "position")[new_leaves]
        cells = Labels(np.zeros(len(joint), np.int8), labels.classes, sums)
        by_ids, codes = count_bin_pairs(before, after, joint, cells)
        moves = np.zeros((height, width), np.bool_)
        moves[old_leaves, new_leaves] = np.array([e not in same_bins[name] for e in by_ids])[codes]
        return by_ids, moves

    by_bins = {}
    has_moved = np.zeros(len(labels.codes), np.bool_)
    counted = map_columns(work, list(same_bins), len(has_moved))
    rows: Any = slice(None)
    for name, (by_ids, moves) in zip(same_bins, counted, strict=True):
        by_bins[name] = by_ids
        if moves.any():
            was, now = olds[name][1][rows].astype(code_type(moves.size)), news[name][1][rows]
            has_moved[rows] |= look_up(moves.ravel(), was * moves.shape[1] + now)
            if isinstance(rows, slice) and np.count_nonzero(has_moved) > _MOST * len(has_moved):
                rows = np.flatnonzero(~has_moved)
    stayed, moved = cross_count(has_moved, 2, labels)[0].sum(axis=1).tolist()
    scores = None
    if old.has_points and new.has_points:
        scores = count_score_pairs(matches.scores(old), matches.scores(new), labels)
    return Migration(stayed + moved, moved, by_bins, scores)


def count_bin_pairs(
    before: FeatureRules, after: FeatureRules, joint: NDArray[np.intp], labels: Labels
) -> tuple[dict[IdPair, float], NDArray[np.intp]]:
    """Return the weight of each pair of bins that occurs, and each row's position among those.

    A row's `joint` has its old and its new position among the outcomes as two digits.
    """
    (seen, codes), width = ranked(joint), len(after.outcomes)
    pairs = [(before.outcomes[at // width].id, after.outcomes[at % width].id) for at in seen]
    # Segments use the same ids, so a pair may occur in several.
    places = {pair: at for at, pair in enumerate(dict.fromkeys(pairs))}
    if len(places) < len(pairs):
        codes = np.array([places[pair] for pair in pairs], np.intp)[codes]
    weights = cross_count(codes, len(places), labels)[0].sum(axis=1)
    return dict(zip(places, weights.tolist(), strict=True)), codes


def count_score_pairs(old: NDArray[Any], new: NDArray[Any], labels: Labels) -> ScorePairs:
    (olds, old_codes), (news, new_codes) = ranked(old), ranked(new)
    olds, news = olds.astype(np.float64), news.astype(np.float64)
    pairs, codes = ranked(old_codes * len(news) + new_codes)
    counts = cross_count(codes, len(pairs), labels)[0]
    seen = counts.any(axis=1)
    squares = counts if labels.weights is None else sum_squares(codes, len(pairs), labels)
    old_places, new_places = np.divmod(pairs[seen], len(news))
    losses = _sum_losses(seen.cumsum() - 1.0, codes, labels) if labels.is_loss else None
    return ScorePairs(olds[old_places], news[new_places], counts[seen], squares[seen], losses)
