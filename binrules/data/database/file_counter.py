"""The counts of values and of bins, for rows that pass through this process.

SQL says which rows count, with what class and weight. numpy sorts each batch of a column, which
is several times faster than GROUP BY, and adds it to the groups so far.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.columns.arrays import joined, part_of, to_numpy
from binrules.data.columns.table import Rows
from binrules.data.counts.breakdown import ScoreCells, count_breakdown
from binrules.data.counts.labels import Labels
from binrules.data.counts.sorting import factorize, stable_order
from binrules.data.counts.tally import cross_count
from binrules.data.database import tally
from binrules.data.database.counter import LabelledRows, Question, SqlCounter
from binrules.data.database.grouping import Cells, Selection, fetched_key, fetched_numbers
from binrules.data.database.relation import SERIAL, BatchColumns, Key, Relation, StoredBatch, T
from binrules.parallel import MANY_ROWS, map_columns
from binrules.rules import Card, FeatureRules
from binrules.scoring import Column, Numbers, Texts, clean, leaf_table
from binrules.scoring.matching import renumbered

_MERGING_RATIO = 3


class FileCounter(SqlCounter):
    """Counts as its parent does, which still pools rare categories and counts within bins."""

    def _count_values(self, selection: Selection, questions: Sequence[Question]) -> list[Cells]:
        columns = [_ColumnCounts(self.relation, each) for each in questions]
        batch, _ = _gathered(self.sample, selection, _read_by(columns))
        every_row = [_ClassRows(np.arange(batch.rows), [])]

        def counted(column: _ColumnCounts) -> Cells:
            column.add(column.grouped(batch, every_row))
            cells = column.cells(selection)
            return replace(cells, keys=cells.keys[1:])

        return list(map_columns(counted, columns, batch.rows))

    def _answer(self, questions: Sequence[Question]) -> list[Cells]:
        if any(map(self._is_pooled, questions)):
            return super()._answer(questions)
        columns = [_ColumnCounts(self.relation, each, self._ends(each)) for each in questions]
        groups = self.relation.read_together(columns, _read_by(columns))
        return [cells for group in groups for cells in self._count_together(group)]

    def _count_together(self, columns: Sequence["_ColumnCounts"]) -> list[Cells]:
        selection = self.sample.selection

        def grouped(chosen: _Chosen) -> list[list[_Groups]]:
            classes = chosen.by_class()
            return [each.grouped(chosen.batch, classes) for each in columns]

        for by_column in _map_chosen(grouped, self.sample, selection, _read_by(columns)):
            for column, groups in zip(columns, by_column, strict=True):
                column.add(groups)
        counted = list(map_columns(lambda each: each.cells(selection), columns, MANY_ROWS))
        selection.check_rows(counted[0], [self.sample.label])
        return counted

    def _ends(self, question: Question) -> Numbers | None:
        return self._ranges(question).ends() if question.name in self._crowded else None


@dataclass(frozen=True)
class _ClassRows:
    """The rows of one class in a batch, and the `figures` to add up for each.

    Those are none, or the weights, or the good and the bad parts of the weights.
    """

    rows: Rows
    figures: Sequence[Numbers]


@dataclass(frozen=True)
class _Chosen:
    """The `rows` of a batch that are selected, with their labels and any `more` fetched keys."""

    batch: StoredBatch
    rows: Rows
    labels: Labels
    more: Sequence[Any]

    def by_class(self) -> list[_ClassRows]:
        labels = self.labels
        figures: Sequence[Numbers] = [] if labels.weights is None else [labels.weights]
        figures = figures if labels.fractions is None else labels.parts
        places = (np.flatnonzero(labels.codes == code) for code in range(len(labels.classes)))
        return [_ClassRows(self.rows[at], [each[at] for each in figures]) for at in places]


@dataclass(frozen=True)
class _Groups:
    """Groups of rows, whose `keys` are values, or else positions among ranges or `levels`.

    The key of missing values is NaN. The first of the `sums` is of rows. Ranges have `spans`,
    which are their lowest and their highest values.
    """

    keys: Numbers
    sums: Sequence[Numbers]
    spans: Sequence[Numbers] = ()
    levels: Sequence[str] | None = None

    @classmethod
    def joined(cls, parts: Sequence["_Groups"]) -> "_Groups":
        return cls(
            np.concatenate([each.keys for each in parts]),
            list(map(np.concatenate, zip(*(each.sums for each in parts), strict=True))),
            list(map(np.concatenate, zip(*(each.spans for each in parts), strict=True))),
        )

    @classmethod
    def merged(cls, parts: Sequence["_Groups"]) -> "_Groups":
        """Return one group for each of the parts' keys."""
        if len(parts) == 1:
            return parts[0]
        groups = cls.joined(parts)
        distinct, codes = factorize(groups.keys)
        keys, places = np.append(np.nan, distinct), codes.astype(np.intp)
        sums: list[Any] = [np.bincount(places, each, len(keys)) for each in groups.sums]
        spans = [np.full(len(keys), np.nan) for _ in groups.spans]
        for outermost, ends, own in zip((np.fmin, np.fmax), spans, groups.spans, strict=False):
            outermost.at(ends, places, own)
        used = slice(0 if sums[0][0] else 1, None)
        return cls(keys[used], [each[used] for each in sums], [each[used] for each in spans])


