"""The counts of values and of bins, for rows that pass through this process.

SQL says which rows count, with what class and weight. numpy sorts each stretch of a column, which
is several times faster than GROUP BY, and adds it to the groups so far.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import reduce
from itertools import count

import numpy as np

from binrules.data.columns.arrays import ranked
from binrules.data.columns.table import Rows
from binrules.data.counts.labels import Labels
from binrules.data.counts.sorting import stable_order
from binrules.data.counts.tally import cross_count
from binrules.data.database.counter import LabelledRows, Question, SqlCounter
from binrules.data.database.grouping import Cells, Selection, fetched_key, fetched_numbers
from binrules.data.database.relation import (
    SERIAL,
    BatchColumns,
    Key,
    Relation,
    StoredBatch,
    Stretch,
)
from binrules.data.readers.delimited import MANY_ROWS
from binrules.parallel import map_columns
from binrules.scoring import Column, Numbers, Texts, clean

_MERGING_RATIO = 4


class FileCounter(SqlCounter):
    """Counts as its parent does, which still pools rare categories and counts within bins."""

    def _count_values(self, selection: Selection, questions: Sequence[Question]) -> list[Cells]:
        columns = [_ColumnCounts(self.relation, each) for each in questions]
        counted = _count(selection, Key("0"), 1, columns)
        return [replace(cells, keys=cells.keys[1:]) for cells in counted]

    def _answer(self, questions: Sequence[Question]) -> list[Cells]:
        if any(map(self._is_pooled, questions)):
            return super()._answer(questions)
        columns = [_ColumnCounts(self.relation, each, self._ends(each)) for each in questions]
        return _count(self.sample.selection, self.sample.label, len(self.classes), columns)

    def _ends(self, question: Question) -> Numbers | None:
        return self._ranges(question).ends() if question.name in self._crowded else None


@dataclass(frozen=True)
class _ClassRows:
    """The rows of one class in a stretch, by batch, and any `figures` to add up for each."""

    by_batch: Sequence[Rows]
    figures: Numbers | None


@dataclass(frozen=True)
class _Groups:
    """Groups of rows, each with its lowest and highest value. The first of its `sums` is rows."""

    lows: Numbers
    highs: Numbers
    sums: Numbers

    @classmethod
    def joined(cls, parts: Sequence["_Groups"]) -> "_Groups":
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in parts), strict=True)))


class _ColumnCounts:
    """One column's groups in each class: its values, or else the ranges that have these `ends`.

    A text stands as the number that it got when it was first seen.
    """

    def __init__(self, relation: Relation, question: Question, ends: Numbers | None = None) -> None:
        self.relation, self.ends = relation, ends
        self.input = relation.input(question.name, question.type)
        self.reads = relation.key(question.name, question.type).reads
        self._text_numbers: dict[str, int] = defaultdict(count().__next__)
        self._groups: dict[int, list[_Groups]] = defaultdict(list)

    def add(self, batches: Sequence[StoredBatch], classes: Sequence[_ClassRows]) -> None:
        name, value_type = self.input.name, self.input.type
        raw = [BatchColumns(self.relation, None, each).read(name, value_type) for each in batches]
        for code, rows in enumerate(classes):
            values = np.concatenate(list(map(self._as_numbers, raw, rows.by_batch)))
            parts = self._groups[code]
            parts.append(self._grouped(values, rows.figures))
            # Waiting for a few times as many keeps both the memory and the merging in proportion.
            if sum(len(each.highs) for each in parts) > _MERGING_RATIO * len(parts[0].highs):
                parts[:] = [self._merged(parts)]

    def cells(self, selection: Selection) -> Cells:
        """Return what GROUP BY would, by class and then by value or range."""
        by_class = list(map(self._merged, self._groups.values()))
        codes = np.repeat(np.arange(len(by_class)), [len(each.highs) for each in by_class])
        groups = _Groups.joined(by_class)
        rows, *figures = groups.sums.T
        weights, goods, bads = figures or (rows, rows, rows)
        lows, highs = groups.lows + 0.0, groups.highs + 0.0  # Adding 0 turns -0.0 into 0.
        keys = [codes.astype(np.float64), self._key(highs)]
        fractions = bads / (goods + bads) if selection.fraction else None
        is_pooled = np.zeros(len(rows), np.bool_)
        return Cells(keys, rows, weights, lows, highs, is_pooled, rows, fractions)

    def _as_numbers(self, column: Column, rows: Rows) -> Numbers:
        column = column[rows] if isinstance(column, Texts) else column.take(rows, mode="wrap")
        column = clean(column, self.input.cleaning)
        if not isinstance(column, Texts):
            return column
        used, places = ranked(column.codes)
        numbers = [np.nan if at < 0 else self._text_numbers[column.levels[at]] for at in used]
        return np.array(numbers, np.float64).take(places)

    def _key(self, highs: Numbers) -> Column:
        if self.ends is not None:
            return np.where(np.isnan(highs), np.nan, self.ends.searchsorted(highs))
        if self.input.type != "text":
            return highs
        levels = sorted(self._text_numbers)
        places = np.append(np.argsort([self._text_numbers[each] for each in levels]), -1)
        return Texts(places[np.nan_to_num(highs, nan=-1).astype(np.intp)], levels)

    def _grouped(self, values: Numbers, figures: Numbers | None) -> _Groups:
        if figures is None:
            values.sort()
        else:
            order, values = stable_order(values)
            figures = figures.take(order, axis=0)
        starts, stops = self._runs(values)
        sums = (stops - starts).astype(np.float64)[:, None]
        if figures is not None:
            sums = np.hstack([sums, np.add.reduceat(figures, starts)])
        return _Groups(values[starts], values[stops - 1], sums)

    def _merged(self, parts: Sequence[_Groups]) -> _Groups:
        groups = _Groups.joined(parts)
        order, highs = stable_order(groups.highs)
        starts, stops = self._runs(highs)
        lows = np.fmin.reduceat(groups.lows.take(order), starts)
        return _Groups(lows, highs[stops - 1], np.add.reduceat(groups.sums.take(order, 0), starts))

    def _runs(self, ascending: Numbers) -> tuple[Rows, Rows]:
        """Return where each group of sorted values starts and stops. All NaN are one, the last."""
        present = ascending[: ascending.searchsorted(np.inf, "right")]
        if self.ends is None:
            inner = np.flatnonzero(present[1:] != present[:-1]) + 1
        else:
            inner = present.searchsorted(self.ends, "right")
        edges = np.concatenate([[0], inner, [len(present), len(ascending)]])
        is_filled = edges[:-1] < edges[1:]
        return edges[:-1][is_filled], edges[1:][is_filled]


def _count(
    selection: Selection, label: Key, classes: int, columns: Sequence[_ColumnCounts]
) -> list[Cells]:
    """Count the selected rows by their label and each column, in one scan."""
    weight, fraction = selection.weight or Key("1"), selection.fraction or Key("0")
    terms = [label]
    if selection.weight or selection.fraction:
        shares = "1", f"1 - ({fraction.sql})", fraction.sql  # The whole, the good and the bad.
        terms += [Key.built_on(f"({weight.sql}) * ({each})", weight, fraction) for each in shares]
    beside = {alias for each in columns for alias in each.reads}

    def add(stretch: Stretch) -> None:
        by_class = list(_class_rows(stretch, classes))
        list(map_columns(lambda e: e.add(stretch.batches, by_class), columns, len(stretch.chosen)))

    with ThreadPoolExecutor(1) as pool:  # Each stretch is counted while the next is read.
        adding = pool.submit(lambda: None)
        for stretch in _stretches(selection, terms, beside):
            adding.result()
            adding = pool.submit(copy_context().run, add, stretch)
        adding.result()
    counted = list(map_columns(lambda each: each.cells(selection), columns, MANY_ROWS))
    selection.check_rows(counted[0], [label])
    return counted


def count_leaves(
    sample: LabelledRows,
    keys: Sequence[tuple[Key, int]],
    group: Key,
    groups_of: Callable[[Column], Texts | None],
) -> list[Numbers]:
    """Return the weights by group, leaf and class, for keys of leaves that have these sizes."""
    selection, dialect = sample.selection, sample.relation.dialect
    terms = [group, sample.label, selection.weight or Key("1"), selection.fraction or Key("0")]

    def counted(stretch: Stretch) -> list[Numbers]:
        codes, weights, fractions = map(fetched_numbers, stretch.columns[1:])
        labels = Labels(
            codes.astype(np.int8),
            sample.classes,
            weights if selection.weight else None,
            fractions=fractions if selection.fraction else None,
        )
        groups = groups_of(fetched_key(dialect, group, stretch.columns[0]))

        def table(job: tuple[Key, int]) -> Numbers:
            (alias,), size = job[0].reads, job[1]
            leaves = np.concatenate([np.asarray(each.columns[alias]) for each in stretch.batches])
            return cross_count(leaves.take(stretch.chosen), size, labels, groups)

        return list(map_columns(table, keys, len(codes)))

    beside = {alias for key, _ in keys for alias in key.reads}
    tables = map(counted, _stretches(selection, terms, beside))
    return reduce(lambda sums, more: list(map(np.add, sums, more)), tables)


def _stretches(selection: Selection, terms: Sequence[Key], beside: Set[str]) -> Iterator[Stretch]:
    """Yield the selected rows with these terms, and check that they are those of earlier scans."""
    chosen = " AND ".join(each.sql for each in selection.conditions) or "TRUE"
    listed = ", ".join([f"t.{SERIAL}", *(each.sql for each in terms)])
    reads, rows = Key.built_on(listed, *terms, *selection.conditions).reads, 0

    def query(source: str) -> str:
        return f"SELECT {listed} FROM {source} t WHERE {chosen}"

    for stretch in selection.relation.stretches(query, reads, beside):
        rows += len(stretch.chosen)
        yield stretch
    selection.check_size(rows)


def _class_rows(stretch: Stretch, classes: int) -> Iterator[_ClassRows]:
    order = stretch.chosen.argsort(kind="stable")  # DuckDB's threads finish in any order.
    chosen = stretch.chosen[order]
    codes, *figures = (fetched_numbers(each)[order] for each in stretch.columns)
    starts = np.cumsum([0, *(each.rows for each in stretch.batches[:-1])])
    for code in range(classes):
        inside = np.flatnonzero(codes == code)
        rows = chosen[inside]
        parts = np.split(rows, rows.searchsorted(starts[1:]))
        yield _ClassRows(
            [part - start for part, start in zip(parts, starts, strict=True)],
            np.column_stack([each[inside] for each in figures]) if figures else None,
        )
