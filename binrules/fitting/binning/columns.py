"""The regular bins of one column, and the counts of whatever falls outside them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np

from binrules.data.counts.counter import Category, CategoryCounts, Counter
from binrules.data.counts.distributions import Distribution
from binrules.errors import hint, listing
from binrules.evidence.privacy import listable
from binrules.fitting.binning.categories import line_up, looks_like_noise, weights_of
from binrules.fitting.binning.constraints import Constraints
from binrules.fitting.binning.cuts import Cutting, cuts_among, cuts_of, given_cuts, search_for_cuts
from binrules.fitting.binning.options import BinningError, FeatureOptions, Placement
from binrules.fitting.binning.special_codes import likely_codes
from binrules.measures.stats import Floats
from binrules.rules import ValueType
from binrules.spec.consistency import value_type
from binrules.spec.fields import plain_number

HOLDS_DATES = "holds dates. Derive a number from them, such as an age in days."


@dataclass(frozen=True)
class SpecialGroup:
    name: str | None
    values: list[Category]
    placement: Placement
    is_by_default: bool = False  # Its place was not given.


@dataclass(frozen=True)
class ColumnBins:
    """The regular bins of a column, with the counts of its special, missing and other values.

    `bins` are as the spec has them, after `write_cuts`.

    `levels` and `other` are None for a numeric column.
    """

    bins: list[dict[str, Any]]
    table: Floats
    special: list[tuple[SpecialGroup, Floats]]
    missing: Floats
    cutting: Cutting
    limits: Constraints
    levels: list[Category] | None = None
    other: Floats | None = None
    warnings: Sequence[str] = ()
    one_bin: str | None = None  # Why there is one bin, where the periods explain it.

    @cached_property
    def filled_bins(self) -> dict[int, list[float]]:
        """The effective rows of each bin that has any, by its position."""
        return {at: e for at, e in enumerate(self.limits.rows(self.table).tolist()) if any(e)}


# What is left of fitting a column's bins once its rows are counted. It is called once.
PendingBins = Callable[[], ColumnBins]


@dataclass(frozen=True)
class Column:
    """How a column is read, and whether its values are categories."""

    name: str
    type: ValueType
    is_categorical: bool


@dataclass(frozen=True)
class Proposal:
    """The cuts that alone may be chosen, with the row of categories or the codes behind them."""

    cuts: Sequence[float]
    levels: Sequence[Category]
    codes: Sequence[float]


def read_as(name: str, counter: Counter, options: FeatureOptions) -> Column | None:
    """Decide how a column is read. Return None for dates, which have no bins."""
    if options.kind == "numeric":
        return Column(name, "number", False)
    is_declared = bool(options.kind or options.order) or counter.is_categorical(name)
    found = counter.type_of(name, is_declared)
    if found == "date":
        return None
    is_grouped = bool(of_type(options.groups or (), found))
    return Column(name, found, is_declared or is_grouped or found != "number")


def bin_column(
    column: Column, counter: Counter, options: FeatureOptions, proposal: Proposal | None = None
) -> ColumnBins:
    """Fit a column's regular bins to the rows of `counter`."""
    return count_column(column, counter, counter, options, proposal)()


def count_column(
    column: Column,
    counter: Counter,
    whole: Counter,
    options: FeatureOptions,
    proposal: Proposal | None = None,
) -> PendingBins:
    """Do the part of `bin_column` that needs the rows, and return the rest.

    The minimums are measured against `whole`, which has more rows when this is a second level.
    """
    groups = _special_groups(options, column.type)
    if column.is_categorical:
        limits = _limits_of(options, whole)
        least_rows = 0 if column.type == "boolean" else options.min_category_rows
        counts = counter.categories(column.name, column.type)
        listed = proposal.levels if proposal else listable(column.name, counts, whole, least_rows)
        found = _bin_categories(counts, column.type, limits, options, groups, listed, proposal)
        if found.bins or groups or column.type == "text":
            return lambda: found
        # With no value listed, a spec would read the column as text. One open bin means the same.
        one_bin = options.model_copy(update={"cuts": (), "forced_cuts": ()})
        values = counter.distribution(column.name)
        return _count_numbers(values, limits, one_bin, groups, None, found.warnings)
    values = counter.distribution(column.name)
    limits = _limits_of(options, whole)  # Only now, so that no thread waits for the effective rows.
    if not options.finds_codes:
        return _count_numbers(values, limits, options, groups, proposal)
    if (codes := proposal.codes if proposal else whole.found_codes.get(column.name)) is None:
        codes = likely_codes(values if counter is whole else whole.distribution(column.name))
    groups = [_found_group(code, options) for code in codes]
    warnings = []
    if codes and options.special_to == "missing":
        shown = listing(list(map(plain_number, codes)))
        warnings.append(f"special_to = 'missing' is not met: list {shown} under special")
    return _count_numbers(values, limits, options, groups, proposal, warnings)


def _limits_of(options: FeatureOptions, whole: Counter) -> Constraints:
    return Constraints(options, whole.totals, whole.row_weights, whole.dispersion)


def write_cuts(columns: Iterable[ColumnBins]) -> None:
    """Write the round cuts of the numeric columns into their bins."""
    numeric = [each for each in columns if each.levels is None]
    for column, cuts in zip(numeric, cuts_of([each.cutting for each in numeric]), strict=True):
        for cell, cut in zip(column.bins[:-1], cuts, strict=True):
            cell["upto"] = cut


def of_type(items: Sequence[Any], column_type: str) -> list[Any]:
    """Keep the values, or groups of them, that a column of this type can hold.

    An option for all features reaches only the columns that it suits.
    """
    return [
        item
        for item in items
        if value_type(item[0] if isinstance(item, tuple) else item) == column_type
    ]


