"""Merging bins until they keep their order of risk and their size in every period."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from binrules.data.counts.counter import Counter
from binrules.data.counts.samples import Grouping, Sample
from binrules.errors import warn
from binrules.evidence.periods import FEWEST_ROWS, count_periods
from binrules.fitting.binning.columns import write_cuts
from binrules.fitting.binning.features import FittedSplit, write_placements
from binrules.fitting.binning.missing_and_special import Placed, joined_table, place_outcomes
from binrules.fitting.binning.options import NamedBin
from binrules.fitting.binning.repair import rate_distance
from binrules.measures.stability import Periods
from binrules.measures.stats import Floats
from binrules.rules import lower
from binrules.spec import FORMAT, from_dict
from binrules.spec.cleaning import input_entry
from binrules.spec.paths import Path, path_name

# A column in one bin is looked at in these quantiles, or in this many categories.
_TRIAL_SHARES = np.array([1 / 3, 2 / 3])
_TRIAL_CATEGORIES = 30


@dataclass(frozen=True)
class PeriodCounts:
    """Each feature's weights by period and class, of its regular bins and of each other outcome."""

    periods: Periods
    regular: Sequence[Floats]
    outside: Sequence[dict[Path, Floats]]

    def tables(self, features: Sequence[FittedSplit]) -> Iterator[Floats]:
        """Yield the weights by period, outcome and class, for features without a second level."""
        for fitted, regular, outside in zip(features, self.regular, self.outside, strict=True):
            own = (outside[each.path] for each in fitted.placed if each.as_bin is None)
            yield np.stack([*_joined(regular, outside, fitted.placed), *own], axis=1)


def make_stable(
    features: Sequence[FittedSplit], counter: Counter, rows: Sample, grouping: Grouping
) -> PeriodCounts:
    """Count all features by period at once, and bring each one's bins into line."""
    write_cuts(each.column for each in features)
    sources = [each.source for each in features]
    inputs = (input_entry(e.name, e.type, counter.cleaning_of(e.name, e.type)) for e in sources)
    document = {"inputs": list(filter(None, inputs)), "features": list(map(_apart, features))}
    card = lower(from_dict({"format": FORMAT, "name": "periods", **document}))
    periods, tables = count_periods(rows, card, grouping)
    if len(periods.names) < 2:
        warn(
            f"stable_by has nothing to compare: {grouping.by!r} doesn't part the training rows "
            f"into two periods, or into two segments of {FEWEST_ROWS} rows."
        )
    regular, outside = [], []
    for fitted, rules, table in zip(features, card.features, tables, strict=True):
        paths, weights = [each.path for each in rules.outcomes], table.swapaxes(0, 1)
        count = sum(each.is_bin for each in rules.outcomes)
        starts = list(range(len(fitted.column.bins)))
        if len(periods.names) > 1 and fitted.column.table.any():
            by_path = dict(zip(paths, weights / counter.row_weights, strict=True))
            starts = _Feature(fitted, periods, by_path).make_stable()
        regular.append(np.add.reduceat(weights[:count], starts) if starts else weights[:0])
        outside.append(dict(zip(paths[count:], weights[count:], strict=True)))
    return PeriodCounts(periods, regular, outside)


def _joined(
    regular: Iterable[Floats], outside: dict[Path, Floats], placed: Sequence[Placed]
) -> list[Floats]:
    """Count each regular bin with the outcomes that joined it."""
    joined = [each.copy() for each in regular]
    for each in placed:
        if each.as_bin is not None:
            joined[each.as_bin] += outside[each.path]
    return joined


