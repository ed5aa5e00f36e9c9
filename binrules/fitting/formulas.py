"""A recipe's formulas, checked against the data and settled before any of them is worked out."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from binrules import formulas
from binrules.data.columns.dates import are_date_numbers, are_dates
from binrules.data.counts.counter import Category, Counter
from binrules.data.counts.samples import Sample, Source
from binrules.data.policy import count_rules_alone
from binrules.errors import DataError, hint, warn
from binrules.fitting.binning.columns import Column, of_type, read_as
from binrules.fitting.binning.options import FeatureOptions, as_cleaned
from binrules.fitting.binning.special_codes import likely_codes
from binrules.fitting.compared_codes import CodedColumn
from binrules.fitting.recipe import Recipe
from binrules.formulas import Formula, FormulaError
from binrules.formulas.cleaned_values import check_cleaned
from binrules.formulas.forms import Text, renamed
from binrules.rules import Card, Derived, ValueType, lower
from binrules.rules.labels import values_label
from binrules.rules.lowering import lower_formulas
from binrules.scoring import Texts
from binrules.spec import Spec
from binrules.spec.cleaning import input_entry
from binrules.spec.formulas import parsed

# Most values are enough, so that a mistyped date is reported as one.
_DATE_SHARE = 0.5


@dataclass(frozen=True)
class SettledFormulas:
    """The formulas of a fit, with the type, the cleaning and the codes of each column they read.

    `document` has their parts of a spec, and `card` works them out. `found_codes` are those that
    `special="auto"` found, which the bins of every segment must then share.
    """

    document: dict[str, Any] = field(default_factory=dict)
    card: Card | None = None
    found_codes: Mapping[str, Sequence[float]] = field(default_factory=dict)
    kept_inputs: Sequence[dict[str, Any]] = ()

    @property
    def derived(self) -> list[Derived]:
        names = {each["name"] for each in self.document.get("derived", ())}
        values = self.card.values if self.card else ()
        return [each for each in values if isinstance(each, Derived) and each.name in names]

    @property
    def dates(self) -> set[str]:
        """The columns that are read as dates."""
        return {e["name"] for e in self.document.get("inputs", ()) if e["type"] == "date"}

    def with_inputs(self, entries: Sequence[dict[str, Any]]) -> dict[str, Any]:
        """Return the `document`, with these entries for the columns that no formula reads."""
        every = (*self.kept_inputs, *entries, *self.document.get("inputs", ()))
        by_name = {each["name"]: each for each in every}
        return self.document | {"inputs": list(by_name.values())}


def with_formula_columns(recipe: Recipe, source: Source, targets: Collection[object]) -> Recipe:
    """Return the recipe with each column in a formula named as the data names it.

    A formula may not read a column that is absent, or one of the `targets`.
    """
    return recipe.with_formula_texts(as_data_names(recipe.formula_texts(), recipe, source, targets))


def as_data_names(
    texts: Mapping[str, str], recipe: Recipe, source: Source, targets: Collection[object] = ()
) -> dict[str, str]:
    """Return formulas, by their place in the recipe, with the data's names for its columns."""
    for name in recipe.derived:
        if column := source.find_if_present(name):
            raise DataError(
                f"derived.{name}: the data already has a column {column!r}. "
                "Give the formula another name."
            )

    def find(name: str) -> str:
        column = name if name in recipe.derived else source.find_if_present(name)
        if column is None:
            raise FormulaError(
                f"The data has no column {name!r}. {hint(name, [*source.names, *recipe.derived])} "
                f"For text, write {formulas.canonical(Text(name))} in single quotes."
            )
        if column in targets:
            raise FormulaError(
                f"It reads the target {column!r}, which isn't known at the time of the decision."
            )
        return column

    def respelt(place: str, text: str) -> str:
        with _at(place):
            form = parsed(text)
            found = renamed(form, {name: find(name) for name in formulas.names_read(form)})
        return text if found == form else formulas.canonical(found)

    return {place: respelt(place, text) for place, text in texts.items()}


def columns_read(derived: Mapping[str, str], conditions: Mapping[str, str]) -> list[str]:
    """List the columns that these formulas and conditions read."""
    forms = map(parsed, (*derived.values(), *conditions.values()))
    names = dict.fromkeys(name for form in forms for name in formulas.names_read(form))
    return [name for name in names if name not in derived]


def settle_formulas(
    recipe: Recipe, others: Sequence[Recipe], counter: Counter, kept: Spec | None = None
) -> tuple[Recipe, SettledFormulas]:
    """Type the formulas and settle their columns' codes, which `others` may add to.

    The recipe comes back with the formulas as the spec stores them.
    """
    inputs, found_codes = settle_inputs(
        recipe.derived, recipe.condition_texts(), [recipe, *others], counter, kept
    )
    recipe = recipe.with_formula_texts(
        with_codes_named(recipe.formula_texts(), recipe, inputs, counter)
    )
    document = {
        "inputs": inputs,
        "derived": [{"name": name, "formula": text} for name, text in recipe.derived.items()],
        "policy": [each.model_dump() for each in recipe.policy],
    }
    card = lower_formulas(document | {"segments": [each.identity() for each in recipe.segments]})
    return recipe, SettledFormulas(document, card, found_codes)


