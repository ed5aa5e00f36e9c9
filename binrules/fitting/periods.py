"""Settling which periods `stable_by` means, and counting bins on the holdout."""

from dataclasses import replace
from typing import get_args

import numpy as np

from binrules.data.columns.dates import Period, group_days
from binrules.data.counts.counter import Need
from binrules.data.counts.samples import Grouping, Sample, Source
from binrules.errors import DataError, warn
from binrules.evidence.periods import PERIOD_FORMULAS, grouping_of, with_holdout
from binrules.fitting.binning.screening import holds_dates
from binrules.fitting.bins import needs_of, period_formulas
from binrules.fitting.formulas import columns_read, settle_formulas
from binrules.fitting.recipe import Recipe
from binrules.fitting.segments import with_each_segment
from binrules.rules import Derived
from binrules.spec import Spec

_MOST_PERIODS = 12


def settle_periods(recipe: Recipe, training: Sample) -> Recipe:
    """Return the recipe with the length of its periods, and refuse what can't be compared."""
    by, period = recipe.stable_by, recipe.stable_period
    if by is None:
        if period:
            raise DataError("stable_period needs stable_by, the column that holds the dates.")
        return recipe
    if by in recipe.derived:
        training = training.with_derived(_worked_out(period_formulas(recipe), recipe, training))
    if by in (recipe.target, recipe.weight):
        raise DataError(f"stable_by takes dates or segments, and {by!r} is the target or weight.")
    if len(training.classes) != 2:
        raise DataError("stable_by needs a target of goods and bads, and this has more classes.")
    if period or holds_dates(training.counter({by: Need()}, recipe.seed), by):
        days, rows = training.days(by)
        if undated := int(rows[np.isnat(days)].sum()):
            warn(f"{undated:,} rows have no date in {by!r}. They are fitted, but are in no period.")
        counts = {each: len(group_days(days, each).levels) for each in get_args(Period)[::-1]}
        few = [each for each in counts if counts[each] <= _MOST_PERIODS]
        period = period or max(few, key=counts.__getitem__, default="year")
    return recipe.model_copy(update={"stable_period": period})


def recorded_grouping(spec: Spec, source: Source, rows: Sample) -> Grouping | None:
    """Return the periods that the spec was fitted with, unless the data lacks their columns."""
    options = spec.fit_options
    if (grouping := grouping_of(options)) is None:
        return None
    formulas = options.get(PERIOD_FORMULAS, {})
    for name in columns_read(formulas, {}) if formulas else [grouping.by]:
        if not source.find_if_present(name):
            warn(f"The data has no column {name!r}, so the rates by period were removed.")
            return None
    return replace(grouping, derived=_worked_out(formulas, Recipe(), rows) if formulas else ())


def with_all_holdouts(bins: Spec, training: Sample, holdout: Sample | None) -> Spec:
    """Return a spec that has no points to measure, with its counts on any holdout."""
    if holdout and bins.segments:
        return with_each_segment(
            bins, training, holdout, lambda own, e: with_all_holdouts(own, e.training, e.holdout)
        ).close()
    return with_holdout(bins, holdout) if holdout else bins


def _worked_out(formulas: dict[str, str], recipe: Recipe, rows: Sample) -> tuple[Derived, ...]:
    alone = recipe.model_copy(update={"derived": formulas, "policy": (), "segments": ()})
    counter = rows.counter(needs_of(columns_read(formulas, {}), alone), alone.seed)
    _, settled = settle_formulas(alone, [], counter)
    return tuple(settled.derived)