def _apart(fitted: FittedSplit) -> dict[str, Any]:
    """Return the feature with every outcome apart, and with trial bins in place of a single one."""
    column, bins = fitted.column, fitted.column.bins
    partition = column.cutting.partition
    if len(bins) == 1 and column.levels is not None:
        first, rest = column.levels[:_TRIAL_CATEGORIES], column.levels[_TRIAL_CATEGORIES:]
        bins = [{"values": each} for each in (*([level] for level in first), rest) if each]
    elif len(bins) == 1 and partition.size > 1:
        below = partition.cumulative.sum(axis=0)
        edges = below.searchsorted(below[-1] * _TRIAL_SHARES).clip(1, partition.size - 1)
        bins = [*({"upto": cut} for cut in column.cutting.cuts_at(np.unique(edges).tolist())), {}]
    special = [{"name": group.name, "values": group.values} for group, _ in column.special]
    identity = {key: fitted.document[key] for key in ("name", "kind")}
    other: dict[str, Any] | None = None if column.levels is None else {}
    return identity | {"bins": bins, "special": special, "missing": {}, "other": other}


@dataclass(frozen=True)
class _Breach:
    """Bins that don't hold, and the boundaries whose removal may mend that, the best first."""

    bins: str
    what: str
    boundaries: Sequence[int]