def _special_groups(options: FeatureOptions, column_type: str) -> list[SpecialGroup]:
    is_by_default = "special_to" not in options.model_fields_set
    groups = [
        SpecialGroup(name, of_type(codes, column_type), placement, is_by_default)
        for name, codes, placement in options.special_groups()
        if placement != "missing"  # Those were missing before any row was counted.
    ]
    return [group for group in groups if group.values]


def _found_group(code: float, options: FeatureOptions) -> SpecialGroup:
    """Give a code that was found a bin of its own, unless `special_to` names another place."""
    asked = options.special_to
    if "special_to" in options.model_fields_set and asked != "missing":
        return SpecialGroup(None, [code], "own" if isinstance(asked, dict) else asked)
    return SpecialGroup(None, [code], "own", is_by_default=True)


def _count_numbers(
    values: Distribution,
    limits: Constraints,
    options: FeatureOptions,
    groups: list[SpecialGroup],
    proposal: Proposal | None,
    warnings: Sequence[str] = (),
) -> PendingBins:
    special = [
        (group, reduce(np.add, map(values.counts_of, map(float, group.values)))) for group in groups
    ]
    if groups:
        values = values.without([float(code) for group in groups for code in group.values])
    forced = sorted(of_type(options.forced_cuts, "number"))
    missing = values.missing

    def bins_of(cutting: Cutting) -> ColumnBins:
        table = cutting.counts()
        bins: list[dict[str, Any]] = [{} for _ in range(len(table))]
        return ColumnBins(bins, table, special, missing, cutting, limits, warnings=warnings)

    if options.cuts is not None:
        return partial(bins_of, given_cuts(values, limits, sorted({*options.cuts, *forced})))
    if proposal:
        return partial(bins_of, cuts_among(values, limits, forced, proposal.cuts))
    search = search_for_cuts(values, limits, forced, is_numeric=True)
    return lambda: bins_of(search())


def _bin_categories(
    counts: CategoryCounts,
    column_type: str,
    limits: Constraints,
    options: FeatureOptions,
    special_groups: list[SpecialGroup],
    listed: Sequence[Category],
    proposal: Proposal | None,
) -> ColumnBins:
    """Group categories by putting them in a row and cutting it like numbers.

    The k-th category stands at the number k, so a cut says how many lie to its left.
    """
    special = [(each, weights_of(counts, each.values)[0].sum(axis=0)) for each in special_groups]
    codes = {code for group in special_groups for code in group.values}
    groups = of_type(options.groups or (), column_type)
    order = [level for group in groups for level in group] or options.order
    if groups and (twice := [level for level in order if level in codes]):
        raise BinningError(f"{twice[0]!r} is both in a group and a special code.")
    is_ordered = bool(order) or counts.is_ordered
    is_in_line = is_ordered or proposal is not None
    lineup = line_up(counts, order or listed, codes, limits.row_weights, is_ordered=is_in_line)
    levels = [bool(each) for each in lineup.levels] if column_type == "boolean" else lineup.levels
    values = lineup.distribution(counts.missing, limits.row_weights)
    if limits.trend != "none" and not is_ordered:
        limits.trend = "ascending"

    if groups:
        limits.trend = "none"
        cutting = given_cuts(
            values, limits, np.cumsum([len(each) for each in groups])[:-1].tolist()
        )
    elif not is_ordered and _stays_one_bin(options, limits.rows(lineup.table)):
        cutting = given_cuts(values, limits, ())
    else:
        forced = _forced_positions(options, levels, column_type) if is_ordered else []
        if proposal:
            cutting = cuts_among(values, limits, forced, proposal.cuts)
        else:
            cutting = search_for_cuts(values, limits, forced, is_numeric=False)()
    cutting = replace(cutting, highs=cutting.lows + 1)  # A position has no rounder neighbour.
    cuts = cutting.cuts()
    members = [levels[low:high] for low, high in pairwise([0, *map(int, cuts), len(levels)])]
    bins = [{"values": each if is_ordered else sorted(each)} for each in members if each]
    table = values.counts(np.array(cuts, np.float64))[: len(bins)]
    warnings = []
    if not order and lineup.other.sum() > table.sum():
        warnings.append(
            "most rows are in rare categories, or ones that may name people, which are pooled "
            "and not listed; set min_category_rows to list them"
        )
    if not is_ordered and of_type(options.forced_cuts, column_type):
        warnings.append("forced_cuts is not met: the categories have no order, so give them one")
    if not order and options.cuts and column_type == "number":
        warnings.append("cuts is not met: the numbers are categories, so give groups")
    unseen = [levels[at] for at in np.flatnonzero(~lineup.table.any(axis=1)).tolist()]
    if order and unseen and lineup.other.any():
        warnings.append(
            f"no row holds {listing(unseen)}, while some count as other; check the spelling"
        )
    return ColumnBins(
        bins, table, special, counts.missing, cutting, limits, [*levels], lineup.other, warnings
    )


def _stays_one_bin(options: FeatureOptions, rows: Floats) -> bool:
    pays_for_bins = (
        options.method == "optimal" and not options.maximises_iv and options.bin_cost > 0
    )
    return pays_for_bins and options.min_bins == 1 and looks_like_noise(rows)


def _forced_positions(
    options: FeatureOptions, levels: Sequence[Any], column_type: str
) -> list[float]:
    forced = of_type(options.forced_cuts, column_type)
    for level in forced:
        if level not in levels[:-1]:
            raise BinningError(f"forced_cuts can't cut after {level!r}. {hint(level, levels[:-1])}")
    return sorted(levels.index(level) + 1.0 for level in forced)
