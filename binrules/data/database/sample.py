"""A Source and its Samples whose every answer is counted by the database."""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from itertools import product
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from binrules.data.columns.adapters import Categories, NumpyColumn, Stored
from binrules.data.columns.cleanings import Cleanings
from binrules.data.columns.dates import read_groups
from binrules.data.columns.names import Names
from binrules.data.columns.table import Days, Table
from binrules.data.columns.values import table_of_values
from binrules.data.counts.breakdown import Breakdown, ScoreCells
from binrules.data.counts.combinations import CardNumber, Combinations, count_combinations
from binrules.data.counts.counter import Counter, Need
from binrules.data.counts.labelling import Label, Labelling, LabelSummary
from binrules.data.counts.labels import (
    Labels,
    match_labels,
    reading_weight,
    require_weight_in_each_class,
    unusable_weight,
)
from binrules.data.counts.losses import LOSS_CLASSES, require_varying
from binrules.data.counts.samples import (
    UNLABELLED,
    Grouping,
    OutcomeRows,
    Sample,
    Source,
    Tallies,
    complete_groups,
)
from binrules.data.counts.sorting import factorize
from binrules.data.counts.tally import (
    IdPair,
    Migration,
    Tally,
    count_bin_pairs,
    count_score_pairs,
    count_scores,
    cross_count,
)
from binrules.data.database import tally
from binrules.data.database.counter import LabelledRows, SqlCounter
from binrules.data.database.derived import DerivedRelation
from binrules.data.database.draws import rank_below
from binrules.data.database.file_counter import (
    FileCounter,
    count_by_score,
    count_leaves,
    gather_outcomes,
)
from binrules.data.database.grouping import (
    Cells,
    Selection,
    Tabulation,
    changed_rows,
    count_by,
    count_each,
    double,
)
from binrules.data.database.losses import count_losses, percent_key
from binrules.data.database.moves import count_grade_moves, day_rank
from binrules.data.database.relation import SERIAL, Key, Relation
from binrules.errors import DataError
from binrules.measures.metrics import ScoreTable
from binrules.rules import Card, Derived, FeatureRules, Input, ValueType
from binrules.scoring import Column, Numbers, Texts, leaf_table
from binrules.spec import limits
from binrules.targets.sql import literals

# Points are fitted on all rows while those make at most this many combinations of bins.
MOST_OUTCOME_ROWS = 1_000_000
_POSITIVE, _ZERO, _UNUSABLE = range(3)
MOST_DISTINCT = 100_000