class _Feature:
    """A fitted feature, with the effective rows of each outcome by period and class."""

    def __init__(self, fitted: FittedSplit, periods: Periods, rows: dict[Path, Floats]) -> None:
        self.fitted, self.periods = fitted, periods
        self.regular = [own for path, own in rows.items() if path[0] == "bins"]
        self.outside = {path: own for path, own in rows.items() if path[0] != "bins"}
        self.whole = np.sum([*rows.values()], axis=0)
        self.warnings: list[str] = []

    def make_stable(self) -> list[int]:
        """Merge the bins that don't hold, and return the first counted bin of each that is left."""
        fitted, cause = self.fitted, None
        starts = list(range(len(fitted.column.bins)))
        if len(fitted.column.bins) == 1:
            cause = self.periods.cancelled_effect(np.stack(self.regular, axis=1))
            self.regular = [np.sum(self.regular, axis=0)]
        own = [self.outside[each.path] for each in fitted.placed if each.as_bin is None]
        # Selection drops an unstable feature, and merging would hide the reason.
        if not self.periods.unstable_effect(np.stack([*self._joined(), *own], axis=1)):
            self._place_outcomes()
            while merge := next(self._merges(), None):
                self._merge(*merge)
                del starts[merge[0] + 1]
                cause = f"its last two bins were merged, as {merge[2].what}"
            self.warnings += [f"{each.bins}: {each.what}" for each in self._breaches()]
        unmet = (f"stable_by is not met by {each}" for each in self.warnings)
        warnings = [*fitted.column.warnings, *unmet]
        fitted.column = replace(fitted.column, warnings=warnings, one_bin=cause)
        return starts

    def _joined(self) -> list[Floats]:
        return _joined(self.regular, self.outside, self.fitted.placed)

    def _breaches(self) -> Iterator[_Breach]:
        """Describe the regular bins that don't hold: the small ones, then the reversed ones."""
        joined = self._joined()
        totals = [each.sum(axis=0).tolist() for each in joined]
        # A period in which the column is mostly missing leaves fewer rows for all regular bins.
        among = np.sum(self.regular, axis=(0, 2))
        short = [(found, at) for at, e in enumerate(joined) if (found := self._shortage(e, among))]
        for (_, where), at in sorted(short):
            sides = [side for side in (at - 1, at + 1) if 0 <= side < len(joined)]
            gaps = {e: rate_distance(totals[at], totals[e]) for e in sides if any(totals[e])}
            boundaries = [min(at, side) for side in sorted(gaps, key=gaps.__getitem__)]
            yield _Breach(f"bin {at}", f"a bin is below the minimum size {where}", boundaries)
        reversals = (self.periods.reversal(*pair) for pair in pairwise(joined))
        reversed_at = [(found, at) for at, found in enumerate(reversals) if found]
        for (_, where), at in sorted(reversed_at, reverse=True):
            yield _Breach(f"bins {at} and {at + 1}", f"the order of risk flips {where}", [at])

    def _shortage(self, own: Floats, among: Floats) -> tuple[float, str] | None:
        """Hold a bin to the share that the minimums come to or, if it is thinner, to its own."""
        limits = self.fitted.column.limits
        share = max(limits.least_rows, limits.ample_rows) / limits.totals.sum()
        least = min(share * self.whole.sum(), own.sum(), among.sum())
        return self.periods.shortage(own.sum(axis=1), among, least / (among.sum() or 1))

    def _merges(self) -> Iterator[tuple[int, int, _Breach]]:
        """Give each boundary that should go and may, with its edge in the partition."""
        fitted, cutting = self.fitted, self.fitted.column.cutting
        special = (group.placement for group, _ in fitted.column.special)
        placements = (fitted.options.missing, fitted.options.other, *special)
        named = [(each.as_bin or 0) + 1 for each in placements if isinstance(each, NamedBin)]
        if fitted.second or len(self.regular) <= max([fitted.options.min_bins, *named]):
            return
        for breach in self._breaches():
            inner, cuts = cutting.partition.edges[1:-1], cutting.cuts()
            edges = dict(zip(cutting.cuts_at(inner), inner, strict=True))
            for at in breach.boundaries:
                if cuts[at] not in cutting.given:
                    yield at, edges[cuts[at]], breach

    def _merge(self, at: int, edge: int, breach: _Breach) -> None:
        """Merge the bin at this position with the next."""
        fitted, column = self.fitted, self.fitted.column
        column.cutting.partition.merge(edge, f"stable_by: {breach.what}")
        left, right = column.bins[at : at + 2]
        if column.levels is not None:
            values = [*left["values"], *right["values"]]
            is_sorted = all(each["values"] == sorted(each["values"]) for each in (left, right))
            right["values"] = sorted(values) if is_sorted else values
        del column.bins[at]
        self.regular[at : at + 2] = [self.regular[at] + self.regular[at + 1]]
        table = np.delete(column.table, at, axis=0)
        table[at] += column.table[at]
        fitted.column = replace(column, table=table)
        self._place_outcomes()

    def _place_outcomes(self) -> None:
        fitted, self.warnings = self.fitted, []
        placed = place_outcomes(fitted.column, fitted.options, is_inner=False)
        fitted.placed = list(map(self._stable_place, placed))
        fitted.table = joined_table(fitted.column, fitted.placed)
        write_placements(fitted.document, fitted.placed)

    def _stable_place(self, placed: Placed) -> Placed:
        """Make an outcome neutral if its risk flips, or join it to a bin if it runs short."""
        own = self.outside[placed.path]
        if placed.as_bin is not None or placed.is_neutral or not placed.weights.any():
            return placed
        if found := self.periods.reversal(own, self.whole - own):
            what, mended = f"the order of risk flips {found[1]}", replace(placed, is_neutral=True)
        elif found := self._shortage(own, self.whole.sum(axis=1)):
            what = f"a bin is below the minimum size {found[1]}"
            bins = {at: e for at, e in enumerate(self.fitted.column.table.tolist()) if any(e)}
            similar = min(bins, key=lambda at: rate_distance(placed.weights.tolist(), bins[at]))
            mended = replace(placed, as_bin=similar, reason=f"stable_by: {what}")
        else:
            return placed
        if self._may_move(placed.path):
            return mended
        self.warnings.append(f"{path_name(placed.path)}: {what}")
        return placed

    def _may_move(self, path: Path) -> bool:
        """Tell whether the recipe left this outcome's place to the fit."""
        options, position = self.fitted.options, path[-1]
        if self.fitted.second:
            return False
        if not isinstance(position, int):
            return bool(getattr(options, position) == "auto")
        was_found = options.finds_codes and "special_to" not in options.model_fields_set
        return was_found or self.fitted.column.special[position][0].placement == "auto"