class _ColumnCounts:
    """One column's groups in each class: its values, or else the ranges that have these `ends`.

    A text stands as the number that it got when it was first seen.
    """

    def __init__(self, relation: Relation, question: Question, ends: Numbers | None = None) -> None:
        self.relation, self.ends = relation, ends
        self.input = relation.input(question.name, question.type)
        self.reads = relation.spell(lambda speller: speller.cleaned(self.input)).reads
        self._text_numbers: dict[str, int] = defaultdict(count().__next__)
        self._groups: dict[int, list[_Groups]] = defaultdict(list)

    def grouped(self, batch: StoredBatch, classes: Sequence[_ClassRows]) -> list[_Groups]:
        """Return a batch's groups in each class. Any thread may call this."""
        raw = BatchColumns(self.relation, None, batch).read(self.input.name, self.input.type)
        column = clean(raw, self.input.cleaning)
        if isinstance(column, Texts):
            return [_by_level(column, each) for each in classes]
        return [_by_value(column, each, self.ends) for each in classes]

    def add(self, by_class: Sequence[_Groups]) -> None:
        for code, groups in enumerate(by_class):
            parts = self._groups[code]
            parts.append(self._numbered(groups))
            # Waiting for a few times as many keeps both the memory and the merging in proportion.
            if sum(len(each.keys) for each in parts) > _MERGING_RATIO * len(parts[0].keys):
                parts[:] = [_Groups.merged(parts)]

    def cells(self, selection: Selection) -> Cells:
        """Hand over the groups as GROUP BY would, by class and then by value or range."""
        by_class = list(map(_Groups.merged, self._groups.values()))
        self._groups.clear()
        codes = np.repeat(np.arange(len(by_class)), [len(each.keys) for each in by_class])
        groups = _Groups.joined(by_class)
        rows, *figures = groups.sums
        weights = reduce(np.add, figures) if figures else rows
        lows, highs = [each + 0.0 for each in groups.spans] or (rows, rows)  # -0.0 + 0.0 is 0.
        keys = [codes.astype(np.float64), self._key(groups.keys + 0.0)]
        fractions = figures[1] / weights if selection.fraction else None
        is_pooled = np.zeros(len(rows), np.bool_)
        return Cells(keys, rows, weights, lows, highs, is_pooled, rows, fractions)

    def _numbered(self, groups: _Groups) -> _Groups:
        if (levels := groups.levels) is None:
            return groups
        places = groups.keys.tolist()
        numbers = [self._text_numbers[levels[int(at)]] if at == at else at for at in places]
        return _Groups(np.array(numbers, np.float64), groups.sums)

    def _key(self, keys: Numbers) -> Column:
        if self.input.type != "text":
            return keys
        levels = sorted(self._text_numbers)
        places = np.append(np.argsort([self._text_numbers[each] for each in levels]), -1)
        return Texts(places[np.nan_to_num(keys, nan=-1).astype(np.intp)], levels)


def _by_value(column: Numbers, chosen: _ClassRows, ends: Numbers | None) -> _Groups:
    """Group some rows by their value, or by the ranges that have these `ends`."""
    values, figures = column.take(chosen.rows, mode="wrap"), chosen.figures
    if figures:
        order, values = stable_order(values)
        figures = [each.take(order, mode="wrap") for each in figures]
    else:
        values.sort()
    present = values[: values.searchsorted(np.inf, "right")]  # NaN sorts last.
    if ends is None:
        inner = np.flatnonzero(present[1:] != present[:-1]) + 1
    else:
        inner = present.searchsorted(ends, "right")
    edges = np.concatenate([[0], inner, [len(present), len(values)]])
    filled = np.flatnonzero(edges[:-1] < edges[1:])
    starts, stops = edges[filled], edges[1:][filled]
    sums = [1.0 * (stops - starts), *(np.add.reduceat(each, starts) for each in figures)]
    if ends is None:
        return _Groups(values[starts], sums)
    keys = np.where(filled > len(ends), np.nan, filled)
    return _Groups(keys, sums, [values[starts], values[stops - 1]])


def _by_level(column: Texts, chosen: _ClassRows) -> _Groups:
    codes = np.add(column.codes.take(chosen.rows, mode="wrap"), 1, dtype=np.intp)
    sums = [np.bincount(codes, each).astype(np.float64) for each in (None, *chosen.figures)]
    used = np.flatnonzero(sums[0])
    keys = np.where(used, used - 1, np.nan)
    return _Groups(keys, [each[used] for each in sums], levels=column.levels)


def _read_by(columns: Sequence[_ColumnCounts | Key]) -> set[str]:
    return {alias for each in columns for alias in each.reads}


