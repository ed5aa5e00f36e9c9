"""The count tables from which bins are fitted, counted by the database."""

import math
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from binrules.data.counts.counter import (
    Category,
    CategoryCounts,
    Counter,
    Need,
    Occurrences,
)
from binrules.data.counts.distributions import Distribution, RangeCounts, value_counts
from binrules.data.counts.effective_rows import effective_number
from binrules.data.counts.labelling import Label, LabelSummary
from binrules.data.counts.labels import Labels
from binrules.data.counts.sorting import factorize
from binrules.data.counts.tally import cross_count
from binrules.data.database.distributions import FineRanges
from binrules.data.database.draws import rank_below
from binrules.data.database.grouping import (
    Cells,
    Selection,
    Tabulation,
    count_by,
    count_each,
    double,
)
from binrules.data.database.relation import Key
from binrules.errors import DataError
from binrules.measures.stats import Floats
from binrules.rules import Cleaning, FeatureRules, ValueType
from binrules.scoring import Texts
from binrules.spec.consistency import value_type as type_of_value

T = TypeVar("T")

# The distinct values that come back for one column: fewer when there are many columns.
MOST_VALUES = 200_000
_MOST_VALUES_IN_ALL = 4_000_000
_FEWEST_VALUES = 10_000
# PostgreSQL refuses a product that underflows, so a smaller share of the weight is not squared.
_NEGLIGIBLE_SHARE = 1e-100


@dataclass(frozen=True)
class Question:
    name: str
    type: ValueType
    as_categories: bool


class LabelledRows:
    """A selection of rows whose number and weight in each class are known.

    `label` gives a row's position in `classes`, and is the first key of `counted`.
    """

    def __init__(
        self,
        selection: Selection,
        label: Key,
        classes: tuple[Label, ...],
        counted: Cells,
        label_summary: LabelSummary,
    ) -> None:
        self.relation = selection.relation
        self.label, self.classes, self.label_summary = label, classes, label_summary
        codes = counted.codes(0)
        self._rows = np.bincount(codes, counted.rows, len(classes))
        self.selection = replace(selection, label=label, class_rows=list(map(int, self._rows)))
        self.totals: Floats = cross_count(np.zeros_like(codes), 1, self.labels_of(counted))[0, 0]

    @property
    def class_rows(self) -> NDArray[Any]:
        return self._rows

    def labels_of(self, cells: Cells) -> Labels:
        """Return each of the cells as one weighted row."""
        return Labels(
            cells.codes(0).astype(np.int8),
            self.classes,
            cells.weights,
            self.label_summary,
            fractions=cells.fractions,
            moments=cells.moments,
        )

    def narrowed(self, condition: Key, counted: Cells) -> Self:
        """Return the rows that meet a condition, which have been `counted` already."""
        selection = self.selection.where(condition)
        return type(self)(selection, self.label, self.classes, counted, self.label_summary)

    def without_inferred(self) -> "LabelledRows":
        """Return the rows whose outcome was seen."""
        inferred, label = self.selection.inferred, self.label
        assert inferred is not None
        known = self.selection.where(Key.built_on(f"NOT ({inferred.sql})", inferred))
        known = replace(known, fraction=None, inferred=None)
        return LabelledRows(
            known, label, self.classes, count_by(known, [label]), self.label_summary
        )

    @cached_property
    def effective_number(self) -> Floats:
        """Each class's effective number of weighted rows."""
        selection, label, dialect = self.selection, self.label, self.relation.dialect
        assert selection.weight is not None
        weight = selection.weight.sql
        arms = []
        for code, total in enumerate(self.totals.tolist()):
            least = double(dialect, total * _NEGLIGIBLE_SHARE)
            share = f"({weight} / {double(dialect, total or 1.0)})"
            arms.append(f"WHEN {label.sql} = {code} AND {weight} > {least} THEN {share} * {share}")
        squares = Key.built_on(f"CASE {' '.join(arms)} ELSE 0 END", label, selection.weight)
        cells = count_by(replace(selection, weight=squares), [label])
        by_class = np.bincount(cells.codes(0), cells.weights, len(self.classes))
        return effective_number(self.class_rows, by_class.astype(np.float64))


