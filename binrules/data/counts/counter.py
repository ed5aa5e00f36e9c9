"""Labelled rows to the count tables from which bins are fitted."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from binrules import losses
from binrules.data.columns.cleanings import for_type
from binrules.data.columns.table import ColumnType, Rows, Table
from binrules.data.counts.distributions import Distribution, SortedRows, ValueCounts
from binrules.data.counts.effective_rows import effective_number
from binrules.data.counts.labelling import LabelSummary
from binrules.data.counts.labels import Labels
from binrules.data.counts.sorting import stable_order, sum_by_value
from binrules.data.counts.tally import cross_count
from binrules.errors import DataError
from binrules.parallel import map_columns
from binrules.rules import Cleaning, FeatureRules, ValueType
from binrules.scoring import Column, Texts, leaf_table, locate, look_up
from binrules.stats import Floats, significant, tidy_counts

T = TypeVar("T")
Category = bool | float | str


@dataclass(frozen=True)
class Need:
    """What a recipe says of a column: its kind, and the values that it names."""

    kind: str | None = None
    marks: Sequence[Category] = ()


@dataclass(frozen=True)
class Occurrences:
    """A column's values, each on one row or on its number of `rows`. It may be of a sample."""

    column: Column
    rows: Floats | None = None


@dataclass(frozen=True)
class CategoryCounts:
    """The counts of a categorical column's levels.

    `table` is the weight by level and class. `rows` is each level's plain number of rows.

    `pooled` is the weight of any levels that were too rare to be counted one by one.
    """

    levels: Sequence[Category]
    table: Floats
    rows: Floats
    missing: Floats
    is_ordered: bool = False
    pooled: Floats | float = 0.0


