"""Binning the columns that a recipe asks for, and gathering them into a spec."""

from collections.abc import Sequence
from typing import Any

from binrules import progress
from binrules.collector import collecting_seldom
from binrules.data.counts.counter import Counter, Need
from binrules.data.counts.samples import Sample
from binrules.errors import Concern, DataError, listing, warn
from binrules.evidence.draft import Draft
from binrules.evidence.periods import (
    PERIOD_FORMULAS,
    grouping_of,
    warn_of_unstable_effects,
    with_periods,
    write_periods,
)
from binrules.fitting.binning.columns import HOLDS_DATES, read_as, write_cuts
from binrules.fitting.binning.features import (
    FittedSplit,
    finish_feature,
    fit_features,
    refine_features,
)
from binrules.fitting.binning.option_checks import warn_of_unused_values
from binrules.fitting.binning.options import BinOptions, FeatureOptions
from binrules.fitting.binning.shared_counts import keep_shared_apart
from binrules.fitting.binning.stable_bins import make_stable
from binrules.fitting.formulas import SettledFormulas
from binrules.fitting.loss_target import warn_of_turns
from binrules.fitting.recipe import Recipe
from binrules.spec import FORMAT, Spec, limits, to_dict
from binrules.spec.cleaning import input_entry
from binrules.spec.evidence import Dropped
from binrules.spec.formulas import Formulas
from binrules.spec.segments import OWN_KEYS

# These have places of their own in a spec.
_STORED_ELSEWHERE = {
    "target",
    "target_kind",
    "event",
    "non_event",
    "weight",
    "where",
    "rejects",
    "name",
    "description",
    "overrides",
    "gates",
    "documentation",
    "derived",
    "policy",
    "segments",
}
_STORED_WITH_FEATURE = {
    "description",
    "reason_code",
    "reason_text",
    "bin_reasons",
    "pins",
    "pattern",
}


def columns_to_fit(names: Sequence[str], recipe: Recipe) -> list[str]:
    """Choose the columns to bin, and refuse a recipe that gives one of them two roles."""
    roles = {"target": recipe.target, "weight": recipe.weight, "date_column": recipe.date_column}
    roles["stable_by"] = recipe.stable_by
    for role, name in roles.items():
        if name in (*(recipe.features or ()), *recipe.force):
            raise DataError(f"{name!r} is the {role}, so it can't also be a feature.")
    for name, own in recipe.overrides.items():
        if own.split_by is not None and own.split_by == recipe.target:
            raise DataError(f"{name!r} can't be split by the target.")
    if isinstance(recipe.special, dict) and (columns := sorted(recipe.special.keys() & set(names))):
        raise DataError(
            f"special names groups of codes, but {columns[0]!r} is a column. Put one feature's "
            "codes under overrides.<feature>, or rename the group."
        )
    if both := [name for name in recipe.force if name in recipe.exclude]:
        raise DataError(f"{listing(both)} can't be both forced and excluded.")
    wanted = names if recipe.features is None else dict.fromkeys((*recipe.features, *recipe.force))
    left_out = {*recipe.exclude, *roles.values(), ""}  # A column with no name is an index.
    chosen = [name for name in wanted if name not in left_out]
    if len(chosen) > limits.FEATURES:
        raise DataError(f"There are {len(chosen):,} columns, and the limit is {limits.FEATURES:,}.")
    return chosen


def named_by_user(recipe: Recipe) -> set[str]:
    """Return the columns that are fitted even if they look unfit."""
    return {*(recipe.features or ()), *recipe.force, *recipe.categorical, *recipe.overrides}


def counter_for(rows: Sample, names: Sequence[str], recipe: Recipe) -> Counter:
    """Return a counter of these columns, which takes the weights as the recipe says."""
    counter = rows.counter(needs_of(names, recipe), recipe.seed)
    if recipe.weights_are_counts:
        counter.take_weights_as_counts()
    return counter


def needs_of(names: Sequence[str], recipe: Recipe) -> dict[str, Need]:
    """Say what must be counted of these columns and of those that split them.

    A database can then count them all at once.
    """
    shared, named = _need(recipe.for_feature(None)), named_by_user(recipe)
    seconds = (recipe.overrides[name].split_by for name in names if name in recipe.overrides)
    return {
        name: _need(recipe.for_feature(name)) if name in named else shared
        for name in (*names, *filter(None, seconds))
    }


def _need(options: FeatureOptions) -> Need:
    special = [codes for _, codes, _ in options.special_groups()]
    listed = [*special, *(options.groups or ()), *options.order, *(options.cuts or ())]
    marks = [v for each in listed for v in (each if isinstance(each, tuple) else [each])]
    kind = options.kind or ("categorical" if options.order else None)
    return Need(kind, [*marks, *options.forced_cuts])


