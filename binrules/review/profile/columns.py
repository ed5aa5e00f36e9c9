"""What each column holds, read as a fit would read it and counted over all rows."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from binrules.data.columns.dates import period_label
from binrules.data.counts.counter import Category, CategoryCounts, Counter
from binrules.data.counts.distributions import Distribution
from binrules.data.counts.samples import Sample
from binrules.errors import DatabaseError, DataError, warn
from binrules.evidence.privacy import is_personal, listable
from binrules.fitting.binning import screening
from binrules.fitting.binning.candidates import quantile_cuts
from binrules.fitting.binning.columns import Column, read_as
from binrules.fitting.binning.special_codes import likely_codes
from binrules.fitting.bins import named_by_user
from binrules.fitting.recipe import Recipe
from binrules.measures.stats import Floats, significant
from binrules.review.profile.periods import missing_days
from binrules.rules import ValueType
from binrules.rules.labels import values_label
from binrules.spec.cleaning import input_entry
from binrules.spec.fields import plain_number

QUANTILES = {"p5": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95}
UNREADABLE = "can't be read as it stands"

_MOST_LEVELS = 10
_MOST_RANGES = 10
_FEWEST_ROWS_IN_A_RANGE = 50
_DIGITS_OF_A_RARE_VALUE = 3


@dataclass(frozen=True)
class Spread:
    """A column in plain bins that no target chose: equal ranges, or its commonest levels.

    `feature` and `entry` are as a spec has them. The `histogram` has rows by label, for a chart.
    """

    feature: dict[str, Any]
    entry: dict[str, Any] | None
    histogram: Mapping[str, float]


@dataclass(frozen=True)
class ColumnFacts:
    """The facts about one column. Its `type` is None if it can't be read.

    `missing` has the rows of each class that have no value. `levels` are the commonest, with their
    rows. Where a database was only sampled, `distinct` `is_lower_bound`.
    """

    name: str
    type: ValueType | None = None
    missing: Floats | None = None
    distinct: int | None = None
    is_lower_bound: bool = False
    quantiles: dict[str, float | str] = field(default_factory=dict)
    levels: dict[Category, int] = field(default_factory=dict)
    codes: Sequence[float] = ()
    left_out: str | None = None
    spread: Spread | None = None


class Describer:
    """A describer finds the facts about a sample's columns, and why any is `left_out` of a fit.

    A column that can't be read gets a warning, and stops no other.
    """

    def __init__(
        self, rows: Sample, counter: Counter, names: Sequence[str], recipe: Recipe
    ) -> None:
        self.rows, self.counter, self.names, self.recipe = rows, counter, names, recipe
        self._named = named_by_user(recipe)
        read = dict(zip(names, counter.each(self._read, names), strict=True))
        self._columns = {name: column for name, (column, _) in read.items()}
        self.left_out = {name: reason for name, (_, reason) in read.items() if reason}
        self._numbers: dict[str, ColumnFacts] = {}

    def watching_counter(self) -> Counter:
        """Return the counter for a fit of the same rows, so that no column is sorted twice."""
        return cast(Counter, _Watched(self.counter, self._note_numbers))

    def facts(self) -> list[ColumnFacts]:
        """Describe every column."""
        return list(self.counter.each(self._describe, self.names))

    def _read(self, name: str) -> tuple[Column | None, str | None]:
        try:
            column = read_as(name, self.counter, self.recipe.for_feature(name))
            if column:
                self.counter.occurrences(name, column.type)
            is_screened = name not in self._named
            reason = screening.reason_to_leave_out(self.counter, name) if is_screened else None
        except DatabaseError:
            raise
        except DataError as error:
            warn(str(error))  # It quotes values, which the profile itself must not.
            return None, UNREADABLE
        return column, reason if column else reason or screening.DATE

    def _note_numbers(self, name: str, values: Distribution) -> None:
        if column := self._columns.get(name):
            finds_codes = self.recipe.for_feature(name).finds_codes
            self._numbers[name] = _numbers(column, values, self.counter, finds_codes=finds_codes)

    def _describe(self, name: str) -> ColumnFacts:
        column, reason, counter = self._columns[name], self.left_out.get(name), self.counter
        if column is None:
            facts = ColumnFacts(name) if reason == UNREADABLE else _dates(name, self.rows)
            return replace(facts, left_out=reason)
        if column.is_categorical:
            facts = _categories(column, counter, self.recipe.for_feature(name).min_category_rows)
        else:
            if name not in self._numbers:
                self._note_numbers(name, counter.distribution(name))
            facts = self._numbers[name]
            if reason in (screening.IDENTIFIER, screening.DATE) or is_personal(name, ()):
                facts = replace(facts, quantiles={}, codes=(), spread=None)
        if counter.approximation(name):
            sampled = counter.occurrences(name, column.type).column
            facts = replace(facts, distinct=len(sampled) - 1, is_lower_bound=True)
        return replace(facts, left_out=reason)


class _Watched:
    """A counter that shows a `watcher` each distribution that it is asked for."""

    def __init__(self, counter: Counter, watcher: Callable[[str, Distribution], None]) -> None:
        self._counter, self._watcher = counter, watcher

    def __getattr__(self, name: str) -> Any:
        return getattr(self._counter, name)

    def distribution(self, name: str) -> Distribution:
        values = self._counter.distribution(name)
        self._watcher(name, values)
        return values


def _dates(name: str, rows: Sample) -> ColumnFacts:
    try:
        days, counts = rows.days(name)
    except DatabaseError:
        raise
    except DataError as error:  # A fit leaves dates out unread, so this would not stop it.
        warn(str(error))
        return ColumnFacts(name, "date")
    missing = missing_days(rows, name) if np.isnat(days).any() else np.zeros(len(rows.classes))
    days, ranks = days[~np.isnat(days)], counts[~np.isnat(days)].cumsum()
    quantiles: dict[str, float | str] = {
        key: period_label(days[ranks.searchsorted(share * ranks[-1])].item(), "month")
        for key, share in (QUANTILES.items() if len(days) else ())
    }
    return ColumnFacts(name, "date", missing, len(days), quantiles=quantiles)


def _categories(column: Column, counter: Counter, least_rows: float | None) -> ColumnFacts:
    counts = counter.categories(column.name, column.type)
    is_boolean = column.type == "boolean"
    listed = set(listable(column.name, counts, counter, 0 if is_boolean else least_rows))
    pairs = zip(counts.levels, counts.rows.tolist(), strict=True) if listed else ()
    ranked = sorted((-rows, level) for level, rows in pairs if rows and level in listed)
    levels = {_as_typed(level, column.type): int(-rows) for rows, level in ranked[:_MOST_LEVELS]}
    facts = ColumnFacts(
        column.name,
        column.type,
        counts.missing,
        int(np.count_nonzero(counts.rows)),
        levels=levels,
    )
    if not levels:
        return facts
    missing = counts.missing.sum()
    feature = {"kind": "categorical", "bins": [{"values": [each]} for each in levels], "other": {}}
    histogram: dict[str, float] = {values_label([each]): levels[each] for each in levels}
    histogram |= {"other": counter.rows - missing - sum(levels.values()), "missing": missing}
    return replace(facts, spread=_spread(column, counter, feature, histogram))


def _as_typed(level: Category, value_type: ValueType) -> Category:
    if isinstance(level, str):
        return level
    return bool(level) if value_type == "boolean" else plain_number(level)


def _numbers(
    column: Column, values: Distribution, counter: Counter, *, finds_codes: bool
) -> ColumnFacts:
    steps = np.count_nonzero(values.values[1:] != values.values[:-1])
    codes = likely_codes(values) if finds_codes else []
    facts = ColumnFacts(column.name, column.type, values.missing, int(steps) + bool(values.rows))
    amounts = values.without(codes) if codes else values
    if not amounts.rows:
        return facts
    ranges = min(_MOST_RANGES, int(amounts.rows) // _FEWEST_ROWS_IN_A_RANGE)
    cuts = quantile_cuts(amounts, ranges) if ranges > 1 else np.empty(0)
    cuts = cuts[np.isfinite(cuts)]
    feature = {
        "kind": "numeric",
        "bins": [*({"upto": cut} for cut in cuts.tolist()), {}],
        "special": [{"values": [code]} for code in codes],
    }
    # Equal ranges would chart as equal bars, so many values are charted in equal widths.
    histogram = _histogram(amounts, _even_cuts(amounts) if len(cuts) and steps > ranges else cuts)
    histogram |= {str(plain_number(code)): values.counts_of(code).sum() for code in codes}
    histogram["missing"] = values.missing.sum()
    return replace(
        facts,
        quantiles=_quantiles(column.name, amounts, counter),
        codes=list(map(plain_number, codes)),
        spread=_spread(column, counter, feature, histogram),
    )


def _even_cuts(amounts: Distribution) -> Floats:
    """Return round cuts of equal width, from about the lowest quantile to the highest."""
    low, high = amounts.value_at(
        np.array([QUANTILES["p5"], QUANTILES["p95"]]) * amounts.rows
    ).tolist()
    if not 0 < high - low < math.inf:
        return np.array([significant(low, _DIGITS_OF_A_RARE_VALUE)] * math.isfinite(low))
    width = significant((high - low) / _MOST_RANGES, 1) or high - low
    steps = range(math.ceil(low / width), math.floor(high / width) + 1)
    return np.unique([significant(step * width, 15) for step in steps])


def _histogram(amounts: Distribution, cuts: Floats) -> dict[str, float]:
    edges = list(map(plain_number, cuts.tolist()))
    labels = [*(f"≤ {each}" for each in edges), f"> {edges[-1]}" if edges else "any"]
    return dict(zip(labels, amounts.counts(cuts).sum(axis=1).tolist(), strict=True))


def _quantiles(name: str, amounts: Distribution, counter: Counter) -> dict[str, float | str]:
    """Find the finite quantiles. One that few rows hold is rounded, so that it is nobody's own."""
    found = amounts.value_at(np.array([*QUANTILES.values()]) * amounts.rows)
    below, through = amounts.ranks_of(found)
    rows = (through - below).astype(np.float64)
    counts = CategoryCounts(found.tolist(), rows[:, None], rows, np.zeros(1))
    common = listable(name, counts, counter, None)
    return {
        key: plain_number(value if value in common else significant(value, _DIGITS_OF_A_RARE_VALUE))
        for key, value in zip(QUANTILES, found.tolist(), strict=True)
        if np.isfinite(value)
    }


def _spread(
    column: Column, counter: Counter, feature: dict[str, Any], histogram: Mapping[str, float]
) -> Spread:
    entry = input_entry(column.name, column.type, counter.cleaning_of(column.name, column.type))
    return Spread({"name": column.name, **feature, "missing": {}}, entry, histogram)
