"""What a change does to real rows. With weights, every count of rows is a weight."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.counts.samples import Sample
from binrules.data.counts.tally import Migration, ScorePairs
from binrules.data.coverage import Coverage
from binrules.data.open import open_data
from binrules.errors import DataError
from binrules.render.grid import ratio
from binrules.review.diff.cards import CardPair
from binrules.review.diff.decisions import (
    DecisionChange,
    GradeMove,
    SegmentChange,
    count_decision_changes,
    count_grade_moves,
    count_segment_changes,
)
from binrules.review.diff.ranking import Ranking, compare_ranking
from binrules.rules import Bands, Card, lower
from binrules.scoring import Numbers
from binrules.scoring.matching import Matcher
from binrules.spec import Spec
from binrules.spec.fields import plain_number

Flags = NDArray[np.bool_]
ByBins = dict[tuple[int | None, int | None], float]

_MOST_RANGES_EACH_WAY = 5


@dataclass(frozen=True)
class ScoreChange:
    """The rows whose score changed by `lowest` to `highest` points."""

    lowest: float
    highest: float
    rows: float


@dataclass(frozen=True)
class Swap:
    """A swap counts the rows that enter and leave a band, or the scores from a cut-off upward."""

    group: str
    before: float
    after: float
    swap_in: float
    swap_out: float
    event_rate_before: float | None
    event_rate_after: float | None
    event_rate_in: float | None
    event_rate_out: float | None


@dataclass(frozen=True)
class ScoreImpact:
    changed: float
    mean_change: float
    changes: list[ScoreChange]
    swaps: list[Swap]
    gini_before: float | None
    gini_after: float | None


@dataclass(frozen=True)
class Impact:
    """The impact counts the rows that a change affects. `moved` rows change bin in some feature.

    A row that changes segment has moved too, and is left out of `by_bins`. That is by a feature's
    title, then by old and new bin id. The id is None where the feature is absent.
    `scores` needs points in both specs, and `ranking` needs labels too.
    """

    rows: float
    moved: float
    by_bins: dict[str, ByBins]
    scores: ScoreImpact | None
    ranking: Ranking | None
    decisions: list[DecisionChange] | None
    segments: list[SegmentChange] | None
    population: Coverage | None
    grades: list[GradeMove] | None


def measure_impact(
    old: Spec,
    new: Spec,
    pairs: list[CardPair],
    data: Any,
    labelling: dict[str, Any],
    cutoffs: tuple[float, float] | None,
) -> Impact:
    cards = lower(old), lower(new)
    # Rows with no outcome yet count too, since they are scored.
    opened = open_data(new, data, others=[old], **labelling)
    rows = opened.every_row()
    if not rows.size:
        raise DataError("The data has no rows to compare the specs on.")
    is_one_card = not (old.segments or new.segments)
    counted = _migration(rows, pairs[0]) if is_one_card else rows.migration(*cards, {})
    ranking = compare_ranking(old, new, opened, counted.scores) if counted.scores else None
    ginis = None if new.is_loss or old.is_loss else ranking
    scores = _score_impact(counted.scores, *cards, cutoffs, ginis) if counted.scores else None
    by_bins: dict[str, ByBins] = {}
    stayed = 0.0
    for pair in pairs:
        own = rows if is_one_card else _rows_in_both(rows, cards, pair.segment)
        moves = counted if is_one_card else _migration(own, pair)
        by_bins |= _by_bins(own, pair, moves)
        stayed += moves.total - moves.moved
    return Impact(
        rows=counted.total,
        moved=counted.moved if is_one_card else max(round(counted.total - stayed, 9), 0),
        by_bins=by_bins,
        scores=scores,
        ranking=ranking,
        decisions=count_decision_changes(rows, *cards),
        segments=count_segment_changes(rows, *cards),
        population=opened.coverage,
        grades=count_grade_moves(counted.scores, *cards),
    )


def _rows_in_both(rows: Sample, cards: Iterable[Card], segment: str | None) -> Sample:
    """Keep the rows that each card with segments sends to this one."""
    for card in cards:
        if card.segment and segment is not None:
            rows = rows.where(card.segment, card.segments.index(segment), card)
    return rows


def _migration(rows: Sample, pair: CardPair) -> Migration:
    if not rows.size:
        return Migration(0, 0, {}, None)
    same_bins = {
        feature.name: {(was.id, now.id) for was, now in feature.same_bins}
        for feature in pair.features
        if feature.shifts and feature.is_in_both
    }
    return rows.migration(lower(pair.old), lower(pair.new), same_bins)


def _by_bins(rows: Sample, pair: CardPair, moves: Migration) -> dict[str, ByBins]:
    found: dict[str, ByBins] = {each.name: {} for each in pair.features}
    for name, counts in moves.by_bins.items():
        found[name].update(counts.items())
    one_sided = {each.name for each in pair.features if rows.size and not each.is_in_both}
    for name, bin_id, count in _bin_rows(rows, lower(pair.old), one_sided):
        found[name][bin_id, None] = count
    for name, bin_id, count in _bin_rows(rows, lower(pair.new), one_sided):
        found[name][None, bin_id] = count
    return {each.title: found[each.name] for each in pair.features if each.shifts}


def _bin_rows(rows: Sample, card: Card, names: set[str]) -> Iterator[tuple[str, int, float]]:
    if features := tuple(each for each in card.features if each.name in names):
        for tally in rows.bins(replace(card, features=features)):
            for outcome, counts in zip(tally.feature.outcomes, tally.by_outcome[0], strict=True):
                yield tally.feature.name, outcome.id, float(counts.sum())


def _score_impact(
    pairs: ScorePairs,
    old: Card,
    new: Card,
    cutoffs: tuple[float, float] | None,
    ranking: Ranking | None,
) -> ScoreImpact:
    if pairs.counts.shape[1] == 1:  # Without a target, there are no goods and no bads.
        pairs = replace(pairs, counts=np.pad(pairs.counts, ((0, 0), (2, 0))))
    weights = pairs.counts.sum(axis=1)
    # Rounded, so that adding the same fractions in another order is no change.
    change = (pairs.new - pairs.old).round(9)
    swaps = []
    if cutoffs:
        group = "score >= " + " → ".join(str(plain_number(each)) for each in dict.fromkeys(cutoffs))
        swaps.append(
            count_swap(group, pairs.old >= cutoffs[0], pairs.new >= cutoffs[1], pairs.counts)
        )
    if bands := new.bands or old.bands:
        was, now = _in_bands(old.bands or bands, pairs.old), _in_bands(bands, pairs.new)
        nobody = np.zeros(len(change), np.bool_)
        for name in now | was:
            swaps.append(
                count_swap(name, was.get(name, nobody), now.get(name, nobody), pairs.counts)
            )
    return ScoreImpact(
        changed=float(weights[change != 0].sum()),
        mean_change=float(np.average(change, weights=weights)),
        changes=[
            each
            for side in (change < 0, change == 0, change > 0)
            for each in _ranges(change[side], weights[side])
        ],
        swaps=swaps,
        gini_before=ranking.gini_before if ranking else None,
        gini_after=ranking.gini_after if ranking else None,
    )


def _ranges(changes: Numbers, weights: Numbers) -> list[ScoreChange]:
    """Group the changes: each by itself if they are few, and else in ranges of equal width."""
    distinct, codes = np.unique(changes, return_inverse=True)
    rows = np.bincount(codes, weights)
    ranges = np.arange(len(distinct))
    if len(distinct) > _MOST_RANGES_EACH_WAY:
        edges = np.linspace(distinct[0], distinct[-1], _MOST_RANGES_EACH_WAY + 1)
        ranges = edges[1:-1].searchsorted(distinct)
    return [
        ScoreChange(
            lowest=plain_number(distinct[ranges == each][0]),
            highest=plain_number(distinct[ranges == each][-1]),
            rows=float(rows[ranges == each].sum()),
        )
        for each in np.unique(ranges)
    ]


def _in_bands(bands: Bands[str], scores: Numbers) -> dict[str, Flags]:
    positions = Matcher(bands.tests)(scores)
    return {name: positions == at for at, name in enumerate(bands.names)}


def count_swap(group: str, before: Flags, after: Flags, counts: Numbers) -> Swap:
    """Count the rows that are in a group `before`, `after`, or at just one of those times."""
    sums = [counts[rows].sum(axis=0) for rows in (before, after, after & ~before, before & ~after)]
    figures: list[Any] = [float(each.sum()) for each in sums]
    figures += [ratio(each[1], each[:2].sum()) for each in sums]
    return Swap(group, *figures)