@collecting_seldom()
def bin_columns(
    counter: Counter,
    names: Sequence[str],
    recipe: Recipe,
    formulas: SettledFormulas,
    rows: Sample,
    dropped: Sequence[Dropped] = (),
    kept: Sequence[dict[str, Any]] = (),
) -> tuple[Spec, list[FittedSplit]]:
    """Bin these columns, after any `kept` features.

    Return the spec, and what its audit trail is built from.
    """
    shared, named = recipe.for_feature(None, counter.cases), named_by_user(recipe)

    options = dict.fromkeys(names, shared)
    options |= {name: recipe.for_feature(name, counter.cases) for name in names if name in named}

    reads = counter.each(lambda name: read_as(name, counter, options[name]), names)
    columns = dict(zip(names, progress.track(reads, "Reading columns", len(names)), strict=True))

    dates, counter.found_codes = formulas.dates, formulas.found_codes
    if counter.applicants:
        counter.applicants.found_codes = formulas.found_codes

    usable = {name: each for name, each in columns.items() if each and name not in dates}
    for name in (name for name in names if name not in usable):
        if name in named:
            raise DataError(f"{name!r} {HOLDS_DATES}")
        dropped = [*dropped, Dropped(name=name, reason="a date")]
    fitted = fit_features(usable, counter, options, recipe)
    if not (fitted or kept):
        causes = "".join(f" {each.name!r}: {each.reason}." for each in dropped[:5])
        raise DataError(f"No column is left to fit.{causes} Name the columns to use as features.")

    grouping = grouping_of(vars(recipe))
    by_period = make_stable(fitted, counter, rows, grouping) if grouping and fitted else None
    keep_shared_apart(fitted)
    refine_features(fitted, counter)
    write_cuts(each.column for each in fitted)
    given = recipe.given()
    for each in fitted:
        own = given.get("overrides", {}).get(each.source.name, {})
        stored = {key: own[key] for key in own if key not in _STORED_WITH_FEATURE}
        for warning in finish_feature(each, counter, stored):
            warn(f"{each.source.name!r}: {warning}.", Concern.BINS, each.source.name)
    warn_of_turns(fitted, counter)
    warn_of_unused_values(shared, [(each.source, each.column) for each in fitted])
    sources = {split.source.name: split.source for each in fitted for split in each.splits()}
    cleanings = {name: counter.cleaning_of(name, each.type) for name, each in sources.items()}
    inputs = (input_entry(name, sources[name].type, each) for name, each in cleanings.items())
    document = {
        "format": FORMAT,
        "name": recipe.name,
        "description": recipe.description,
        **formulas.with_inputs(list(filter(None, inputs))),
        "features": [*kept, *(each.document for each in fitted)],
        "gates": recipe.gates,
        "documentation": recipe.documentation,
    }
    draft = Draft(document)
    draft.drop_unread()
    if kept:
        cleanings = draft.close().cleanings()
    draft.record_training(counter, recipe.target or "target", recipe.weight, cleanings)
    draft.record_options(options_used(recipe, counter))
    draft.record_dropped(dropped)
    if grouping is None:
        return draft.close(), fitted
    if by_period and not kept and not any(each.inner for each in fitted):
        write_periods(draft, grouping, by_period.periods, by_period.tables(fitted))
        spec = draft.close()
    else:  # Kept bins and second levels are yet to be counted by period.
        spec = with_periods(draft.close(), rows, grouping)
    warn_of_unstable_effects(spec)
    return spec, fitted


def gather_segments(
    cards: Sequence[Spec], counter: Counter, recipe: Recipe, formulas: SettledFormulas
) -> Spec:
    """Return one spec of each segment's bins. The `counter` has the rows of all."""
    documents = list(map(to_dict, cards))
    draft = Draft(
        {
            "format": FORMAT,
            "name": recipe.name,
            "description": recipe.description,
            **formulas.with_inputs([each for own in documents for each in own.get("inputs", ())]),
            "segments": [
                segment.identity() | {key: own.get(key) for key in OWN_KEYS}
                for segment, own in zip(recipe.segments, documents, strict=True)
            ],
            "gates": recipe.gates,
            "documentation": recipe.documentation,
        }
    )
    draft.drop_unread()
    draft.record_training(counter, recipe.target or "target", recipe.weight, {})
    draft.record_options(options_used(recipe, counter))
    return draft.close()


def options_used(recipe: Recipe, counter: Counter) -> dict[str, Any]:
    """Choose the options to record: whatever was changed, and every limit on the bins.

    The limits are recorded even at their defaults, since defaults may change.
    """
    shared, given = recipe.for_feature(None, counter.cases), recipe.given()
    options, for_bins = {}, BinOptions.model_fields
    for key, field in Recipe.model_fields.items():
        value = getattr(shared if key in for_bins else recipe, key)
        if key in for_bins and isinstance(value, str | int | float):
            options[key] = value
        elif key in given and key not in _STORED_ELSEWHERE and value != field.default:
            options[key] = given[key]
    if "special_to" not in given:  # Once given, "own" holds even for a code that is lucky.
        del options["special_to"]
    return options | {PERIOD_FORMULAS: period_formulas(recipe) or None}


def period_formulas(recipe: Recipe) -> dict[str, str]:
    """Return the formulas behind `stable_by`, if it is a derived name."""
    forms = Formulas.of_derived(recipe.derived)
    behind = forms.names_behind(filter(None, [recipe.stable_by]))
    return {name: text for name, text in recipe.derived.items() if name in behind}
