"""A Source and its Samples for a Table."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.columns.cleanings import for_type
from binrules.data.columns.dates import read_groups
from binrules.data.columns.derived import DerivedTable
from binrules.data.columns.table import Days, Table
from binrules.data.counts.breakdown import Breakdown, count_breakdown
from binrules.data.counts.combinations import CardNumber, Combinations, count_combinations, work_out
from binrules.data.counts.counter import Need, RowCounter
from binrules.data.counts.draws import shuffled_ranks, sorted_rows
from binrules.data.counts.labelling import Labelling
from binrules.data.counts.labels import Labels, match_labels, read_labels, read_weights
from binrules.data.counts.losses import read_losses, require_varying
from binrules.data.counts.matches import Matches
from binrules.data.counts.moves import count_grade_moves
from binrules.data.counts.samples import (
    UNLABELLED,
    Grouping,
    OutcomeRows,
    Sample,
    Source,
    Tallies,
    complete_groups,
)
from binrules.data.counts.tally import (
    IdPair,
    Migration,
    count_scores,
    cross_count,
    tally_bins,
    tally_migration,
)
from binrules.measures.metrics import ScoreTable
from binrules.measures.stats import Floats
from binrules.rules import Card, Derived, FeatureRules, Input, ValueType
from binrules.scoring import (
    Numbers,
    Texts,
    read_value,
)

Mask = NDArray[np.bool_]


class RowSource(Source):
    """Rows in memory. If they are some of those that were given, `chosen` says which."""

    def __init__(self, table: Table, chosen: Mask | None = None) -> None:
        self.table, self._chosen = table, chosen
        self._matches = Matches(table)

    @property
    def names(self) -> Sequence[str]:
        return self.table.names

    def find(self, name: object) -> str:
        return self.table.find(name)

    def with_derived(self, values: Iterable[Derived]) -> "RowSource":
        return RowSource(DerivedTable(self.table, values), self._chosen)

    def where(self, value: Derived, equals: float = 1, card: Card | None = None) -> "RowSource":
        chosen = kept = _is_equal(self.table, value, equals, card)
        if self._chosen is not None:
            chosen = self._chosen.copy()
            chosen[self._chosen] = kept
        return RowSource(self.table.take(np.flatnonzero(kept)), chosen)

    def input(self, name: str, value_type: ValueType) -> Input:
        cleaning = for_type(self.table.cleaning_of(name), value_type)
        return Input(name, value_type, name, cleaning=cleaning)

    def _own(self, given: Any) -> Any:
        """Return a column's name as it is, and of an array the part that belongs to these rows."""
        if self._chosen is None or np.shape(given)[:1] != self._chosen.shape:
            return given
        return np.asarray(given)[self._chosen]

    def labelled(
        self,
        target: Any,
        labelling: Labelling,
        weight: Any = None,
        *,
        multiclass: bool = False,
    ) -> "RowSample":
        target, weight = self._own(target), self._own(weight)
        if labelling.is_loss:
            labels = read_losses(self.table, target, labelling, weight)
            return require_varying(RowSample(self._matches, labels))
        labels = read_labels(self.table, target, labelling, weight, multiclass=multiclass)
        return RowSample(self._matches, labels)

    def every_row(self, target: Any, labelling: Labelling, weight: Any) -> Sample:
        target, weight = self._own(target), self._own(weight)
        labels = Labels(np.full(self.table.rows, -1, np.int8), (), None)
        if target is not None and labelling.is_loss:
            labels = read_losses(self.table, target, labelling, None, keeps_every_row=True)
        elif target is not None or labelling.listed:
            labels = match_labels(self.table, target, labelling, keeps_every_row=True)
        codes = np.where(labels.codes < 0, np.int8(len(labels.classes)), labels.codes)
        weights = None if weight is None else read_weights(self.table, weight)
        if weights is not None:
            codes[weights == 0] = -1
        classes = (*labels.classes, UNLABELLED)
        labels = replace(labels, codes=codes, classes=classes, weights=weights)
        return RowSample(self._matches, labels)


