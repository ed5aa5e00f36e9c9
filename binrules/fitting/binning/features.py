"""One feature of a spec, from its column's counts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from binrules import progress
from binrules.data.counts.counter import Counter
from binrules.errors import DataError
from binrules.evidence.draft import FeatureDraft
from binrules.fitting.binning.applicants import bin_applicants
from binrules.fitting.binning.columns import (
    HOLDS_DATES,
    Column,
    ColumnBins,
    PendingBins,
    count_column,
    read_as,
    write_cuts,
)
from binrules.fitting.binning.missing_and_special import Placed, joined_table, place_outcomes
from binrules.fitting.binning.one_bin import why_one_bin
from binrules.fitting.binning.option_checks import check_options
from binrules.fitting.binning.options import (
    BinningError,
    BinReason,
    FeatureOptions,
    OptionsByFeature,
    as_cleaned,
    names_values,
)
from binrules.measures.stats import Floats
from binrules.rules import FeatureRules, lower
from binrules.spec import FORMAT, from_dict
from binrules.spec.cells import find_cell, write_pin, write_wording
from binrules.spec.cleaning import input_entry
from binrules.spec.paths import Path, path_name
from binrules.spec.trends import event_rates, shape_of


@dataclass(frozen=True)
class SecondLevel:
    """A second column, to be binned with these options within each bin of the `outer` feature."""

    outer: FeatureRules
    source: Column
    options: FeatureOptions


@dataclass
class FittedSplit:
    """The fitted bins of one column: a feature, or the second level of one of its bins.

    `document` is as the spec has it. `table` counts each regular bin with what joined it.
    """

    source: Column
    document: dict[str, Any]
    options: FeatureOptions
    column: ColumnBins
    placed: list[Placed]
    table: Floats
    inner: "dict[int, FittedSplit]" = field(default_factory=dict)
    second: SecondLevel | None = None

    def splits(self) -> "list[FittedSplit]":
        """Return this level, and then each second level."""
        return [self, *self.inner.values()]

    def outcome_counts(self, at: Path = ()) -> dict[Path, list[float]]:
        counts: dict[Path, list[float]] = {}
        for position, row in enumerate(self.table.tolist()):
            if inner := self.inner.get(position):
                counts |= inner.outcome_counts((*at, "bins", position, "split"))
            else:
                counts[(*at, "bins", position)] = row
        own = (each for each in self.placed if each.as_bin is None)
        return counts | {(*at, *each.path): each.weights.tolist() for each in own}

    def neutral_paths(self, at: Path = ()) -> list[str]:
        paths = [path_name((*at, *each.path)) for each in self.placed if each.is_neutral]
        for position, inner in self.inner.items():
            paths += inner.neutral_paths((*at, "bins", position, "split"))
        return paths

    def warnings(self) -> list[str]:
        found = list(self.column.limits.breaches(self.table)) if self.table.any() else []
        found += self.column.warnings
        for position, inner in self.inner.items():
            within = f"{inner.document['name']} within bin {position}"
            found += [f"{within}: {each}" for each in inner.warnings()]
        return found


@dataclass(frozen=True)
class _Counted:
    """A column whose rows are counted, with its options as they apply to the cleaned values."""

    source: Column
    options: FeatureOptions
    bins: PendingBins


def fit_features(
    sources: Mapping[str, Column],
    counter: Counter,
    options: Mapping[str, FeatureOptions],
    recipe: OptionsByFeature,
) -> list[FittedSplit]:
    """Bin these columns. Any second column is only read: `refine_features` bins it.

    Each stage is a pass over all columns. Threads gain nothing after the counting, where they would
    hand the GIL back and forth, and small work is faster while its code stays in cache.
    """

    def count(name: str) -> _Counted:
        with _naming(name):
            check_options(sources[name], counter, recipe, options[name])
            return _count(sources[name], counter, counter, _with_pinned_apart(options[name]))

    counted = list(progress.track(counter.each(count, list(sources)), "Counting", len(sources)))
    columns, features = [], []
    for each in progress.track(counted, "Binning", len(counted)):
        with _naming(each.source.name):
            columns.append(each.bins())
    for each, column in zip(counted, columns, strict=True):
        with _naming(each.source.name):
            features.append(fitted := _split_of(each, column, is_inner=False))
            if each.options.split_by is not None:
                fitted.second = _second_level(fitted, each.options.split_by, counter, recipe)
    return features


def _with_pinned_apart(options: FeatureOptions) -> FeatureOptions:
    """Give pinned missing or other values a bin of their own, unless they were given a place."""
    pinned = {each.bin for each in options.pins}
    apart = [key for key in ("missing", "other") if key in pinned]
    update: dict[str, str] = {key: "own" for key in apart if getattr(options, key) == "auto"}
    return options.model_copy(update=update) if update else options


def refine_features(features: Sequence[FittedSplit], counter: Counter) -> None:
    """Bin each second column within its feature's bins, wherever that tells rows apart."""
    waiting = {each.source.name: (each, each.second) for each in features if each.second}
    counter.expect_by_bin([(second.outer, second.source.name) for _, second in waiting.values()])

    def refine(name: str) -> None:
        fitted, second = waiting[name]
        with _naming(name):
            for position, rows in counter.by_bin(second.outer, second.source.name).items():
                counted = _count(second.source, rows, counter, second.options)
                inner = _split_of(counted, counted.bins(), is_inner=True)
                if sum(map(any, inner.outcome_counts().values())) > 1:
                    write_cuts([inner.column])
                    fitted.inner[position] = inner
                    fitted.document["bins"][position]["split"] = inner.document

    if waiting:
        list(counter.each(refine, list(waiting)))


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except BinningError as error:
        raise DataError(f"Can't bin {name!r}: {error}") from None


