"""Refusing options that can't apply, which would otherwise be ignored in silence."""

from collections.abc import Iterator, Sequence

from binrules.data.counts.counter import Category, Counter
from binrules.errors import hint, listing, warn
from binrules.fitting.binning.columns import Column, ColumnBins
from binrules.fitting.binning.options import (
    BinningError,
    BinOptions,
    FeatureOptions,
    OptionsByFeature,
)
from binrules.spec.consistency import value_type

_TWO_CLASS_METHODS = ("optimal", "ks")


def check_options(
    column: Column, counter: Counter, recipe: OptionsByFeature, options: FeatureOptions
) -> None:
    """Refuse options that contradict each other, the target or the column."""
    if options.min_bins > options.max_bins:
        raise BinningError(f"min_bins = {options.min_bins} is above max_bins = {options.max_bins}.")
    if options.split_by == column.name:
        raise BinningError("split_by must name another column.")
    if isinstance(options.special_to, dict):
        names = options.special if isinstance(options.special, dict) else {}
        for group in options.special_to.keys() - set(names):
            raise BinningError(
                f"special_to names no special group: {group!r}. {hint(group, names)}"
            )
    if len(counter.classes) > 2:
        _check_multiclass(options, counter.classes)
    if own := recipe.overrides.get(column.name):
        _check_values(own, options.kind, column.type)


def _check_multiclass(options: FeatureOptions, classes: Sequence[Category]) -> None:
    cause = (
        f"needs two classes, but the target has {listing(classes)}. "
        "To make two, list the bad labels with --event and the good with --non-event."
    )
    if options.method in _TWO_CLASS_METHODS:
        raise BinningError(f"the method {options.method} {cause} Or use chimerge, tree or mdlp.")
    if options.trend not in ("auto", "none"):
        raise BinningError(f"a trend {cause}")
    if "riskiest" in (options.missing, options.other, options.special_to):
        raise BinningError(f"'riskiest' {cause}")


def warn_of_unused_values(shared: BinOptions, fitted: Sequence[tuple[Column, ColumnBins]]) -> None:
    """Warn of values that the options for all features name, but that reach no feature.

    Such options reach only the columns of their type, which may be none.
    """
    listing_codes = (bins for _, bins in fitted if bins.limits.options.special != "auto")
    special = [pair for bins in listing_codes for pair in bins.special]
    held = {code for group, weights in special if weights.any() for code in group.values}
    if absent := [code for group, _ in special for code in group.values if code not in held]:
        warn(f"special lists {listing(list(dict.fromkeys(absent)))}, which no row holds.")
    types = {column.type for column, _ in fitted}
    for option, value in _listed(shared):
        if value_type(value) not in types:
            warn(f"{option} lists {value!r}, but no feature holds {value_type(value)} values.")


def _listed(options: BinOptions) -> Iterator[tuple[str, Category]]:
    """Yield each value of a column that the options name, with its option."""
    for option in ("special", "cuts", "forced_cuts", "groups", "order"):
        items = getattr(options, option, None) or ()
        if items == "auto":
            continue
        for item in items.values() if isinstance(items, dict) else items:
            yield from ((option, each) for each in (item if isinstance(item, tuple) else [item]))


def _check_values(own: FeatureOptions, kind: str | None, expected: str) -> None:
    """Refuse a feature's own codes and cuts if they don't suit its column."""
    for option, value in _listed(own):
        if value_type(value) != expected:
            raise BinningError(
                f"{option} lists {value!r}, which is {value_type(value)}, "
                f"but the column holds {expected} values."
            )
    has_levels = bool(own.groups or own.order)
    if own.cuts and (kind == "categorical" or has_levels):
        raise BinningError("cuts are for numeric features. Give groups instead.")
    if has_levels and kind == "numeric":
        raise BinningError("groups and order are for categorical features. Give cuts instead.")
