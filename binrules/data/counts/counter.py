"""Labelled rows to the count tables from which bins are fitted."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from binrules.data.columns.arrays import code_type
from binrules.data.columns.cleanings import for_type
from binrules.data.columns.table import Rows, Table
from binrules.data.counts.distributions import Distribution, SortedRows, value_counts
from binrules.data.counts.effective_rows import effective_number
from binrules.data.counts.labelling import LabelSummary
from binrules.data.counts.labels import Labels
from binrules.data.counts.sorting import Positions, Runs, factorize, gather, listed, sum_by_cell
from binrules.data.counts.tally import cross_count
from binrules.errors import DataError
from binrules.measures import losses
from binrules.measures.stats import Floats, significant, tidy_counts
from binrules.parallel import map_columns
from binrules.rules import Cleaning, FeatureRules, ValueType
from binrules.scoring import Column, Texts, leaf_table, locate, look_up

T = TypeVar("T")
Category = bool | float | str

# From this many distinct values for each row, it pays to add up only the rows that tie.
_MOSTLY_DISTINCT = 0.8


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
    def type_of(self, name: str, categorical: bool = False) -> ValueType:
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

    def unrepeated(self, name: str, size: int) -> list[Any]:
        """Return the values of about so many random rows, if all differ and are quick to get."""
        return []

    @abstractmethod
    def distribution(self, name: str) -> Distribution: ...

    @abstractmethod
    def categories(self, name: str, value_type: ValueType) -> CategoryCounts:
        """Count the column's levels by class. Booleans come as 1 and 0."""

    def take_over_from(self, earlier: "Counter") -> None:  # noqa: B027
        """Save a scan by what was counted of these rows, or of a sample of them, before."""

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
        self.labels = labels if self.kept is None else labels.take(self.kept)
        self.rows, codes = len(self.labels.codes), self.labels.codes
        self.sizes = np.array(
            [np.count_nonzero(codes == at) for at in range(len(self.classes))], np.float64
        )
        if self.class_weights is None:
            self.totals = self._count(np.zeros(self.rows, np.int8), 1)[0]
        else:
            self.totals = self.sizes * self.class_weights

    def _without_inferred(self) -> Counter | None:
        labels = self.all_labels
        if labels.inferred is None:
            return None
        codes = np.where(labels.inferred, np.int8(-1), labels.codes)
        return RowCounter(self.table, replace(labels, codes=codes, fractions=None, inferred=None))

    def _sum_moments(self) -> Floats:
        cells = np.zeros(self.rows, np.int8)
        return np.concatenate([sum_by_cell(cells, e, 1) for e in self.labels.loss_moments().T])

    def _effective_number(self) -> Floats:
        if self.class_weights is not None:
            return self.sizes
        assert self.labels.weights is not None
        shares = look_up(self.totals, self.labels.codes)
        np.divide(self.labels.weights, shares, out=shares)
        shares *= shares
        return effective_number(self.sizes, sum_by_cell(self.labels.codes, shares, len(self.sizes)))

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

    def type_of(self, name: str, categorical: bool = False) -> ValueType:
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

    def unrepeated(self, name: str, size: int) -> list[Any]:
        rows = np.unique(np.random.default_rng(0).integers(self.rows, size=size))
        values = self.table.values_at(name, rows if self.kept is None else self.kept[rows])
        return values if len(values) == len(rows) else []

    def occurrences(self, name: str, value_type: ValueType) -> Occurrences:
        column = self.table.cleaned(name, value_type)
        return Occurrences(
            column if self.rows == len(column) else column[self.all_labels.codes >= 0]
        )

    def distribution(self, name: str) -> Distribution:
        values = self.table.numbers(name)
        weights = self.class_weights
        # Sorted rows are ranked one by one, which is right only if each is one effective row.
        if weights is None or (
            self.is_weighted and not np.allclose(weights, self.row_weights, atol=0)
        ):
            return value_counts(*self._count_values(self._kept(values)), self.row_weights)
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
        table = self._count(codes, len(levels) + 1)
        rows = table.sum(axis=1)
        if self.is_weighted or self.labels.fractions is not None:
            rows = np.bincount(codes, minlength=len(table)).astype(np.float64)
        is_ordered = self.table.is_ordered(name)
        return CategoryCounts(levels, table[1:], rows[1:], table[0].copy(), is_ordered)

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

    def _count_values(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the distinct values, the weight of each by class, and that of the missing ones."""
        if few := listed(values):
            counts = self._count(few[1], len(few[0]))
            runs = Runs(np.where(counts.any(axis=1), few[0], np.nan))
            codes = runs.codes()
            table = np.array([np.bincount(codes, each) for each in counts.T], np.float64).T
            return runs.distinct, table[1:], table[0].copy()
        runs = Runs(values)
        (missing,) = self._count(np.zeros(len(runs.gaps), np.int8), 1, runs.gaps)
        return runs.distinct, self._count_runs(runs), missing

    def _count_runs(self, runs: Runs) -> Floats:
        """Count each run's rows by class."""
        size, order, is_first = len(runs.distinct), runs.order, runs.is_first
        if size < _MOSTLY_DISTINCT * len(order) or len(self.classes) != 2:
            return self._count(is_first.cumsum(dtype=np.int32), size + 1, order)[1:]
        if size == len(order):
            return self._goods_and_bads(order)
        # Most values have one row, whose weight needs no adding.
        table = self._goods_and_bads(order[is_first])
        is_alone = is_first & np.append(is_first[1:], True)
        tied = np.flatnonzero(~is_alone)
        starts = np.flatnonzero(is_first[tied])
        repeats_before = starts - np.arange(len(starts))
        sums = self._count(is_first[tied].cumsum() - 1, len(starts), order[tied])
        table[tied[starts] - repeats_before] = sums
        return table

    def _goods_and_bads(self, rows: Positions) -> Floats:
        """Return the good and the bad weight of each of these rows."""
        goods, bads = table = np.empty((2, len(rows)))
        if self.labels.fractions is None:
            gather(self._signed_weights, rows, bads)
            np.maximum(bads, 0, out=goods)
            np.subtract(goods, bads, out=bads)
        else:
            for part, own in zip(self.labels.parts, table, strict=True):
                gather(part, rows, own)
        return table.T

    @cached_property
    def _signed_weights(self) -> Floats:
        """The weights with those of bads negative, so that one fetch gives a row's class too."""
        assert self.labels.weights is not None
        return self.labels.weights * (1 - 2 * self.labels.codes)

    def _count(self, codes: NDArray[Any], size: int, order: Positions | None = None) -> Floats:
        """Count by code and class, for codes from 0 to `size` - 1.

        Given an `order`, the codes are those of the rows at these positions.
        """

        def ordered(column: NDArray[Any]) -> NDArray[Any]:
            return column if order is None else gather(column, order)

        labels = self.labels
        if labels.fractions is not None:
            return np.array([sum_by_cell(codes, ordered(each), size) for each in labels.parts]).T
        classes = ordered(labels.codes)
        if self.class_weights is not None:
            rows: Floats = cross_count(codes, size, Labels(classes, self.classes, None))[0]
            return rows * self.class_weights
        assert labels.weights is not None
        count = len(self.classes) * size
        cells = np.multiply(classes, size, dtype=code_type(count))
        cells += codes
        return sum_by_cell(cells, ordered(labels.weights), count).reshape(-1, size).T


def _class_weights(labels: Labels) -> Floats | None:
    """Return the one weight of each class's rows, or None if weights vary within a class."""
    found = np.ones(len(labels.classes))
    if labels.weights is not None:
        for code in range(len(found)):
            if (is_own := labels.codes == code).any():
                found[code] = labels.weights[is_own.argmax()]
                if ((labels.weights != found[code]) & is_own).any():
                    return None
    return found


def _sorted(values: Floats, rows: Rows | None) -> Floats:
    chosen = values.copy() if rows is None else values.take(rows)
    chosen.sort()
    return chosen