def finish_feature(fitted: FittedSplit, counter: Counter, overrides: dict[str, Any]) -> list[str]:
    """Add the description, the counts and the evidence to the feature, and return its warnings."""
    name, options = fitted.source.name, fitted.options
    feature, column = fitted.document, fitted.column
    feature["description"] = options.description or counter.description_of(name)
    if options.reason_code or options.reason_text:
        feature["reason"] = {"code": options.reason_code, "text": options.reason_text}
    _write_bin_reasons(feature, options.bin_reasons)
    for pin in options.pins:
        write_pin(feature, find_cell(feature, pin.bin, pin.value), pin.points)
    feature["pattern"] = options.pattern
    draft = FeatureDraft(feature)
    draft.record_options(overrides)
    if len(counter.classes) == 2 and len(fitted.table) > 1 and not fitted.inner:
        rates = event_rates(column.limits.rows(fitted.table).tolist())
        draft.record_trend("none" if column.limits.trend == "none" else shape_of(rates))
    if len(fitted.table) <= 1 and not fitted.inner:
        draft.record_one_bin(why_one_bin(column, fitted.placed))
    draft.hold_neutral(fitted.neutral_paths())
    coarsened = map(counter.approximation, [name, *filter(None, [options.split_by])])
    warnings = [*fitted.warnings(), *filter(None, coarsened)]
    draft.record_warnings(warnings)
    other = 0.0 if column.other is None else column.other.sum()
    counts = fitted.outcome_counts()
    draft.write_counts(counts, column.limits.row_weights, column.missing.sum(), other)
    return warnings


def _write_bin_reasons(feature: dict[str, Any], reasons: Sequence[BinReason]) -> None:
    given: dict[int, tuple[str | None, str | None]] = {}
    for reason in reasons:
        cell, wording = find_cell(feature, reason.bin, reason.value), (reason.code, reason.text)
        if given.setdefault(id(cell), wording) != wording:
            place = reason.bin if reason.value is None else reason.value
            raise DataError(
                f"The bin of {feature['name']!r} for {place!r} gets two reasons from bin_reasons. "
                "Keep the values apart with 'forced_cuts', 'groups' or 'special'."
            )
        write_wording(cell, *wording)


def _count(source: Column, counter: Counter, whole: Counter, options: FeatureOptions) -> _Counted:
    if names_values(options):
        options = as_cleaned(options, whole.cleaning_of(source.name, source.type))
    if not counter.applicants:
        return _Counted(source, options, count_column(source, counter, whole, options))
    column = bin_applicants(source, counter, counter.applicants, options)
    return _Counted(source, options, lambda: column)


def _split_of(counted: _Counted, column: ColumnBins, *, is_inner: bool) -> FittedSplit:
    """Place the outcomes that lie outside a column's regular bins, and start its document."""
    source, options = counted.source, counted.options
    document: dict[str, Any] = {
        "name": source.name,
        "kind": "numeric" if column.levels is None else "categorical",
        "bins": column.bins,
    }
    if column.special:
        document["special"] = [{"name": g.name, "values": g.values} for g, _ in column.special]
    placed = place_outcomes(column, options, is_inner=is_inner)
    write_placements(document, placed)
    return FittedSplit(source, document, options, column, placed, joined_table(column, placed))


def write_placements(document: dict[str, Any], placed: Sequence[Placed]) -> None:
    """Write into a feature which regular bin, if any, each other outcome joins."""
    for each in placed:
        key = str(each.path[0])
        policy = document[key][each.path[1]] if key == "special" else document.setdefault(key, {})
        policy.pop("as_bin", None)
        if each.as_bin is not None:
            policy["as_bin"] = each.as_bin


def _second_level(
    fitted: FittedSplit, second: str, counter: Counter, recipe: OptionsByFeature
) -> SecondLevel:
    """Read the second column, and settle the first one's bins to count it in."""
    most = fitted.options.split_max_bins
    options = recipe.for_feature(second, counter.cases)
    options = options.model_copy(update={"max_bins": most, "min_bins": 1})
    source = read_as(second, counter, options)
    if source is None:
        raise BinningError(f"{second!r} {HOLDS_DATES}")
    check_options(source, counter, recipe, options)
    write_cuts([fitted.column])
    first = fitted.source
    entry = input_entry(first.name, first.type, counter.cleaning_of(first.name, first.type))
    inputs, features = [entry] if entry else [], [fitted.document]
    outer = from_dict({"format": FORMAT, "name": "outer", "inputs": inputs, "features": features})
    return SecondLevel(lower(outer).features[0], source, options)