def with_codes_named(
    texts: Mapping[str, str], recipe: Recipe, inputs: Sequence[dict[str, Any]], counter: Counter
) -> dict[str, str]:
    """Return formulas, by their place, with the codes named that their comparisons mean."""
    texts, values = dict(texts), {f"derived.{name}" for name in recipe.derived}
    for entry in (each for each in inputs if each["special"] and each["type"] == "number"):
        name = entry["name"]
        column = CodedColumn.of(name, entry["special"], counter.distribution(name))
        for place, text in texts.items():
            texts[place] = column.with_codes_named(place, text, is_value=place in values)
    return texts


def warn_of_idle_rules(spec: Spec, training: Sample) -> None:
    """Warn of each policy rule that is true of no row, and name the codes that it can't see."""
    if not spec.policy:
        return
    for rule, counts in zip(spec.policy, count_rules_alone(lower(spec), training), strict=True):
        if counts.any():
            continue
        behind = spec.formulas().columns_behind((), [parsed(rule.when)])
        unseen = "; ".join(
            f"{values_label(codes)} in {name!r}"
            for name, codes in spec.special_codes().items()
            if codes and name in behind
        )
        cause = unseen and f" Only =, <> and in see special codes: {unseen}."
        warn(f"The policy rule {rule.code}, {rule.when!r}, is true of no training row.{cause}")


def _codes_in(spec: Spec, name: str) -> list[Any] | None:
    """Return a column's special codes, or None if the spec doesn't read it."""
    if name not in spec.input_types():
        return None
    splits = (split for split in spec.all_splits() if split.tested == name)
    in_bins = (code for split in splits for group in split.special for code in group.values)
    return sorted({*spec.special_codes().get(name, ()), *in_bins})


def settle_inputs(
    derived_texts: Mapping[str, str],
    condition_texts: Mapping[str, str],
    recipes: Sequence[Recipe],
    counter: Counter,
    kept: Spec | None = None,
) -> tuple[list[dict[str, Any]], dict[str, Sequence[float]]]:
    """Return the entries of `inputs` for the columns that are read, and the codes that were found.

    The first recipe says how a column is read, and each may add codes. A column keeps the
    codes that it has in the `kept` spec.
    """
    derived = {name: parsed(text) for name, text in derived_texts.items()}
    conditions = {place: parsed(text) for place, text in condition_texts.items()}
    used_as = formulas.infer_types(derived, conditions.values(), {})
    columns = {
        name: _read(name, counter, recipes[0].for_feature(name), used_as.get(name))
        for name in columns_read(derived_texts, condition_texts)
    }
    _check_types(derived, conditions, {name: each.type for name, each in columns.items()})

    by_place = {f"derived.{name}": form for name, form in derived.items()} | conditions
    inputs = []
    found_codes: dict[str, Sequence[float]] = {}
    for name, column in columns.items():
        options = [each.for_feature(name) for each in recipes]
        if column.type != "date":
            counter.occurrences(name, column.type)  # How it spells per cent is known once read.
        if not column.is_categorical and any(each.finds_codes for each in options):
            found_codes[name] = likely_codes(counter.distribution(name))
        codes = sorted({*found_codes.get(name, ()), *_given_codes(column, counter, options)})
        if kept and (kept_codes := _codes_in(kept, name)) is not None:
            codes = kept_codes
            if name in found_codes:
                found_codes[name] = kept_codes
        cleaning = counter.cleaning_of(name, column.type)
        for place, form in by_place.items():
            with _at(place):
                missing = {*cleaning.words, *cleaning.codes}
                check_cleaned(form, name, trim=cleaning.trim, missing=missing)
        entry = input_entry(name, column.type, cleaning) or {}
        inputs.append({"name": name, "type": column.type, **entry, "special": codes})
    return inputs, found_codes


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except FormulaError as error:
        raise FormulaError(f"{place}: {error}") from None


def _read(name: str, counter: Counter, options: FeatureOptions, use: ValueType | None) -> Column:
    """Read a column as its bins would, or as dates if it is used as such and looks like them."""
    column = read_as(name, counter, options)
    if column is None or (use == "date" and _looks_like_dates(column, counter)):
        return Column(name, "date", is_categorical=True)
    return column


def _looks_like_dates(column: Column, counter: Counter) -> bool:
    values = counter.occurrences(column.name, column.type).column
    if isinstance(values, Texts):
        levels = [values.levels[at] for at in np.unique(values.codes[values.codes >= 0])]
        return not levels or are_dates(levels, _DATE_SHARE, readable=False)
    return are_date_numbers(values[~np.isnan(values)])


def _check_types(
    derived: Mapping[str, Formula], conditions: Mapping[str, Formula], types: dict[str, ValueType]
) -> None:
    with _at("derived"):
        ordered = formulas.in_order(derived)
    for name in ordered:
        with _at(f"derived.{name}"):
            types[name] = formulas.check_value(derived[name], types)
    for place, form in conditions.items():
        with _at(place):
            formulas.check_condition(form, types)


def _given_codes(
    column: Column, counter: Counter, options: Sequence[FeatureOptions]
) -> Iterator[Category]:
    if column.type in ("number", "text"):
        cleaning = counter.cleaning_of(column.name, column.type)
        for each in options:
            for _, codes, placement in as_cleaned(each, cleaning).special_groups():
                yield from of_type(codes, column.type) if placement != "missing" else ()