class SqlCounter(Counter):
    """Counts every needed column in one scan, at the first question about any of them.

    A column is crowded if it has too many values to bring back. Its numbers are then counted in
    fine ranges, and its rarest categories together.
    """

    def __init__(self, sample: LabelledRows, needs: Mapping[str, Need], seed: int) -> None:
        self.sample, self.needs, self.seed = sample, needs, seed
        self.relation = sample.selection.relation
        self.classes, self.label_summary = sample.classes, sample.label_summary
        self.totals, self.rows = sample.totals, int(sample.class_rows.sum())
        self.is_weighted = sample.selection.weight is not None
        share = max(_MOST_VALUES_IN_ALL // max(len(needs), 1), _FEWEST_VALUES)
        self.most_values = min(share, MOST_VALUES)
        self._cells: dict[Question, Cells] = {}
        self._inner: dict[str, Cells] = {}
        self._working_on: Sequence[str] = ()

    @property
    def reading(self) -> Sequence[str]:
        return self.relation.reading

    def _without_inferred(self) -> Counter | None:
        if not self.sample.selection.inferred:
            return None
        return type(self)(self.sample.without_inferred(), self.needs, self.seed)

    def _sum_moments(self) -> Floats:
        cells = count_by(replace(self.sample.selection, sums_moments=True), [self.sample.label])
        sums: Floats = self.sample.labels_of(cells).loss_moments().sum(axis=0)
        return sums

    def _effective_number(self) -> Floats:
        return self.sample.effective_number

    def take_over_from(self, earlier: Counter) -> None:
        assert isinstance(earlier, SqlCounter)
        is_alike = (earlier.rows, earlier.most_values) == (self.rows, self.most_values)
        if is_alike and all(earlier.needs.get(name) == e for name, e in self.needs.items()):
            self._crowded, self._cells = earlier._crowded, earlier._cells
            self._questions = earlier._questions

    def each(self, work: Callable[[str], T], names: Sequence[str]) -> Iterator[T]:
        """Do the work in this thread, as connections need."""
        self._working_on = names
        return map(work, names)

    def type_of(self, name: str, categorical: bool = False) -> ValueType:
        if self.needs[name].kind is not None or name not in self._questions:
            return self.relation.type_of(name, categorical)
        found = self._questions[name].type
        if found == "text" and isinstance(texts := self.occurrences(name, found).column, Texts):
            return "date" if self.relation.text_holds(texts.levels) == "date" else found
        return found

    def cleaning_of(self, name: str, value_type: ValueType) -> Cleaning:
        cleaning = self.relation.input(name, value_type).cleaning
        return replace(cleaning, percent=self.relation.percent_read(name))

    def description_of(self, name: str) -> str | None:
        return self.relation.description_of(name)

    def is_categorical(self, name: str) -> bool:
        return self.relation.is_categorical(name)

    def occurrences(self, name: str, value_type: ValueType) -> Occurrences:
        question = self._questions[name]
        cells = self._crowded[name] if name in self._crowded else self._counted(question)
        return Occurrences(cells.keys[-1], cells.rows)

    def approximation(self, name: str) -> str | None:
        for question, cells in self._cells.items() if name in self._crowded else ():
            if question.name != name:
                continue
            if cells.is_pooled.any():
                return (
                    f"{name} has very many categories, so those on fewer than {self._least_rows:,} "
                    "rows were pooled before fitting"
                )
            if not question.as_categories:
                return (
                    f"{name} has very many values, so cuts were tried only between "
                    f"{len(self.distribution(name).values):,} fine ranges; the counts are exact"
                )
        return None

    def distribution(self, name: str) -> Distribution:
        cells = self._counted(self._question(name, "number", as_categories=False))
        keys, codes = factorize(cells.numbers(-1))
        table = self._by_class(cells, codes, len(keys))
        if name not in self._crowded:
            return value_counts(keys, table[1:], table[0], self.row_weights)
        lows, highs = np.full(len(keys) + 1, np.inf), np.full(len(keys) + 1, -np.inf)
        np.fmin.at(lows, codes, cells.lows)
        np.fmax.at(highs, codes, cells.highs)
        return RangeCounts(lows[1:], highs[1:], table[1:], table[0], self.row_weights)

    def categories(self, name: str, value_type: ValueType) -> CategoryCounts:
        cells = self._counted(self._question(name, value_type, as_categories=True))
        column = cells.keys[-1]
        if isinstance(column, Texts):
            found, codes = list(column.levels), column.codes + 1
            if self.needs[name].kind is None and self.relation.text_holds(found) == "number":
                # A cast would make '?' into 0 on some engines.
                kind = f"--set {shlex.quote(f'{name}.kind')}"
                raise DataError(
                    f"{self.relation.header.describe(name)} is text, but holds numbers. Pass "
                    f"{kind}=numeric or, if they are categories, {kind}=categorical "
                    f"(in Python, overrides={{{name!r}: {{'kind': 'numeric'}}}})."
                )
        else:
            distinct, codes = factorize(column)
            found = distinct.tolist()
        order = self.relation.order_of(name)
        levels = found if order is None else list(dict.fromkeys([*order, *found]))
        if order is not None:
            positions = {level: at for at, level in enumerate(levels, 1)}
            codes = np.array([0, *map(positions.__getitem__, found)])[codes]
        codes = np.where(cells.is_pooled, len(levels) + 1, codes)
        table = self._by_class(cells, codes, len(levels) + 1)
        rows = np.bincount(codes, cells.rows, len(levels) + 2).astype(np.float64)
        return CategoryCounts(
            levels, table[1:-1], rows[1:-1], table[0], order is not None, table[-1]
        )

    def expect_by_bin(self, splits: Sequence[tuple[FeatureRules, str]]) -> None:
        tabulations = [
            replace(self._tabulation(self._questions[second]), within=self._bin_id(feature))
            for feature, second in splits
        ]
        counted = count_each(self.sample.selection, [self.sample.label], tabulations)
        self._inner |= zip((feature.name for feature, _ in splits), counted, strict=True)

    def _bin_id(self, feature: FeatureRules) -> Key:
        return self.relation.spell(lambda speller: speller.case(feature.tree, lambda each: each.id))

    def by_bin(self, feature: FeatureRules, second: str) -> dict[int, Counter]:
        outer, question = self._bin_id(feature), self._questions[second]
        cells = self._inner[feature.name]
        counters: dict[int, Counter] = {}
        for outcome in (each for each in feature.outcomes if each.id >= 0):
            inside = cells[cells.numbers(1) == outcome.id]
            rows = self.sample.narrowed(Key.built_on(f"{outer.sql} = {outcome.id}", outer), inside)
            counter = counters[outcome.id] = SqlCounter(rows, self.needs, self.seed)
            counter._questions, counter._crowded = self._questions, self._crowded
            counter._cells, counter.row_weights = {question: inside}, self.row_weights
        return counters

    @cached_property
    def _questions(self) -> dict[str, Question]:
        """What fitting is expected to ask of each column."""
        declared = {
            name: need.kind == "categorical" or (not need.kind and self.is_categorical(name))
            for name, need in self.needs.items()
        }
        untold = [
            (name, declared[name]) for name, need in self.needs.items() if need.kind != "numeric"
        ]
        types = dict(zip((name for name, _ in untold), self.relation.types(untold), strict=True))
        questions = {}
        for name in self.needs:
            found = types.get(name, "number")
            if found != "date":
                questions[name] = Question(name, found, declared[name] or found != "number")
        return questions

    @cached_property
    def _crowded(self) -> dict[str, Cells]:
        """The crowded columns, with their values in a seeded sample."""
        questions = [each for each in self._questions.values() if each.type != "boolean"]
        if self.rows <= self.most_values or not questions:
            return {}
        share = self.most_values / 2 / self.rows
        sampled = self.sample.selection.where(rank_below(self.relation, share, self.seed, "values"))
        counted = self._count_values(replace(sampled, weight=None, fraction=None), questions)
        return {
            question.name: cells
            for question, cells in zip(questions, counted, strict=True)
            if _distinct_values(cells.rows, share) > self.most_values
        }

    @property
    def _least_rows(self) -> int:
        return math.ceil(self.rows / self.most_values)

    def _question(self, name: str, value_type: ValueType, as_categories: bool) -> Question:
        """Return the question to count. Unless a column is crowded, the same counts answer all."""
        expected = self._questions.get(name)
        if expected and name not in self._crowded and expected.type == value_type:
            return expected
        return Question(name, value_type, as_categories)

    def _counted(self, question: Question) -> Cells:
        if question not in self._cells:
            asked = dict.fromkeys([question, *self._unanswered(self._is_pooled(question))])
            self._cells |= dict(zip(asked, self._answer(list(asked)), strict=True))
        return self._cells[question]

    def _count_values(self, selection: Selection, questions: Sequence[Question]) -> list[Cells]:
        """Count some rows by each column's values, whatever their class."""
        tabulations = [Tabulation(self.relation.key(each.name, each.type)) for each in questions]
        return count_each(selection, [], tabulations)

    def _answer(self, questions: Sequence[Question]) -> list[Cells]:
        """Count all rows by their class, and by each column's values, ranges or common values."""
        tabulations = list(map(self._tabulation, questions))
        return count_each(self.sample.selection, [self.sample.label], tabulations)

    def _unanswered(self, are_pooled: bool) -> Iterable[Question]:
        """Choose the other questions to answer in the same scan.

        Crowded categories cost most and are mostly identifiers, so they wait until needed.
        """
        names = self._working_on if are_pooled else self.needs
        questions = (self._questions[name] for name in names if name in self._questions)
        return (q for q in questions if q not in self._cells and self._is_pooled(q) == are_pooled)

    def _is_pooled(self, question: Question) -> bool:
        return question.as_categories and question.name in self._crowded

    def _tabulation(self, question: Question) -> Tabulation:
        name = question.name
        key = self.relation.key(name, question.type)
        if name not in self._crowded:
            return Tabulation(key)
        if question.as_categories:
            return Tabulation(key, least_rows=self._least_rows, kept=self._marks(question))
        column = self.relation.input(name, "number")
        ranges = self._ranges(question).sql(self.relation.speller, column)
        return Tabulation(Key.built_on(ranges, key), spanning=key.sql)

    def _marks(self, question: Question) -> list[Category]:
        marks = self.needs[question.name].marks
        return [each for each in marks if type_of_value(each) == question.type]

    def _ranges(self, question: Question) -> FineRanges:
        sampled, marks = self._crowded[question.name], list(map(float, self._marks(question)))
        return FineRanges(sampled.numbers(0), sampled.rows, marks)

    def _by_class(self, cells: Cells, codes: Any, size: int) -> Floats:
        """Count by code and class. Code 0 is missing, and the levels count from 1."""
        table: Floats = cross_count(codes, size + 1, self.sample.labels_of(cells))[0]
        return table


def _distinct_values(rows: Floats, share: float) -> float:
    """Estimate the distinct values as Chao does, but no more than lone values could stand for."""
    once, twice = np.count_nonzero(rows == 1), np.count_nonzero(rows == 2)
    return len(rows) + min(once * once / (2 * twice + 1), once * (1 / share - 1))