class SqlSample(LabelledRows, Sample):
    """Labelled rows that stay in a database."""

    @property
    def drawn_how(self) -> str:
        return f", drawn {self.relation.drawn_how}"

    def with_derived(self, values: Iterable[Derived]) -> Sample:
        rows = copy.copy(self)
        rows.relation = DerivedRelation(self.relation, values)
        rows.selection = replace(self.selection, relation=rows.relation)
        return rows

    def where(self, value: Derived, equals: float = 1, card: Card | None = None) -> Sample:
        return self._described(self._meeting(self.relation.equals(value, equals, card)))

    def without_inferred(self) -> LabelledRows:
        if not (accepts := self.accepts):
            return super().without_inferred()
        derived = self.relation.derived.values()
        return cast(SqlSample, accepts.with_derived(derived) if derived else accepts)

    def counter(self, needs: Mapping[str, Need], seed: int = 0) -> Counter:
        return (FileCounter if self.relation.is_in_process else SqlCounter)(self, needs, seed)

    def tallies(
        self, card: Card, grouping: Grouping | None, *, bins: bool = True, scores: bool = True
    ) -> Tallies:
        if grouping and grouping.derived:
            extended, by_name = self.with_derived(grouping.derived), replace(grouping, derived=())
            return extended.tallies(card, by_name, bins=bins, scores=scores)
        features, is_scored = card.features if bins else (), scores and card.has_points
        keys = [tally.leaf_position(self.relation, card, each) for each in features]
        sizes = [len(each.tree.leaves) for each in features]
        groups = _Groups(self.selection, grouping) if grouping else None
        shared = [self.label, groups.key] if groups else [self.label]

        def groups_of(cells: Cells) -> Texts | None:
            return groups.of(cells.keys[1]) if groups else None

        tables: list[Numbers] = []
        if keys and self.size and self.relation.is_in_process:
            by = (groups.key, groups.of) if groups else (Key("0"), lambda _: None)
            tables, keys = count_leaves(self, list(zip(keys, sizes, strict=True)), *by), []
        selection = replace(self.selection, sums_squares=is_scored)
        tabulations = list(map(Tabulation, keys))
        if is_scored:
            selection = replace(selection, sums_moments=self.is_loss)
            within = percent_key(selection) if self.is_loss else None
            tabulations.append(Tabulation(self._score(card), within=within))
        counted = count_each(selection, shared, tabulations)
        tables += [
            cross_count(cells.codes(-1), size, self.labels_of(cells), groups_of(cells))
            for cells, size in zip(counted[: len(keys)], sizes, strict=False)
        ]
        by_feature = list(map(Tally, features, tables))
        by_score: Sequence[ScoreTable] = ()
        if is_scored:
            last = counted[-1]
            by_score = count_scores(last.numbers(-1), self._with_squares(last), groups_of(last))
        names, rows = (groups.names, groups.rows) if groups else ((), np.array([self.size]))
        return Tallies(names, rows, by_feature, by_score)

    def breakdown(self, card: Card, grouping: Grouping) -> Breakdown:
        if grouping.derived:
            extended = self.with_derived(grouping.derived)
            return extended.breakdown(card, replace(grouping, derived=()))
        groups = _Groups(self.selection, grouping)
        ruling = [self.relation.worked_out(card.policy.first_true, card)] if card.policy else []
        shared = [groups.key, self._score(card), *ruling]
        if self.size and self.relation.is_in_process:
            counted = count_by_score(self, card, shared, groups.of)
            return Breakdown(groups.names, groups.rows, *counted)
        keys = [
            Key("0"),
            *(tally.leaf_position(self.relation, card, each) for each in card.features),
        ]
        whole, *parts = count_each(
            replace(self.selection, sums_squares=True),
            [self.label, *shared],
            list(map(Tabulation, keys)),
        )

        def by_class(cells: Cells, weights: Numbers) -> Numbers:
            is_own = cells.codes(0)[:, None] == range(len(self.classes))
            return np.where(is_own, weights[:, None], 0)

        def scored(cells: Cells) -> ScoreCells:
            rules = cells.numbers(3) if ruling else np.full(len(cells.rows), np.nan)
            codes = groups.of(cells.keys[1]).codes.astype(np.intp)
            return ScoreCells(codes, rules, cells.numbers(2), by_class(cells, cells.weights))

        squares = by_class(whole, whole.squares)
        without = (
            scored(cells).less(leaf_table(feature, "points")[cells.codes(-1)])
            for feature, cells in zip(card.features, parts, strict=True)
        )
        return Breakdown(groups.names, groups.rows, scored(whole), squares, without)

    def migration(self, old: Card, new: Card, same_bins: Mapping[str, Set[IdPair]]) -> Migration:
        olds, news = ({each.name: each for each in card.features} for card in (old, new))
        keys, moves = [], ["0 = 1"]
        for name, same in same_bins.items():
            before = tally.packed_positions(self.relation, [olds[name]], old)
            after = tally.packed_positions(self.relation, [news[name]], new)
            width = len(news[name].outcomes)
            keys.append(Key.built_on(f"({before.sql} * {width} + {after.sql})", before, after))
            pairs = product(olds[name].outcomes, news[name].outcomes)
            staying = [at for at, (was, now) in enumerate(pairs) if (was.id, now.id) in same]
            moves.append(f"NOT ({keys[-1].one_of(self.relation.dialect, staying)})")
        counted = count_each(self.selection, [self.label], list(map(Tabulation, keys)))
        by_bins = {
            name: count_bin_pairs(olds[name], news[name], cells.codes(1), self.labels_of(cells))[0]
            for name, cells in zip(same_bins, counted, strict=True)
        }
        any_move = literals.grouped(moves, lambda group: f"({' OR '.join(group)})")
        scored = [self._score(old), self._score(new)] if old.has_points and new.has_points else []
        selection = replace(self.selection, sums_squares=True, sums_moments=self.is_loss)
        scored += [percent_key(selection)] if scored and self.is_loss else []
        cells = count_by(selection, [self.label, Key.built_on(any_move, *keys).as_flag(), *scored])
        moved = float(cells.weights[cells.codes(1) == 1].sum())
        scores = None
        if scored:
            scores = count_score_pairs(
                cells.numbers(2), cells.numbers(3), self._with_squares(cells)
            )
        return Migration(float(cells.weights.sum()), moved, by_bins, scores)

    def grade_moves(self, card: Card, limits: Numbers, id_column: str, date_column: str) -> Numbers:
        key, cells, days = self._by_day(date_column)
        is_dated = ~np.isnat(days)
        ranks = np.unique(days[is_dated], return_inverse=True)[1].tolist()
        by_value = dict(zip(cells.keys[0][is_dated].tolist(), ranks, strict=True))
        day = day_rank(self.relation.dialect, key, by_value)
        return count_grade_moves(self.selection, self._score(card), limits.tolist(), id_column, day)

    def combinations(
        self, numbers: Sequence[CardNumber], times: tuple[Card, Derived] | None = None
    ) -> Combinations:
        keys = [
            self.relation.worked_out(value, card) if value else self._score(card)
            for card, value in numbers
        ]
        selection = self.selection
        if times:
            factor, weight = self.relation.worked_out(times[1], times[0]), selection.weight
            sql = self.relation.dialect.numbers.cast.format(factor.sql)
            sql += f" * {weight.sql}" if weight else ""
            selection = replace(selection, weight=Key.built_on(sql, factor, weight or factor))
        cells = count_by(selection, [self.label, *keys])
        columns = [cells.numbers(at + 1) for at in range(len(keys))]
        return count_combinations(columns, self.labels_of(cells))

    def outcome_rows(self, features: Sequence[FeatureRules], seed: int) -> OutcomeRows:
        selection = replace(self.selection, sums_moments=self.is_loss)
        combinations = math.prod(len(each.outcomes) for each in features) * len(self.classes)
        is_drawn = min(combinations, self.size) > MOST_OUTCOME_ROWS
        if is_drawn:
            selection = selection.where(self._drawing(seed))
        if self.relation.is_in_process and (is_drawn or self.size <= MOST_OUTCOME_ROWS):
            positions, labels = gather_outcomes(self, selection, features)
            rows = len(labels.codes)
        else:
            packs = tally.packs_of(features)
            keys = [tally.packed_positions(self.relation, pack) for pack in packs]
            cells = count_by(selection, [self.label, *keys])
            positions, labels, rows = [], self.labels_of(cells), int(cells.rows.sum())
            for at, pack in enumerate(packs, 1):
                positions += tally.unpacked(cells.numbers(at), pack)
        if is_drawn and not selection.fraction:
            # Each class gets back its share. The one drawn most fully keeps its weights, so that
            # standard errors are those of the rows that were seen.
            factors = self.totals / np.bincount(labels.codes, labels.weights, len(self.classes))
            scales = (factors / factors.min())[labels.codes]
            weights = scales if labels.weights is None else labels.weights * scales
            labels = replace(labels, weights=weights)
        return OutcomeRows(positions, labels, rows if is_drawn else None)

    def days(self, column: str) -> tuple[Days, NDArray[Any]]:
        _, cells, days = self._by_day(column)
        distinct, codes = np.unique(days, return_inverse=True)
        return distinct, np.bincount(codes, cells.rows)

    def scoring_between(self, card: Card, lowest: float, highest: float) -> Sample:
        score = self._score(card)
        low, high = (double(self.relation.dialect, each) for each in (lowest, highest))
        return self._meeting(Key.built_on(f"({score.sql}) BETWEEN {low} AND {high}", score))

    def split_at_day(self, column: str, first: Any) -> tuple[Sample, Sample]:
        key, cells, days = self._by_day(column)
        is_later = days >= first
        later: list[Any] = cells.keys[0][is_later].tolist()
        counted = replace(cells, keys=[cells.keys[1], is_later.astype(np.float64)])
        chosen = key.one_of(self.relation.dialect, sorted(set(later)))
        return self._split(Key.built_on(chosen, key), counted)

    def split_at_random(self, share: float, seed: int) -> tuple[Sample, Sample]:
        # The rows of an earlier draw must not decide this one.
        purpose = f"split {sum(SERIAL in each.reads for each in self.selection.conditions)}"
        chosen = rank_below(self.relation, share, seed, purpose)
        return self._split(chosen, count_by(self.selection, [self.label, chosen.as_flag()]))

    def shared_with(self, other: Sample) -> Sample:
        assert isinstance(other, SqlSample)
        return self._meeting(Key.all_of(other.selection.conditions))

    def _meeting(self, condition: Key) -> "SqlSample":
        return self.narrowed(condition, count_by(self.selection.where(condition), [self.label]))

    def _with_squares(self, cells: Cells) -> Labels:
        return replace(self.labels_of(cells), squares=cells.squares)

    def _split(self, chosen: Key, counted: Cells) -> tuple[Sample, Sample]:
        is_chosen = counted.codes(1) == 1
        rest = self.narrowed(Key.built_on(f"NOT ({chosen.sql})", chosen), counted[~is_chosen])
        return rest, self.narrowed(chosen, counted[is_chosen])

    def _by_day(self, column: str) -> tuple[Key, Cells, Days]:
        key = self.relation.period_key(column, is_dated=True)
        table, cells = distinct_values(self.selection, column, key, self.label)
        return key, cells, table.dates(column)

    def _drawing(self, seed: int) -> Key:
        """Draw rows to fit points on. The rarer class may fill half, as its rows say the most."""
        if self.selection.fraction:
            return rank_below(self.relation, MOST_OUTCOME_ROWS / self.size, seed, "points")
        rarer = min(self.class_rows.min(), MOST_OUTCOME_ROWS / 2)
        wanted = np.full(2, MOST_OUTCOME_ROWS - rarer)
        wanted[self.class_rows.argmin()] = rarer
        shares = (wanted / self.class_rows).tolist()
        draws = [rank_below(self.relation, share, seed, "points") for share in shares]
        by_class = (f"{self.label.sql} = {code} AND {each.sql}" for code, each in enumerate(draws))
        return Key.built_on(f"({' OR '.join(by_class)})", self.label, *draws)

    def _score(self, card: Card) -> Key:
        return tally.score(self.relation, card)