def count_leaves(
    sample: LabelledRows,
    keys: Sequence[tuple[Key, int]],
    group: Key,
    groups_of: Callable[[Column], Texts | None],
) -> list[Numbers]:
    """Return the weights by group, leaf and class, for keys of leaves that have these sizes."""

    def counted(together: Sequence[tuple[Key, int]], chosen: _Chosen) -> list[Numbers]:
        groups = groups_of(fetched_key(sample.relation.dialect, group, chosen.more[0]))
        return [
            cross_count(_leaves(chosen.batch, key).take(chosen.rows), size, chosen.labels, groups)
            for key, size in together
        ]

    tables: list[Numbers] = []
    for together in sample.relation.read_together(keys, _read_by([key for key, _ in keys])):
        work, beside = partial(counted, together), _read_by([key for key, _ in together])
        by_batch = _map_chosen(work, sample, sample.selection, beside, [group])
        tables += reduce(lambda sums, more: list(map(np.add, sums, more)), by_batch)
    return tables


def count_by_score(
    sample: LabelledRows, card: Card, keys: Sequence[Key], groups_of: Callable[[Column], Texts]
) -> tuple[ScoreCells, Numbers, Iterable[ScoreCells]]:
    """Return what `count_breakdown` does, given the keys that it names."""
    relation = sample.relation
    leaves = [tally.leaf_position(relation, card, each) for each in card.features]

    def counted(chosen: _Chosen) -> list[ScoreCells]:
        group, *numbers = chosen.more
        groups = groups_of(fetched_key(relation.dialect, keys[0], group))
        by_feature = (_leaves(chosen.batch, each).take(chosen.rows) for each in leaves)
        columns = [groups.codes, *map(fetched_numbers, numbers)]
        whole, squares, without = count_breakdown(card, columns, by_feature, chosen.labels)
        return [whole, replace(whole, counts=squares), *without]

    by_batch = _map_chosen(counted, sample, sample.selection, _read_by(leaves), keys)
    whole, squares, *without = reduce(lambda a, b: list(map(ScoreCells.plus, a, b)), by_batch)
    return whole, squares.counts, without


def gather_outcomes(
    sample: LabelledRows, selection: Selection, features: Sequence[FeatureRules]
) -> tuple[list[NDArray[Any]], Labels]:
    """Return the selected rows' positions in each feature's outcomes, and their labels."""
    keys = [tally.leaf_position(sample.relation, None, each) for each in features]
    batch, labels = _gathered(sample, selection, _read_by(keys))
    tables = (leaf_table(each, "position") for each in features)
    return list(map(renumbered, (_leaves(batch, key) for key in keys), tables)), labels


def _leaves(batch: StoredBatch, key: Key) -> NDArray[Any]:
    (alias,) = key.reads
    return np.asarray(batch.columns[alias])


def _gathered(
    sample: LabelledRows, selection: Selection, aliases: Set[str]
) -> tuple[StoredBatch, Labels]:
    """Return these columns of the selected rows, which must be few enough to hold."""

    def taken(together: Set[str], chosen: _Chosen) -> tuple[dict[str, Column], Labels]:
        held = chosen.batch.columns
        return {e: part_of(held[e], chosen.rows) for e in held.keys() & together}, chosen.labels

    columns: dict[str, Column] = {}
    for together in map(frozenset, sample.relation.read_together(sorted(aliases), aliases)):
        by_batch = _map_chosen(partial(taken, together), sample, selection, together)
        pieces, parts = zip(*by_batch, strict=True)
        columns |= {alias: joined([each[alias] for each in pieces]) for alias in pieces[0]}
    by_row: dict[str, Any] = {
        name: np.concatenate([getattr(each, name) for each in parts])
        for name in ("codes", "weights", "fractions")
        if getattr(parts[0], name) is not None
    }
    return StoredBatch(0, len(by_row["codes"]), columns), replace(parts[0], **by_row)


def _map_chosen(
    work: Callable[[_Chosen], T],
    sample: LabelledRows,
    selection: Selection,
    beside: Set[str],
    more: Sequence[Key] = (),
) -> Iterator[T]:
    """Yield the work on each batch's selected rows, and check that earlier scans had as many."""
    figures = {"weights": selection.weight, "fractions": selection.fraction}
    terms = {"codes": sample.label} | {name: key for name, key in figures.items() if key}
    condition = Key.all_of(selection.conditions)
    listed = ", ".join([f"t.{SERIAL}", *(each.sql for each in (*terms.values(), *more))])
    reads = _read_by([*terms.values(), *more, condition])

    def query(source: str) -> str:
        return f"SELECT {listed} FROM {source} t WHERE {condition.sql}"

    def on_batch(batch: StoredBatch, fetched: list[Any]) -> tuple[int, T]:
        serials, codes, *rest = fetched
        numbers = {name: fetched_numbers(rest.pop(0)) for name in list(terms)[1:]}
        labels = Labels(
            to_numpy(codes, np.int8),
            sample.classes,
            numbers.get("weights"),
            sample.label_summary,
            numbers.get("fractions"),
        )
        rows = to_numpy(serials, np.intp) - batch.start
        return len(rows), work(_Chosen(batch, rows, labels, rest))

    total = 0
    for rows, result in selection.relation.map_batches(on_batch, query, reads, beside):
        total += rows
        yield result
    selection.check_size(total)
