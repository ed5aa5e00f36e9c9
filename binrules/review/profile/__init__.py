"""`profile`: a first look at every column, as a fit would see it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from binrules.data.counts.labelling import Labelling
from binrules.data.counts.samples import Grouping, Sample, Source
from binrules.data.open import as_given, open_source
from binrules.data.population import conditions_of, narrowed, size_of
from binrules.data.readers.data_file import DataFile
from binrules.errors import (
    BinrulesError,
    Concern,
    DataError,
    HeldWarning,
    counted,
    holding_warnings,
    plural,
)
from binrules.evidence.binning import Binning, binnings
from binrules.evidence.privacy import listable_labels
from binrules.files import PathLike, is_path, write_text
from binrules.fitting.bins import bin_columns, columns_to_fit, counter_for
from binrules.fitting.fit import find_column, is_array, with_sources
from binrules.fitting.formulas import SettledFormulas
from binrules.fitting.loss_target import with_loss_target
from binrules.fitting.population import settle_population
from binrules.fitting.recipe import Recipe, build_recipe, cleanings_asked_by, with_file_options
from binrules.fitting.scorecard.leaks import sign_in_gaps, sign_of_leak
from binrules.fitting.scorecard.selection import least_iv, weakness
from binrules.fitting.warnings import give_warnings
from binrules.public import public
from binrules.render.grid import Grid
from binrules.render.result import Result, Tables
from binrules.render.saving import write_page
from binrules.review.profile import tables
from binrules.review.profile.columns import ColumnFacts, Describer
from binrules.review.profile.document import profile_page
from binrules.review.profile.findings import ColumnProfile, Findings, Outcomes
from binrules.review.profile.periods import (
    Period,
    Stability,
    count_periods,
    first_day,
    first_immature,
)
from binrules.review.profile.recipe import starting_recipe
from binrules.rules import Card, lower
from binrules.spec import FORMAT, from_dict
from binrules.spec.evidence import TargetKind


@dataclass(frozen=True, repr=False)
class Profile(Findings, Result):
    """A profile says what each column of some data holds, and what a fit would make of it."""

    def headline(self) -> str:
        count, leaks = len(self.columns), sum(bool(each.leak) for each in self.columns)
        size = f"{counted(self.rows, 'row')}, {counted(count, 'column')}"
        return size + (f", {leaks:,} possible {plural('leak', leaks)}" if leaks else "")

    def grids(self) -> list[Grid]:
        return tables.digest(self)

    def _folded_grids(self) -> list[Grid]:
        return [tables.levels(self), tables.stability(self)]

    def _tables(self) -> Tables:
        return {name: partial(build, self) for name, build in tables.NAMED.items()}

    def to_dict(self) -> dict[str, Any]:
        """Give what `binrules profile --json` prints."""
        found = self.outcomes
        keys = ("labelled", "event_rate", "indeterminate", "unlabelled", "rejected")
        return {
            "rows": self.rows,
            "all_rows": self.all_rows,
            "where": list(self.recipe.where),
            "target": self.recipe.target,
            "target_kind": self.recipe.target_kind,
            "outcomes": found and {key: getattr(found, key) for key in keys},
            "date_column": self.date_column,
            "immature_from": self.immature_from and self.immature_from.isoformat(),
        } | {name: build().records() for name, build in self._tables().items()}

    def save(self, path: PathLike) -> None:
        """Write the profile as a page with charts (.html) or a workbook (.xlsx)."""
        write_page(profile_page(self), path)

    def save_recipe(self, path: PathLike) -> None:
        """Write a commented recipe to start from. No file is replaced, as it may hold your work."""
        refuse_replacing_a_recipe(path)
        write_text(path, starting_recipe(self))


def refuse_replacing_a_recipe(path: PathLike) -> None:
    if Path(path).is_file() and Path(path).stat().st_size:
        raise BinrulesError(f"{path} exists, and may hold your own work. Name a new file.")


@public
def profile(
    data: Any,
    target: Any = None,
    *,
    target_kind: TargetKind | None = None,
    event: Any = None,
    non_event: Any = None,
    weight: Any = None,
    date_column: str | None = None,
    period: str | None = None,
    where: str | Sequence[str] | None = None,
    recipe: Recipe | PathLike | None = None,
) -> Profile:
    """Describe every column as a fit would read it, and say why a fit would leave any out.

    A target adds each column's IV, the shape of its event rate and any sign of a leak. A date adds
    the outcomes by period, and each column's stability.

    Args:
        data: A frame, a file's path, a DataFile or a DatabaseTable.
        target: The labels, as a column's name or an array.
        target_kind: "fraction" for a loss from 0 to 1, as in `fit`.
        event: The label or labels that mean bad.
        non_event: The label or labels that mean good. Any other label is indeterminate.
        weight: The rows' weights, as a column's name or an array. Only the fit's bins use them.
        date_column: The column of dates by which rows are grouped.
        period: Groups dates by "day", "week", "month" (the default), "quarter" or "year".
        where: Conditions that a row must meet.
        recipe: A Recipe, or a TOML file of options. Keywords win over it.

    Example:
        >>> found = binrules.profile("loans.csv", "bad", date_column="opened")
        >>> found.to_frame().set_index("column").loc["id", "left_out"]
        'looks like an identifier'
    """
    roles = {"target": target, "weight": weight}
    arrays = {role: given for role, given in roles.items() if is_array(given)}
    options = {role: given for role, given in roles.items() if role not in arrays}
    options |= {"event": event, "non_event": non_event, "where": where, "target_kind": target_kind}
    asked = with_file_options(build_recipe(recipe, options), as_given(data))
    date_column = asked.date_column if date_column is None else date_column
    if period is not None and date_column is None:
        raise BinrulesError("A period needs dates: give --date-column (in Python, date_column=).")
    held: list[HeldWarning] = []
    try:
        with holding_warnings(held):
            return _profile(data, asked, arrays, date_column, period or "month")
    finally:
        give_warnings([each for each in held if each.concern is not Concern.BINS], None)


def _profile(
    data: Any, recipe: Recipe, arrays: dict[str, Any], date_column: str | None, period: str
) -> Profile:
    whole = open_source(data, cleanings=cleanings_asked_by(recipe))
    recipe = recipe.model_copy(update=dict.fromkeys(arrays))
    names = list(filter(None, whole.names))  # Before a target that is a formula joins them.
    if recipe.target_kind == "fraction":
        recipe, whole = with_loss_target(recipe, whole)
    recipe = recipe.with_columns(partial(find_column, whole, recipe))
    recipe = with_sources(recipe, whole, as_given(data), arrays)
    grouping = None if date_column is None else Grouping(whole.find(date_column), period)
    source = narrowed(whole, conditions_of(settle_population(recipe, whole)))
    target, weight = (arrays.get(role, getattr(recipe, role)) for role in ("target", "weight"))
    labelling = Labelling.of(recipe.event, recipe.non_event, recipe.target_kind)
    if recipe.infers_rejects and recipe.rejects is None:
        labelling = labelling.with_rejects(recipe.reject_label)
    labelled, rows = _open_rows(source, target, labelling, weight)

    # A loss divides each row between the classes, and a column's facts are of whole rows.
    plain = source.every_row(None, Labelling(), None) if labelling.is_loss else rows
    is_whole = labelled and labelled.size == rows.size and weight is None and not labelling.is_loss
    described = labelled if labelled and is_whole else plain
    describer = Describer(plain, counter_for(described, names, recipe), names, recipe)
    wanted = set(columns_to_fit(names, recipe))
    left_out = describer.left_out | {e: _role_of(e, recipe) for e in names if e not in wanted}
    binned: dict[str, Binning] = {}
    if labelled and (candidates := [name for name in names if name not in left_out]):
        counter = (
            describer.watching_counter() if is_whole else counter_for(labelled, candidates, recipe)
        )
        spec, _ = bin_columns(counter, candidates, recipe, SettledFormulas(), labelled)
        binned = {each.name: each for each in binnings(spec)}
        left_out |= _weaknesses(binned, recipe)
    facts = describer.facts()

    periods: list[Period] = []
    stability: dict[str, Stability] = {}
    immature_from = None
    if grouping:
        periods, stability = count_periods(rows, _plain_card(facts), grouping)
        if immature := first_immature(periods):
            immature_from = first_day(immature, period)
    columns = [
        ColumnProfile(
            each,
            binned.get(each.name),
            left_out.get(each.name),
            _leak(each, binned.get(each.name), plain) if labelled and each.name in wanted else None,
            None if each.name == recipe.target else stability.get(each.name),
        )
        for each in facts
    ]
    file = as_given(data)
    return Profile(
        name=Path(file).name if is_path(file) else "Data",
        file=file if isinstance(file, DataFile) else None,
        recipe=recipe,
        rows=rows.size,
        all_rows=size_of(whole) if recipe.where else rows.size,
        columns=columns,
        outcomes=_outcomes(rows) if labelled else None,
        date_column=grouping.by if grouping else None,
        periods=periods,
        immature_from=immature_from,
    )


def _open_rows(
    source: Source, target: Any, labelling: Labelling, weight: Any
) -> tuple[Sample | None, Sample]:
    """Return the rows that a fit would take, if there is a target, and every row unweighted."""
    labelled = None
    if target is not None or labelling.listed or labelling.is_loss:
        labelled = source.labelled(target, labelling, weight)
        if not labelling.is_loss:
            labelling = Labelling(
                fitted=labelled.label_summary.labelling, rejected=labelling.rejected
            )
    with holding_warnings([]):  # They would repeat those about the labelled rows.
        rows = source.every_row(target, labelling, None)
    if not rows.size:
        raise DataError("The data has no rows.")
    return labelled, rows


def _role_of(name: str, recipe: Recipe) -> str:
    roles = {
        recipe.date_column: "the date column",
        recipe.weight: "the weight",
        recipe.target: "the target",
    }
    return roles.get(name, "the recipe leaves it out")


def _weaknesses(binned: dict[str, Binning], recipe: Recipe) -> dict[str, str]:
    """Say which columns selection would leave out on their own figures, and why."""
    options = recipe.for_card()
    return {
        name: reason
        for name, each in binned.items()
        if each.training and name not in options.force
        if (reason := weakness(each, least_iv(each.training, options), options))
    }


def _leak(facts: ColumnFacts, binning: Binning | None, rows: Sample) -> str | None:
    gaps = facts.missing if len(rows.classes) > 1 else None
    if gaps is not None and (sign := sign_in_gaps(gaps[:2], rows.class_rows[:2])):
        return sign
    if binning is None or binning.training is None:
        return None
    return sign_of_leak(binning.effective_rows, binning.training.variance)


def _plain_card(facts: Sequence[ColumnFacts]) -> Card | None:
    """Lower every column's plain bins, so that rows can be counted in them by period."""
    if not (spreads := [each.spread for each in facts if each.spread]):
        return None
    document = {
        "inputs": [each.entry for each in spreads if each.entry],
        "features": [each.feature for each in spreads],
    }
    return lower(from_dict({"format": FORMAT, "name": "profile", **document}))


def _outcomes(rows: Sample) -> Outcomes:
    summary = rows.label_summary.but_rejects
    counter, labelled = rows.counter({}), int(rows.class_rows[:2].sum())
    rate = float(counter.totals[1]) / labelled
    listed = listable_labels(summary.indeterminate, counter)
    return Outcomes(
        summary.labelling,
        labelled,
        rate,
        summary.indeterminate_rows,
        summary.unlabelled_rows,
        rows.size - labelled - summary.indeterminate_rows - summary.unlabelled_rows,
        listed,
    )