class _Groups:
    """The groups of a column, which one scan finds. Later scans count by their `key`."""

    def __init__(self, selection: Selection, grouping: Grouping) -> None:
        self.by = by = grouping.by
        self.key = selection.relation.period_key(by, bool(grouping.period))
        table, cells = distinct_values(selection, by, self.key)
        groups = complete_groups(read_groups(table, by, grouping.period), grouping)
        self.names, self.rows = groups.levels, np.bincount(groups.codes, cells.rows)
        self._codes = dict(zip(_hashable(cells.keys[0]), groups.codes.tolist(), strict=True))

    def of(self, column: Column) -> Texts:
        """Return the group of each of these values of the key."""
        values: list[Any]
        if isinstance(column, Texts):
            values, places = [*column.levels, None], column.codes
        else:
            distinct, places = factorize(column)
            values = [None, *distinct.tolist()]
        codes = np.array([self._codes.get(each, -1) for each in values]).take(places)
        if (codes < 0).any():
            raise changed_rows(f"{self.by!r} gained a value")
        return Texts(codes, self.names)


def _hashable(column: Any) -> list[Any]:
    return [None if each != each else each for each in column.tolist()]


class SqlSource(Source):
    """The rows of a relation that meet all the `conditions`."""

    def __init__(self, relation: Relation, conditions: tuple[Key, ...] = ()) -> None:
        self.relation, self.conditions = relation, conditions

    @property
    def names(self) -> Sequence[str]:
        return self.relation.header.listed

    def find(self, name: object) -> str:
        return self.relation.find(name)

    def with_derived(self, values: Iterable[Derived]) -> Source:
        return SqlSource(DerivedRelation(self.relation, values), self.conditions)

    def where(self, value: Derived, equals: float = 1, card: Card | None = None) -> Source:
        chosen = self.relation.equals(value, equals, card)
        return SqlSource(self.relation, (*self.conditions, chosen))

    def input(self, name: str, value_type: ValueType) -> Input:
        return self.relation.input(name, value_type)

    def labelled(
        self,
        target: Any,
        labelling: Labelling,
        weight: Any = None,
        *,
        multiclass: bool = False,
    ) -> Sample:
        name = self._named(target, "target")
        sample = self._sample(name, labelling, weight, multiclass=multiclass)
        if sample.is_loss:
            return require_varying(sample)
        require_weight_in_each_class(sample.classes, sample.class_rows)
        return sample

    def every_row(self, target: Any, labelling: Labelling, weight: Any) -> Sample:
        name = None if target is None and not labelling.listed else self._named(target, "target")
        return self._sample(name, labelling, weight, keeps_every_row=True)

    def _sample(
        self,
        target: str | None,
        labelling: Labelling,
        weight: Any,
        *,
        multiclass: bool = False,
        keeps_every_row: bool = False,
    ) -> SqlSample:
        """Label the rows in one scan, by the target's value and the state of the weight."""
        relation, dialect = self.relation, self.relation.dialect
        selection, state = Selection(relation, self.conditions), Key(str(_POSITIVE))
        if weight is not None:
            weight = self._named(weight, "weight")
            weights = relation.key(weight, "number")
            value = weights.sql
            is_positive = f"{value} > 0 AND {value} <= {double(dialect, limits.COUNT)}"
            state = Key.built_on(
                f"CASE WHEN {is_positive} THEN {_POSITIVE} "
                f"WHEN {value} = 0 THEN {_ZERO} ELSE {_UNUSABLE} END",
                weights,
            )
            usable = Key.built_on(f"CASE WHEN {is_positive} THEN {value} END", weights)
            selection = replace(selection, weight=usable)
        classes: tuple[Label, ...] = ()
        if target is not None and labelling.is_loss:
            with reading_weight(weight):
                selection, key, cells, summary = count_losses(
                    selection, target, labelling, state, keeps_every_row
                )
            codes, classes = cells.codes(0), LOSS_CLASSES
        else:
            key = Key("0") if target is None else relation.period_key(target, is_dated=False)
            with reading_weight(weight):
                table, cells = distinct_values(selection, target or "", key, state)
            codes, summary = np.full(table.rows, -1), LabelSummary()
            if target is not None:
                matched = match_labels(
                    table,
                    target,
                    labelling,
                    multiclass=multiclass,
                    keeps_every_row=keeps_every_row,
                    repeats=cells.rows,
                )
                codes = matched.codes.astype(np.intp)
                classes, summary = matched.classes, matched.summary
        values = cells.keys[0].tolist()
        arms = [
            f"WHEN {key.one_of(dialect, sorted({values[at] for at in places}))} THEN {code}"
            for code in range(len(classes))
            if len(places := np.flatnonzero(codes == code))
        ]
        blank = len(classes) if keeps_every_row else -1
        case = f"CASE {' '.join(arms)} ELSE {blank} END" if arms else str(blank)
        label = relation.remembered(Key.built_on(case, key))
        if keeps_every_row:
            codes, classes = np.where(codes < 0, blank, codes), (*classes, UNLABELLED)
        elif (codes < 0).any():
            selection = selection.where(Key.built_on(f"{label.sql} >= 0", label))

        states = np.where(codes < 0, _ZERO, cells.codes(1))
        if unusable := int(cells.rows[states == _UNUSABLE].sum()):
            raise unusable_weight(
                f"The weight {weight!r} is missing, negative or too large in {unusable:,} of "
                f"{int(cells.rows.sum()):,} rows"
            )
        if weight is not None:
            has_weight = Key.built_on(f"{state.sql} = {_POSITIVE}", state)
            selection = replace(selection.where(has_weight), weight=weights)
        counted = replace(cells, keys=[codes.astype(np.float64)])[states == _POSITIVE]
        return SqlSample(selection, label, classes, counted, summary)

    def _named(self, given: Any, role: str) -> str:
        if not isinstance(given, str):
            flag = f"--{role} (in Python, {role}=)"
            raise DataError(f"Name the {role}'s column with {flag}. These rows aren't in memory.")
        return self.find(given)


def distinct_values(selection: Selection, name: str, *keys: Key) -> tuple[Table, Cells]:
    """Count by the keys, and put the first in a small Table, where the rules for frames apply.

    The table holds the first key under `name`, with a row for each of the cells.
    """
    cells = count_by(selection, keys, MOST_DISTINCT + 1)
    if len(cells.rows) > MOST_DISTINCT:
        raise DataError(
            f"{name!r} has over {MOST_DISTINCT:,} distinct values, which is too many for labels, "
            "segments or days. If it holds times as text, convert it to dates."
        )
    return _as_table(selection.relation, name, keys[0], cells.keys[0]), cells


def _as_table(relation: Relation, name: str, key: Key, column: Column) -> Table:
    stored: Stored
    if isinstance(column, Texts):
        stored = Categories(column.codes, list(column.levels), ordered=False)
        if key.type == "text" and (order := relation.order_of(name)):
            moves = np.array([*map(list(order).index, column.levels), -1])
            stored = Categories(moves[column.codes], list(order), ordered=True)
    else:
        stored = NumpyColumn(column)
        stored.type = key.type
    table = table_of_values(Names([name]), stored, len(column))
    return table.with_cleanings(Cleanings(relation.cleaning_of(name))) if name else table