class Counter(ABC):
    """All that fitting bins asks of the data, wherever the data lives."""

    classes: tuple[Category, ...]
    totals: Floats
    rows: int
    label_summary: LabelSummary
    is_weighted: bool
    weights_are_counts = False
    # The codes that were found for a column before a formula read it. Its bins find no others.
    found_codes: Mapping[str, Sequence[float]] = {}
    # Where this counts the accepts of reject inference, the counter of all applicants.
    applicants: "Counter | None" = None

    @abstractmethod
    def type_of(self, name: str, categorical: bool = False) -> ColumnType:
        """Return the column's type, as `Table.type_of` does."""

    def description_of(self, name: str) -> str | None:
        """Return the label that the data itself gives the column, if any."""
        return None

    def is_categorical(self, name: str) -> bool:
        return False

    @abstractmethod
    def cleaning_of(self, name: str, value_type: ValueType) -> Cleaning:
        """Return how the column was cleaned before it was counted, as a spec must record it."""

    @abstractmethod
    def each(self, work: Callable[[str], T], names: Sequence[str]) -> Iterator[T]:
        """Apply work that asks about these columns to each of their names, in order."""

    def approximation(self, name: str) -> str | None:
        """Say how the answers about this column were coarser than its values, if they were."""
        return None

    @abstractmethod
    def occurrences(self, name: str, value_type: ValueType) -> Occurrences: ...

    @abstractmethod
    def distribution(self, name: str) -> Distribution: ...

    @abstractmethod
    def categories(self, name: str, value_type: ValueType) -> CategoryCounts:
        """Count the column's levels by class. Booleans come as 1 and 0."""

    def expect_by_bin(self, splits: Sequence[tuple[FeatureRules, str]]) -> None:  # noqa: B027
        """Announce the arguments of every `by_bin` to come, so that one scan can answer all."""

    @abstractmethod
    def by_bin(self, feature: FeatureRules, second: str) -> "dict[int, Counter]":
        """Return a counter of the `second` column for each regular bin, by the bin's id."""

    @property
    @abstractmethod
    def reading(self) -> Sequence[str]:
        """The sentences that say how the numbers read so far were spelt."""

    @abstractmethod
    def _effective_number(self) -> Floats:
        """Return each class's effective number of weighted rows."""

    @cached_property
    def known(self) -> "Counter | None":
        """The counter of the rows whose outcome was seen, or None if no outcome is inferred."""
        return self._without_inferred()

    @abstractmethod
    def _without_inferred(self) -> "Counter | None": ...

    def take_weights_as_counts(self) -> None:
        """Take a row of weight 3 for three rows. Call this before asking anything else."""
        if self.known:
            self.known.take_weights_as_counts()
        elif not all(each.is_integer() for each in tidy_counts(self._whole_weights())):
            raise DataError("weights_are_counts needs whole weights, and these have fractions.")
        self.weights_are_counts = True

    def _whole_weights(self) -> list[float]:
        """Return the sums that are whole if the weights are."""
        return [self.totals.sum()] if self.is_loss else self.totals.tolist()

    @property
    def is_loss(self) -> bool:
        return self.label_summary.labelling.is_loss

    @abstractmethod
    def _sum_moments(self) -> Floats:
        """Return a loss target's `losses.MOMENTS` over all rows."""

    @cached_property
    def _moments(self) -> Floats:
        moments = self._sum_moments()
        return losses.as_repeats(moments) if self.weights_are_counts else moments

    @cached_property
    def dispersion(self) -> float:
        """The target's variance as a share of that of goods and bads, which only a loss lowers."""
        return losses.dispersion(self._moments) if self.is_loss else 1.0

    @property
    def cases(self) -> int:
        """The number of observations that the rows stand for. An inferred row is none."""
        if self.known:
            return self.known.cases
        return round(self.totals.sum()) if self.weights_are_counts else self.rows

    @cached_property
    def effective_rows(self) -> Floats:
        """The evidence that each class holds, in rows. All tests and minimums follow from this."""
        if self.known:
            return self.known.effective_rows
        is_plain = self.weights_are_counts or not self.is_weighted
        if self.is_loss:
            share = 1 if is_plain else losses.effective_rows(self._moments) / self.totals.sum()
            return self.totals * share / self.dispersion
        return self.totals if is_plain else self._effective_number()

    @cached_property
    def row_weights(self) -> Floats:
        """The weight that one effective row of each class stands for."""
        rows = self.effective_rows
        return np.divide(self.totals, rows, out=np.ones(len(rows)), where=rows > 0)

    def training(self, target: str, weight: str | None) -> dict[str, Any]:
        """Return the spec's `evidence.training`. Ask last, once every column has been read."""
        rows = self.effective_rows * self.dispersion
        counts, effective = (tidy_counts(each.tolist()) for each in (self.totals, rows))
        is_plain = effective == counts and sum(counts) == self.rows
        event = self.classes[1] if len(self.classes) == 2 else None
        kind: dict[str, Any] = {"event": event, "classes": self.classes}
        if self.is_loss:
            variance = significant(losses.variance(self._moments), losses.DIGITS)
            kind = {"target_kind": "fraction", "variance": variance, "dispersion": self.dispersion}
            is_plain = not self.is_weighted
        return {
            "target": target,
            **kind,
            "weight": weight,
            "rows": self.cases,
            "counts": counts,
            "effective_rows": None if is_plain else effective,
            "unlabelled_rows": self.label_summary.but_rejects.unlabelled_rows or None,
            "reading": sorted(self.reading),
        }