class RowSample(Sample):
    """Rows in memory. If they were split off a sample, `chosen` marks them among its rows."""

    def __init__(self, rows: Table | Matches, labels: Labels, chosen: Mask | None = None) -> None:
        self.matches = rows if isinstance(rows, Matches) else Matches(rows)
        self.table, self.labels, self.classes = self.matches.table, labels, labels.classes
        self.chosen = chosen
        self._whole_order: NDArray[np.intp] | None = None
        self.label_summary = labels.summary

    @cached_property
    def totals(self) -> Floats:  # type: ignore[override]
        totals: Floats = cross_count(np.zeros(self.table.rows, np.int8), 1, self.labels)[0, 0]
        return totals

    @cached_property
    def class_rows(self) -> NDArray[Any]:
        codes = self.labels.codes
        return np.array([np.count_nonzero(codes == code) for code in range(len(self.classes))])

    def with_derived(self, values: Iterable[Derived]) -> "RowSample":
        return self._described(RowSample(DerivedTable(self.table, values), self.labels))

    def where(self, value: Derived, equals: float = 1, card: Card | None = None) -> "RowSample":
        return self._described(self._where(_is_equal(self.table, value, equals, card)))

    def counter(self, needs: Mapping[str, Need], seed: int = 0) -> RowCounter:
        return RowCounter(self.table, self.labels)

    def tallies(
        self, card: Card, grouping: Grouping | None, *, bins: bool = True, scores: bool = True
    ) -> Tallies:
        groups, rows = self._groups(grouping) if grouping else (None, np.array([self.size]))
        by_score: Sequence[ScoreTable] = ()
        if scores and card.has_points:
            by_score = count_scores(self.matches.scores(card), self.labels, groups)
        by_feature = (
            tally_bins(card, self.matches.leaves(card), self.labels, groups) if bins else ()
        )
        return Tallies(() if groups is None else groups.levels, rows, by_feature, by_score)

    def breakdown(self, card: Card, grouping: Grouping) -> Breakdown:
        (groups, rows), matches = self._groups(grouping), self.matches
        ruling = work_out([(card, card.policy.first_true)], matches) if card.policy else []
        keys = [groups.codes, matches.scores(card), *ruling]
        cells = count_breakdown(card, keys, matches.leaves(card), self.labels)
        return Breakdown(groups.levels, rows, *cells)

    def _groups(self, grouping: Grouping) -> tuple[Texts, NDArray[Any]]:
        """Return each row's group, and each group's number of rows."""
        table = DerivedTable(self.table, grouping.derived) if grouping.derived else self.table
        groups = complete_groups(read_groups(table, grouping.by, grouping.period), grouping)
        return groups, np.bincount(groups.codes[self.labels.codes >= 0], None, len(groups.levels))

    def migration(self, old: Card, new: Card, same_bins: Mapping[str, Set[IdPair]]) -> Migration:
        return tally_migration(old, new, self.matches, self.labels, same_bins)

    def grade_moves(self, card: Card, limits: Numbers, id_column: str, date_column: str) -> Numbers:
        scores = self.matches.scores(card)
        return count_grade_moves(scores, self.table, self.labels, limits, id_column, date_column)

    def combinations(
        self, numbers: Sequence[CardNumber], times: tuple[Card, Derived] | None = None
    ) -> Combinations:
        labels = self.labels
        if times:
            (factors,) = work_out([times], self.matches)
            weights = factors if labels.weights is None else factors * labels.weights
            labels = replace(labels, weights=weights)
        return count_combinations(work_out(numbers, self.matches), labels)

    def outcome_rows(self, features: Sequence[FeatureRules], seed: int) -> OutcomeRows:
        used: Any = slice(None) if self.labels.codes.min() >= 0 else self.labels.codes >= 0
        positions = self.matches.outcomes(features)
        return OutcomeRows([each[used] for each in positions], self.labels.take(used))

    def days(self, column: str) -> tuple[Days, NDArray[Any]]:
        days = self.table.dates(column)[self.labels.codes >= 0]
        # Whole numbers sort several times faster than dates, but put NaT first.
        distinct, rows = np.unique(days.view(np.int64), return_counts=True)
        order = distinct.view(days.dtype).argsort()
        return distinct.view(days.dtype)[order], rows[order]

    def scoring_between(self, card: Card, lowest: float, highest: float) -> Sample:
        scores = self.matches.scores(card)
        return self._where((lowest <= scores) & (scores <= highest))

    def split_at_day(self, column: str, first: Any) -> tuple[Sample, Sample]:
        return self.split(self.table.dates(column) >= first)

    def split_at_random(self, share: float, seed: int) -> "tuple[RowSample, RowSample]":
        return self.split(shuffled_ranks(self.order, self.labels, seed) < share)

    @cached_property
    def order(self) -> NDArray[np.intp]:
        """The `sorted_rows`. Those of a part follow from the whole's, if it was sorted."""
        if self._whole_order is None or self.chosen is None:
            return sorted_rows(self.table, self.labels)
        places: NDArray[np.intp] = self.chosen.cumsum() - 1
        return places.take(self._whole_order[self.chosen[self._whole_order]])

    def shared_with(self, other: Sample) -> Sample:
        assert isinstance(other, RowSample)
        assert other.chosen is not None
        return self._where(other.chosen[self.chosen])

    def split(self, chosen: Mask) -> "tuple[RowSample, RowSample]":
        return self._where(~chosen), self._where(chosen)

    def _where(self, chosen: Mask) -> "RowSample":
        chosen = chosen & (self.labels.codes >= 0)
        rows = np.flatnonzero(chosen)
        part = RowSample(self.matches.take(rows), self.labels.take(rows), chosen)
        part._whole_order = vars(self).get("order")
        return part


def _is_equal(table: Table, value: Derived, number: float, card: Card | None) -> Mask:
    found: Mask = np.asarray(read_value(value, table.for_card(card) if card else table)) == number
    return found