class RowCounter(Counter):
    """Counts rows in memory."""

    def __init__(self, table: Table, labels: Labels) -> None:
        self.table, self.all_labels = table, labels
        self.classes, self.label_summary = labels.classes, labels.summary
        self.kept: Rows | None
        self.kept = None if labels.codes.min(initial=0) >= 0 else np.flatnonzero(labels.codes >= 0)
        self.is_weighted = labels.weights is not None
        self.class_weights = _class_weights(labels) if labels.fractions is None else None
        if labels.fractions is not None:
            # By weight and then by fraction, so that the order of the rows can't reach a sum.
            order = stable_order(labels.fractions)[0].astype(np.int32)
            if labels.weights is not None:
                order = order[stable_order(labels.weights[order])[0]]
            self.kept = order[labels.codes[order] >= 0]
        elif labels.weights is not None and self.class_weights is None:
            # By class and then by weight, so that the order of the rows can't reach a sum.
            order = labels.weights.argsort().astype(np.int32)
            order = order[labels.codes[order].argsort(kind="stable")]
            self.kept = order[labels.codes[order] >= 0]
        self.labels = labels if self.kept is None else labels.take(self.kept)
        self.rows = len(self.labels.codes)
        self.sizes = np.bincount(self.labels.codes, minlength=len(self.classes)).astype(np.float64)
        if labels.fractions is not None:
            self.totals = np.array([each.sum() for each in self.labels.parts])
        elif self.class_weights is None:
            totals = np.bincount(self.labels.codes, self.labels.weights, len(self.classes))
            self.totals = totals.astype(np.float64)
        else:
            self.totals = self.sizes * self.class_weights

    def _without_inferred(self) -> Counter | None:
        labels = self.all_labels
        if labels.inferred is None:
            return None
        codes = np.where(labels.inferred, np.int8(-1), labels.codes)
        return RowCounter(self.table, replace(labels, codes=codes, fractions=None, inferred=None))

    def _sum_moments(self) -> Floats:
        sums: Floats = self.labels.loss_moments().sum(axis=0)
        return sums

    def _effective_number(self) -> Floats:
        if self.class_weights is not None:
            return self.sizes
        assert self.labels.weights is not None
        shares = self.labels.weights / self.totals[self.labels.codes]
        squares = np.bincount(self.labels.codes, shares * shares, len(self.classes))
        return effective_number(self.sizes, squares.astype(np.float64))

    @cached_property
    def _parts(self) -> Floats:
        """Each row's good and bad weight side by side, where one look-up finds both."""
        return np.column_stack(self.labels.parts)

    @cached_property
    def class_rows(self) -> list[NDArray[np.intp] | None]:
        """The positions of each class but the largest."""
        return [
            None if code == self.sizes.argmax() else np.flatnonzero(self.all_labels.codes == code)
            for code in range(len(self.classes))
        ]

    @property
    def reading(self) -> Sequence[str]:
        return self.table.reading

    def type_of(self, name: str, categorical: bool = False) -> ColumnType:
        return self.table.type_of(name, categorical)

    def description_of(self, name: str) -> str | None:
        return self.table.description_of(name)

    def is_categorical(self, name: str) -> bool:
        return self.table.is_categorical(name)

    def cleaning_of(self, name: str, value_type: ValueType) -> Cleaning:
        cleaning = for_type(self.table.cleaning_of(name), value_type)
        return replace(cleaning, percent=self.table.percent_read(name))

    def each(self, work: Callable[[str], T], names: Sequence[str]) -> Iterator[T]:
        return map_columns(work, names, self.rows)

    def occurrences(self, name: str, value_type: ValueType) -> Occurrences:
        column = self.table.cleaned(name, value_type)
        return Occurrences(
            column if self.rows == len(column) else column[self.all_labels.codes >= 0]
        )

    def distribution(self, name: str) -> Distribution:
        values = self.table.numbers(name)
        if self.labels.fractions is not None:
            return ValueCounts(*sum_by_value(self._kept(values), self._parts), self.row_weights)
        weights = self.class_weights
        # Sorted rows are ranked one by one, which is right only if each is one effective row.
        if weights is None or (
            self.is_weighted and not np.allclose(weights, self.row_weights, atol=0)
        ):
            if self.rows < len(values):
                distinct, codes = factorize(self._kept(values))
            else:  # Only the order changes, and codes are cheaper to move than doubles.
                distinct, codes = factorize(values)
                codes = self._kept(codes)
            table = self._count(codes, len(distinct))
            del codes
            return ValueCounts(distinct, table[1:], table[0].copy(), self.row_weights)
        values = np.ascontiguousarray(values)
        by_class = [rows if rows is None else _sorted(values, rows) for rows in self.class_rows]
        return SortedRows(_sorted(values, self.kept), by_class, weights)

    def categories(self, name: str, value_type: ValueType) -> CategoryCounts:
        levels: Sequence[Category]
        column = self.table.cleaned(name, value_type)
        if isinstance(column, Texts):
            levels, codes = column.levels, self._kept(column.codes).astype(np.int32) + 1
        else:
            distinct, codes = factorize(self._kept(column))
            levels = distinct.tolist()
        table = rows = self._count(codes, len(levels))
        if self.is_weighted or self.labels.fractions is not None:
            rows = self._count(codes, len(levels), weighted=False)
        is_ordered = self.table.is_ordered(name)
        return CategoryCounts(levels, table[1:], rows[1:].sum(axis=1), table[0].copy(), is_ordered)

    def by_bin(self, feature: FeatureRules, second: str) -> dict[int, Counter]:
        labels = self.all_labels
        ids = look_up(leaf_table(feature, "bin"), locate(feature.tree, self.table))
        counters: dict[int, Counter] = {}
        for outcome in (each for each in feature.outcomes if each.id >= 0):
            inside = replace(labels, codes=np.where(ids == outcome.id, labels.codes, -1))
            counter = counters[outcome.id] = RowCounter(self.table, inside)
            counter.row_weights = self.row_weights
        return counters

    def _kept(self, column: NDArray[Any]) -> NDArray[Any]:
        return column if self.kept is None else look_up(np.ascontiguousarray(column), self.kept)

    def _count(self, codes: NDArray[Any], size: int, *, weighted: bool = True) -> Floats:
        """Count by code and class. Code 0 is missing, and the levels count from 1."""
        weights = self.labels.weights
        if self.labels.fractions is not None:
            parts = self.labels.parts if weighted else [None]
            return np.array([np.bincount(codes, each, size + 1) for each in parts], np.float64).T
        if self.class_weights is not None:
            table: Floats = cross_count(codes, size + 1, replace(self.labels, weights=None))[0]
            return table * self.class_weights if weighted else table
        assert weights is not None
        table = np.zeros((len(self.classes), size + 1))
        starts = self.labels.codes.searchsorted(np.arange(len(self.classes) + 1, dtype=np.int8))
        for code, rows in enumerate(map(slice, starts, starts[1:])):
            np.add.at(table[code], codes[rows], weights[rows] if weighted else 1.0)
        return table.T


def _class_weights(labels: Labels) -> Floats | None:
    """Return the one weight of each class's rows, or None if weights vary within a class."""
    found = np.ones(len(labels.classes))
    if labels.weights is not None:
        for code in range(len(found)):
            weights = labels.weights[labels.codes == code]
            if (weights != weights[:1]).any():
                return None
            found[code] = weights[0] if len(weights) else 1.0
    return found


def _sorted(values: Floats, rows: Rows | None) -> Floats:
    chosen = values.copy() if rows is None else values.take(rows)
    chosen.sort()
    return chosen


def factorize(values: Floats) -> tuple[Floats, NDArray[np.int32]]:
    """Return the distinct numbers in order, and each row's place among them from 1, or 0 for NaN.

    Unlike `np.unique`, this keeps NaN from the sort, which it slows, and needs half the memory.
    """
    codes = np.zeros(len(values), np.int32)
    if (is_present := values == values).all():
        rows = values.argsort()
    else:
        rows = np.flatnonzero(is_present)
        rows = rows.take(values.take(rows).argsort())
    values = values.take(rows)
    is_new = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=is_new[1:])
    codes[rows] = is_new.cumsum(dtype=np.int32)
    del rows
    return values if is_new.all() else values[is_new], codes
